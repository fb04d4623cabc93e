"""Events of the judging: the patch, the test runs and the verdict."""

# ruff: noqa: RUF012 (pydantic copies a default)

from typing import Literal

from bot.audit.events.reproducing import Reproduction
from bot.audit.events.value import Value
from bot.outcome import Outcome
from bot.words import UNNEEDED


class ChangedFile(Value):
    path: str
    status: Literal["added", "modified", "deleted"]
    mode: str | None
    blob: str | None


class GateFinding(Value):
    rule: str
    path: str | None
    reason: str
    blocks: bool


class PatchTaken(Value):
    """The patch after an attempt, and what the patch gate made of it."""

    type: Literal["patch_taken"] = "patch_taken"
    base_commit: str
    tree: str
    files: list[ChangedFile]
    left_out: list[str]  # by-products of test runs
    findings: list[GateFinding]
    merge_parents: list[str] = []  # the head and the base, if `base_commit` is git's conflicted merge of them


class TestsRan(Value):
    """One test command on a fresh copy in a fresh sandbox."""

    type: Literal["tests_ran"] = "tests_ran"
    stage: str  # which copy it was, such as `before`, `with_fix`, `old_tests` or `without_fix`
    tree: str
    command: str
    status: int | None
    timed_out: bool
    tests: dict[str, Literal["passed", "failed", "error", "skipped"]] | None  # None: no report
    output: str
    seconds: float
    selected: list[str] | None = None  # None: the whole command ran


class Tally(Value):
    """One test command's runs, each in a few words."""

    command: str
    before: str
    without_fix: str
    with_fix: str
    old_tests: str = ""  # empty if that run was not needed


class Failure(Value):
    """How a test failed, in the runner's words."""

    test: str
    text: str


class Hunk(Value):
    """Lines of a patched file. Both are 0 for a deleted file."""

    path: str
    first: int
    last: int


class Finding(Value):
    """Something that an experiment showed about the patch. `line` is 0 if it is about a whole file."""

    id: str
    path: str = ""
    line: int = 0
    last_line: int = 0
    text: str
    code: str = ""  # the first few of its lines


class NamedTests(Value):
    """The tests, or files, of which one thing was found."""

    kind: str  # such as `broken`, `shown` or `flaky`
    names: list[str]


class Evidence(Value):
    """What the test runs showed."""

    tallies: list[Tally] = []
    tests: list[NamedTests] = []
    first_failure: str = ""  # what the runner said of the failure that decides
    without_fix: list[Failure] = []  # of the test that shows the fix
    expectations: list[Failure] = []  # the old tests that fail on the new code
    findings: list[Finding] = []  # the most telling first
    advice: str = ""  # what the tests reach and notice, in one sentence
    unneeded: list[Hunk] = []  # in older logs, in place of `findings`

    @property
    def all_findings(self) -> list[Finding]:
        return self.findings or [
            Finding(id="unneeded", path=hunk.path, line=hunk.first, last_line=hunk.last, text=UNNEEDED)
            for hunk in self.unneeded
        ]


class OutcomeKnown(Value):
    """The patch has been judged, and the advice is still to come."""

    type: Literal["outcome_known"] = "outcome_known"
    outcome: Outcome
    heading: str
    reason: str


class AttemptDropped(Value):
    """The last attempt's edits are not used: the patch and the verdict before it stand."""

    type: Literal["attempt_dropped"] = "attempt_dropped"
    reason: str


class VerdictReached(Value):
    """The verdict, as every report shows it. The last one in a log counts."""

    type: Literal["verdict_reached"] = "verdict_reached"
    outcome: Outcome
    reason: str
    summary: str
    question: str
    base_commit: str | None
    tree: str | None
    heading: str = ""
    headline: str = ""  # follows the heading. It is `reason`, unless the advice says more
    ready: bool | None = None  # the pull request need not be a draft; None in the first release's logs
    draft_reasons: list[str] = []
    doubts: list[str] = []  # what `reason` leaves out
    evidence: Evidence | None = None
    reproduction: Reproduction | None = None
    rule: str = ""  # the id of the rule that decided, if the patch was tested
    rules: int = 1  # which rules judged the patch; 1 is the first release's
