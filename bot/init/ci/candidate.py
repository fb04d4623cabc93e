"""One leg of a job, ranked by how likely it is to be the project's everyday test run."""

import posixpath
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from bot.init.ci.expressions import text_of
from bot.init.ci.jobs import Job
from bot.init.ci.names import APART_WEIGHT, oddness, own_words, says_test, says_test_or_ci
from bot.init.ci.pieces import Script
from bot.init.ci.programs import Kind
from bot.init.ci.step_names import is_named_for_tests
from bot.init.lines import Command
from bot.init.plan import Plan, Step
from bot.tables import mapping, sequence

_EVERYDAY_EVENTS = {"push", "pull_request", "pull_request_target", "merge_group"}
_VERSION = re.compile(r"\d\.[\dx*]|^py(py)?\d|stable|beta|nightly|latest")


@dataclass(frozen=True, eq=False)
class Candidate:
    job: Job
    plan: Plan  # all but its lines
    tests: Sequence[Command]
    linters: Sequence[Command]
    lost_tests: Sequence[str]  # the test commands that cannot be carried over
    guessed: Script | None  # the step whose command was taken for the tests, though no rule knows it
    obstacle: str | None
    unset: Collection[str]  # the variables that were left out
    why_optional: str | None  # why a pull request need not pass it
    selects_few: bool  # of the tests

    @property
    def label(self) -> str:
        return self.job.label

    @property
    def has_tests(self) -> bool:
        return bool(self.tests or self.lost_tests)

    @property
    def is_guess(self) -> bool:
        return self.guessed is not None

    @property
    def is_doubtful(self) -> bool:
        """Whether it is a guess, unless CI's names bear it out and its step has no other unknown command."""
        if not (step := self.guessed):
            return False
        has_others = any(piece.kind is Kind.OTHER for piece in step.pieces)
        return has_others or not (is_named_for_tests(step) and self.has_ordinary_name)

    @property
    def is_everyday(self) -> bool:
        return bool(self.job.events.keys() & _EVERYDAY_EVENTS)

    @property
    def why_not_required(self) -> str | None:
        """Why an everyday job does not judge an ordinary change."""
        filters = (self.job.events[event] for event in self.job.events.keys() & _EVERYDAY_EVENTS)
        if all(map(_only_for_workflows, filters)):
            return "runs only when a workflow changes"
        return self.why_optional

    @property
    def is_required(self) -> bool:
        return self.is_everyday and not self.why_not_required

    @property
    def is_named_for_tests(self) -> bool:
        """Whether the job's id says `test`, and nothing special."""
        return says_test(self.job.name) and self.has_ordinary_name

    @property
    def is_narrow(self) -> bool:
        """Whether it runs only a small share of the tests. A job that is just called `test` has the suite."""
        is_smoke_test = bool(re.fullmatch(r"(tests?[-_])?smoke([-_]?tests?)?", self.job.name.lower()))
        return is_smoke_test or (self.selects_few and not self.is_named_for_tests)

    @property
    def has_ordinary_name(self) -> bool:
        return not own_words(self.job.name)

    @cached_property
    def versions(self) -> list[str]:
        """Those of its matrix values that name a version."""
        return [text for text in map(text_of, self.job.choices.values()) if _VERSION.search(text)]

    @cached_property
    def unusual(self) -> int:
        """How much its names, tools and values mark it as a special case."""
        title = re.sub(r"\$\{\{.*?\}\}", "", text_of(self.job.fields.get("name")))
        if self.is_named_for_tests:  # "Tests and lint" is more than the tests, and no less
            title = ""
        tools = min(map(_tools, self.tests), key=oddness, default="")
        toolchains = " ".join(map(toolchain, self.plan.steps))
        names = f"{self.label.removeprefix('main.')} {title} {tools} {toolchains}"
        return oddness(names) + oddness(self.job.values)

    @property
    def standing(self) -> tuple[bool, bool, int]:
        """Lower is better. A leg of a worse standing cannot stand in for one of a better."""
        return not self.is_required, self.is_guess, self.unusual

    @property
    def rank(self) -> tuple[int, ...]:
        """Lower is better. Ties go to the first job of the first file."""
        return (
            not self.is_required,
            self.is_guess,
            self.unusual >= APART_WEIGHT,
            self.is_narrow,
            self.unusual,
            len(own_words(self.label)),
            not says_test(self.job.name),
            not says_test_or_ci(self.job.document.path),
            all(each.purpose.may_not_test for each in self.tests),
        )


def suite_first(legs: Sequence[Candidate]) -> list[Candidate]:
    """Sort a job's legs. By tox's custom, only the suite's environments name a Python."""

    def names_a_python(leg: Candidate) -> bool:
        return any(each.purpose.runs("tox") and re.search(r"""[ ,"']py\d""", each.bare) for each in leg.tests)

    return sorted(legs, key=lambda leg: not names_a_python(leg))


def toolchain(step: Step) -> str:
    """Return the Rust channel that a step installs, which may be in its ref or in its inputs."""
    name, _, ref = step.fields.get("uses", "").partition("@")
    if "toolchain" not in name:
        return ""
    default = "stable" if re.fullmatch(r"master|v\d.*|[0-9a-f]{40}", ref) else ref
    channel = text_of(step.fields.get("with", {}).get("toolchain", default))
    return f"pinned {channel}" if re.fullmatch(r"1\.[\d.]+", channel) else channel


def servers(plan: Plan) -> set[str]:
    """Return the job's services, and the commands and actions that start one."""
    started = (each.what for each in plan.left_out if each.reason == Kind.DAEMON.value)
    return {*started, *(line.text for line in plan.services)}


def _tools(command: Command) -> str:
    """Return the words that say what it runs: `cargo miri`, but not `--cov`, or the `cov` of `cov:test`."""
    words = (posixpath.basename(word).rpartition(":")[2] for word in command.purpose.commands[0][:2])
    return " ".join(word for word in words if not word.startswith("-")).removeprefix("coverage run")


def _only_for_workflows(filters: object) -> bool:
    """Whether an event starts it only when a workflow changes, as is usual for one on a schedule."""
    paths = [*map(text_of, sequence(mapping(filters).get("paths")))]
    return bool(paths) and all(path.startswith(".github/workflows/") for path in paths)
