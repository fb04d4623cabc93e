"""What the audit log records. Released fields keep their names and meanings."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue, SkipValidation

from bot.job import Trigger
from bot.outcome import Outcome
from bot.words import UNNEEDED


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class RunStarted(Value):
    """Who asked for what, under which settings."""

    type: Literal["run_started"] = "run_started"
    trigger: Trigger
    task: str
    settings: dict[str, JsonValue]
    versions: dict[str, str]


class SecretsScanned(Value):
    """The names of the variables whose values are kept out of everything that leaves."""

    type: Literal["secrets_scanned"] = "secrets_scanned"
    names: list[str]


class EarlierRun(Value):
    """A run on GitHub whose patch or notes this one goes on from. The oldest comes first."""

    type: Literal["earlier_run"] = "earlier_run"
    id: str
    url: str
    head: str  # of its audit log
    artifact: str  # its bundle's id
    model: str | None = None  # None if no model worked in it


class WorkspaceOpened(Value):
    """The code and the tools that the run works with. A patch that is tested again has one of its own."""

    type: Literal["workshop_opened"] = "workshop_opened"
    mode: Literal["fix", "plan", "test", "prove"]
    base_commit: str
    base_tree: str
    workspace: str
    backend: str
    image: str | None
    tools: dict[str, str]
    lock_files: dict[str, str]
    mounted: list[str] = []  # the host's files and folders that the sandboxes see
    held_back: dict[str, str] = {}  # paths among or beside those that they do not see, and what each is


class SandboxProbed(Value):
    """What a new sandbox found out about itself before it ran anything else."""

    type: Literal["sandbox_probed"] = "sandbox_probed"
    purpose: str
    facts: dict[str, JsonValue]
    weaknesses: list[str]


class CommandRan(Value):
    """One of the maintainer's commands, run with network before the model."""

    type: Literal["command_ran"] = "command_ran"
    setting: Literal["setup", "prepare"]
    command: str
    status: int | None
    output: str
    seconds: float


class PullRequestCompared(Value):
    """How the pull request that the run works on stands to its base."""

    type: Literal["pull_request_compared"] = "pull_request_compared"
    head: str
    merge_base: str
    merged: str | None = None  # the base's tip, if it conflicts with the head and the run merges it
    conflicts: list[str] = []
    whole: bool = False  # a follow-up: the verdict covers the earlier commits too, as a merge's always does
    setup_commit: str | None = None  # the commit that `setup-from: pull-request` chose
    uninstalled: list[str] = []  # files in which its own commits change dependencies that were not installed
    has_peoples_commits: bool = False  # the tests that they added or changed must hold


class PatchCarried(Value):
    """The patch that the model starts from: an earlier run's, and the edits of `prepare`."""

    type: Literal["patch_carried"] = "patch_carried"
    tree: str
    diff_base64: str  # empty if the patch holds a secret
    approved: bool = False  # a maintainer released it, protected paths and all
    commit: str | None = None  # for `prove`: the commit whose changes these are
    uninstalled: list[str] = []  # for `prove`: the files whose changes to dependencies were not installed
    accepts_changed_tests: bool = False  # a person said that its changed and removed tests are intended


class AttemptStarted(Value):
    """A new sandbox on the working copy."""

    type: Literal["attempt_started"] = "attempt_started"
    number: int
    tools_version: int = 1  # rises when a call's effect on files changes


class ModelInput(Value):
    """Text as the model received it. A call's result is in `call_finished`."""

    type: Literal["model_input"] = "model_input"
    kind: Literal["system", "tools", "task", "notice", "feedback", "restart"]
    text: str
    images: list[str] = []  # SHA-256 of each


class Usage(Value):
    input_tokens: int = 0
    output_tokens: int = 0
    cache_write_tokens: int = 0
    cache_read_tokens: int = 0
    estimated: bool = False
    hour_cache_write_tokens: int = 0  # the part of `cache_write_tokens` that is kept for an hour


class ModelReplied(Value):
    type: Literal["model_replied"] = "model_replied"
    turn: int
    model: str
    stop_reason: str
    content: list[dict[str, SkipValidation[JsonValue]]]
    usage: Usage
    cost_usd: float
    seconds: float


class ModelRetried(Value):
    """A request failed. `cost_usd` is what its broken reply may have been billed."""

    type: Literal["model_retried"] = "model_retried"
    attempt: int
    cause: str
    wait_seconds: float
    cost_usd: float = 0


class CallDecided(Value):
    """A call and the call policy's decision, written before the tool runs."""

    type: Literal["call_decided"] = "call_decided"
    id: str
    tool: str
    arguments: SkipValidation[JsonValue]  # the model's: it may nest deeper than pydantic follows
    errors: list[str]  # against the tool's schema
    allowed: bool
    rule: str
    reason: str
    drift: bool = False
    asked: bool = False  # a person at the terminal decided
    observed: list[str] = []  # recorded, with no bearing on the decision


class CallFinished(Value):
    type: Literal["call_finished"] = "call_finished"
    id: str
    result: str  # as the model received it
    is_error: bool
    status: int | None = None
    timed_out: bool = False
    seconds: float


class PlanItem(Value):
    text: str
    status: Literal["pending", "in_progress", "done"]

    def __str__(self) -> str:
        return f"[{self.status}] {self.text}"


class NotebookChanged(Value):
    """The model's plan and notes, whole."""

    type: Literal["notebook_changed"] = "notebook_changed"
    plan: list[PlanItem]
    notes: str


class Restarted(Value):
    type: Literal["restarted"] = "restarted"
    what: Literal["context", "sandbox"]
    cause: str


class CutShort(Value):
    """A limit, a stop, a question or an error ended the work early."""

    type: Literal["cut_short"] = "cut_short"
    outcome: Outcome
    reason: str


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


class Noted(Value):
    """Something that the report should mention."""

    type: Literal["noted"] = "noted"
    text: str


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
    first_failure: str = ""  # what the runner said of the first new failure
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
    rule: str = ""  # the id of the rule that decided, if the patch was tested
    rules: int = 1  # which rules judged the patch; 1 is the first release's


class GitHubWrite(Value):
    """A request that changes something on GitHub, written before it is sent."""

    type: Literal["github_write"] = "github_write"
    method: str
    path: str
    body_sha256: str


class Published(Value):
    type: Literal["published"] = "published"
    commit: str
    branch: str
    pull_request: int | None
    url: str | None
    draft: bool


class Sealed(Value):
    """The last record: how the run ended, and the SHA-256 of each file beside the log."""

    type: Literal["sealed"] = "sealed"
    outcome: Outcome
    reason: str
    exit_code: int
    cost_usd: float
    base_commit: str | None
    tree: str | None
    commit: str | None
    pull_request_url: str | None
    files: dict[str, str]
    ready: bool | None = None  # None in the first release's logs
    rule: str = ""  # as in the verdict


Event = (
    RunStarted
    | SecretsScanned
    | EarlierRun
    | WorkspaceOpened
    | SandboxProbed
    | CommandRan
    | PullRequestCompared
    | PatchCarried
    | AttemptStarted
    | ModelInput
    | ModelReplied
    | ModelRetried
    | CallDecided
    | CallFinished
    | NotebookChanged
    | Restarted
    | CutShort
    | PatchTaken
    | TestsRan
    | Noted
    | OutcomeKnown
    | AttemptDropped
    | VerdictReached
    | GitHubWrite
    | Published
    | Sealed
)
