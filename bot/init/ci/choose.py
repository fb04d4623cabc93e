"""Reads one leg of a job, and ranks it by how likely it is to be the project's everyday test run."""

import posixpath
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from bot.init.ci.assemble import Assembler
from bot.init.ci.databases import prefer_sqlite
from bot.init.ci.expressions import fill, resolve, text_of
from bot.init.ci.jobs import Job
from bot.init.ci.matrix import unusual_words
from bot.init.ci.pieces import JobReader, Piece, Script
from bot.init.ci.programs import Kind
from bot.init.ci.step_names import guess_the_tests, is_named_for_tests, report_missed_steps
from bot.init.ci.tox import choose_environments, names_environments
from bot.init.lines import Command
from bot.init.plan import Omission, Plan, Step
from bot.init.project import Project
from bot.tasks.wrappers import program_name

COPILOT = "copilot-setup-steps"

_EVERYDAY_EVENTS = {"push", "pull_request", "pull_request_target", "merge_group"}
_VERSION = re.compile(r"\d\.\d|^py(py)?\d|stable|beta|nightly|latest")
# A job with other words in its id or its file's name is more likely to be about one special thing.
_ORDINARY = {
    *("yml", "yaml", "ci", "cd", "cicd", "main", "test", "tests", "testing", "unit", "build", "check"),
    *("and", "run", "suite", "linux", "ubuntu", "unix", "stable", "latest", "default", "matrix", "package"),
    *("python", "pytest", "tox", "rust", "cargo", "c", "cpp", "gcc", "cmake", "make", "meson", "node", "go"),
    *("checks", "unittest", "unittests"),
}


@dataclass(frozen=True, eq=False)
class Candidate:
    job: Job
    plan: Plan  # all but its lines
    tests: Sequence[Command]
    linters: Sequence[Command]
    has_tests: bool  # even if they cannot be carried over
    guessed: Script | None  # the step whose command was taken for the tests, though no rule knows it
    obstacle: str | None
    unset: Collection[str]  # the variables that were left out
    may_fail: bool

    @property
    def label(self) -> str:
        return self.job.label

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
    def is_required(self) -> bool:
        return self.is_everyday and not self.may_fail

    @property
    def is_named_for_tests(self) -> bool:
        """Whether the job's id says `test`, and nothing special."""
        return "test" in self.job.name.lower() and self.has_ordinary_name

    @property
    def has_ordinary_name(self) -> bool:
        return set(re.findall("[a-z]+", self.job.name.lower())) <= _ORDINARY

    @cached_property
    def versions(self) -> list[str]:
        """Those of its matrix values that name a version."""
        return [text for text in map(text_of, self.job.scope["matrix"].values()) if _VERSION.search(text)]

    @cached_property
    def unusual(self) -> int:
        """How many words mark it as a special case."""
        title = re.sub(r"\$\{\{.*?\}\}", "", text_of(self.job.fields.get("name")))
        if self.is_named_for_tests:  # "Tests and lint" is more than the tests, and no less
            title = ""
        words = (posixpath.basename(word) for each in self.tests for word in each.purpose.commands[0][:2])
        tools = " ".join(word for word in words if not word.startswith("-"))  # `cargo miri`, not `--cov`
        toolchains = " ".join(map(toolchain, self.plan.steps))
        return unusual_words(
            f"{self.label.removeprefix('main.')} {title} {tools} {toolchains}"
        ) + unusual_words(self.job.values)

    @property
    def standing(self) -> tuple[bool, bool, int]:
        """Lower is better. A leg of a worse standing cannot stand in for one of a better."""
        return not self.is_required, self.is_guess, self.unusual

    @property
    def rank(self) -> tuple[int, ...]:
        """Lower is better. Ties go to the first job of the first file."""
        return (
            *self.standing,
            len(set(re.findall("[a-z]+", self.label.lower())) - _ORDINARY),
            "test" not in self.job.name.lower(),
            not re.search(r"test|\bci\b", self.job.document.path.lower()),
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


def read_leg(project: Project, job: Job) -> Candidate:
    plan = Plan()
    reader = JobReader(project, job, plan)
    items = reader.read()
    scripts = [item for item in items if isinstance(item, Script)]
    plan.not_run += reader.lost_tests
    _drop_tests_that_cannot_run(scripts, plan)
    guessed = None if reader.lost_tests or job.name == COPILOT else guess_the_tests(project, job, scripts)
    inputs = (item.fields.get("with", {}) for item in items if isinstance(item, Step))
    python = next((text_of(each["python-version"]) for each in inputs if "python-version" in each), "")
    env = {name: value for script in scripts for name, value in script.env.items()}
    environments, others = choose_environments(project, python, env)
    lets_tox_choose = any(_lets_tox_choose(piece) for script in scripts for piece in script.pieces)
    prefer_sqlite(scripts, f"{job.values} {environments}" if lets_tox_choose else job.values, plan)
    assembler = Assembler(project, plan, bool(servers(plan)), environments)
    assembler.add_job(items, whole=job.name == COPILOT)
    if others and lets_tox_choose:
        plan.not_run.append(Omission(f"tox -e {','.join(others)}", "", "a plugin of tox adds it in CI"))
    if assembler.tests:
        report_missed_steps(reader.names, assembler.tests, assembler.linters, plan)
    if re.fullmatch(r"ubuntu-(2[2-9]|[3-9]\d)\.04", job.runner):  # its packages' names may differ in another
        plan.runner = job.runner
    elif "ubuntu" not in job.runner.lower() and "${{" not in job.runner:
        plan.advice.append(f"Your CI runs on {job.runner}. Change `runs-on` if the steps need that runner.")
    obstacle = None
    if fill(job.fields.get("container"), job.scope):
        obstacle = "runs in a container, which `image` and `setup` can replace"
    elif reader.obstacle:
        obstacle = reader.obstacle
    elif assembler.tests and all(
        each.stages[-1].folder in reader.other_checkouts for each in assembler.tests
    ):
        obstacle = "tests another checkout"
    elif reader.lost_tests and not assembler.tests:
        obstacle = f"its test command {reader.lost_tests[0].reason}"
    has_tests = bool(assembler.tests or reader.lost_tests)
    may_fail = resolve(job.fields.get("continue-on-error"), job.scope) is True
    return Candidate(
        job, plan, assembler.tests, assembler.linters, has_tests, guessed, obstacle, reader.dropped, may_fail
    )


def servers(plan: Plan) -> set[str]:
    """Return the job's services, and the commands and actions that start one."""
    started = (each.what for each in plan.left_out if each.reason == Kind.DAEMON.value)
    return {*started, *(line.text for line in plan.services)}


def _lets_tox_choose(piece: Piece) -> bool:
    calls = (words for words in piece.purpose.commands if program_name(words[0]) == "tox")
    return piece.kind is Kind.TEST and not all(map(names_environments, calls))


def _drop_tests_that_cannot_run(scripts: Sequence[Script], plan: Plan) -> None:
    """Drop the tests that no sandbox can run, if there are others."""
    tests = [(script, piece) for script in scripts for piece in script.pieces if piece.kind is Kind.TEST]
    dropped = [(script, piece, why) for script, piece in tests if (why := _why_not_in_a_sandbox(piece))]
    if len(dropped) < len(tests):
        plan.not_run += (script.drop(piece, why) for script, piece, why in dropped)


def _why_not_in_a_sandbox(piece: Piece) -> str | None:
    if piece.purpose.fetches_a_repository:
        return Kind.FETCH.value
    return "needs root" if piece.statement.needs_root else None
