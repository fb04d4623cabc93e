"""Finds the job that runs the tests, and makes a plan of it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from bot.init.ci.assemble import Assembler
from bot.init.ci.expressions import fill, text_of
from bot.init.ci.jobs import Job
from bot.init.ci.matrix import unusual_words
from bot.init.ci.pieces import JobReader, Piece, Script
from bot.init.ci.programs import Kind
from bot.init.ci.tox import environments_for
from bot.init.plan import Omission, Plan, Step
from bot.init.project import Project

COPILOT = "copilot-setup-steps"

_EVERYDAY_EVENTS = {"push", "pull_request", "pull_request_target", "merge_group"}
# A job with other words in its id or its file's name is more likely to be about one special thing.
_ORDINARY = {
    *(
        "yml",
        "yaml",
        "ci",
        "cd",
        "cicd",
        "main",
        "test",
        "tests",
        "testing",
        "unit",
        "build",
        "check",
        "checks",
    ),
    *("and", "run", "suite", "linux", "ubuntu", "unix", "stable", "latest", "default", "matrix", "package"),
    *("python", "pytest", "tox", "rust", "cargo", "c", "cpp", "gcc", "cmake", "make", "meson", "node", "go"),
}
_IN_EVERY_SHELL = ("PATH", "HOME", "PWD", "CI", "LANG", "TMPDIR", "SHELL", "RANDOM", "USER")
_LEGS_TRIED = 8  # a leg may only build, or only lint


@dataclass(frozen=True)
class Candidate:
    job: Job
    plan: Plan
    tests: Sequence[Piece]
    warm_ups: Sequence[Step]
    has_tests: bool  # even if they cannot be carried over
    obstacle: str | None

    @property
    def rank(self) -> tuple[bool, int, int, bool, bool]:
        """Lower is better. Ties go to the first job of the first file."""
        job = self.job
        names = f"{job.document.path.rpartition('/')[2]} {job.name}"
        title = re.sub(r"\$\{\{.*?\}\}", "", text_of(job.fields.get("name")))
        tools = " ".join(" ".join(piece.purpose.commands[0][:2]) for piece in self.tests)
        toolchains = " ".join(map(_toolchain, self.plan.steps))
        unusual = unusual_words(f"{names.removeprefix('main.')} {title} {tools} {toolchains}")
        unusual += unusual_words(" ".join(map(text_of, job.scope["matrix"].values())))
        unusual += "release" in names
        return (
            not job.events & _EVERYDAY_EVENTS,
            unusual,
            len(set(re.findall("[a-z]+", names.lower())) - _ORDINARY),
            "test" not in job.name.lower(),
            not re.search(r"test|\bci\b", job.document.path.lower()),
        )


def _toolchain(step: Step) -> str:
    """Return the Rust channel that a step installs, which may be in its ref or in its inputs."""
    name, _, ref = step.fields.get("uses", "").partition("@")
    if "toolchain" not in name:
        return ""
    channel = text_of(step.fields.get("with", {}).get("toolchain", ref))
    return "pinned" if re.fullmatch(r"1\.[\d.]+", channel) else channel


def _pass_variables_of_actions(plan: Plan, dropped: Collection[str]) -> None:
    """A test line may name a variable that a set-up action exports, such as `$VENV`."""
    commands = " ".join(line.text for line in plan.tests)
    for name in re.findall(r"\$\{?([A-Z][A-Z0-9_]+)", commands):
        is_set = name in plan.env or name in _IN_EVERY_SHELL or f"{name}=" in commands
        if not (is_set or name in dropped or name.startswith(("GITHUB_", "GH_"))):
            plan.env[name] = f"${{{{ env.{name} }}}}"


def _drop_tests_that_fetch(scripts: Sequence[Script], plan: Plan) -> None:
    """A suite in another branch or repository cannot run offline. Drop it if there is another."""
    tests = [(script, piece) for script in scripts for piece in script.pieces if piece.kind is Kind.TEST]
    fetching = [(script, piece) for script, piece in tests if piece.purpose.fetches_a_repository]
    if len(fetching) < len(tests):
        for script, piece in fetching:
            script.pieces.remove(piece)
            script.text = None
            plan.left_out.append(Omission(piece.statement.text, script.origin, Kind.FETCH.value))


def read_job(project: Project, legs: Sequence[Job]) -> Candidate:
    """Read the first leg that has tests to carry over, or else the first."""
    first = None
    for job in legs[:_LEGS_TRIED]:
        candidate = _read_leg(project, job)
        if candidate.tests:
            return candidate
        first = first or candidate
    assert first
    return first


def _read_leg(project: Project, job: Job) -> Candidate:
    plan = Plan()
    reader = JobReader(project, job, plan)
    items = reader.read()
    inputs = (item.fields.get("with", {}) for item in items if isinstance(item, Step))
    python = next((text_of(each["python-version"]) for each in inputs if "python-version" in each), "")
    assembler = Assembler(plan, bool(plan.services), environments_for(project.text("tox.ini"), python))
    _drop_tests_that_fetch([item for item in items if isinstance(item, Script)], plan)
    assembler.add_job(items, whole=job.name == COPILOT)
    if any("uses" in step.fields for step in plan.steps):
        _pass_variables_of_actions(plan, reader.dropped)
    if re.fullmatch(r"ubuntu-(2[2-9]|[3-9]\d)\.04", job.runner):  # its packages' names may differ in another
        plan.runner = job.runner
    elif "ubuntu" not in job.runner.lower() and "${{" not in job.runner:
        plan.advice.append(f"Your CI runs on {job.runner}. Change `runs-on` if the steps need that runner.")
    obstacle = None
    if fill(job.fields.get("container"), job.scope):
        obstacle = "runs in a container, which `image` and `setup` can replace"
    elif reader.needs_another_job:
        obstacle = "needs the output of another job"
    elif reader.lost_tests and not assembler.tests:
        obstacle = f"its test command {reader.lost_tests[0]}"
    has_tests = bool(assembler.tests or reader.lost_tests)
    return Candidate(job, plan, assembler.tests, assembler.warm_ups, has_tests, obstacle)
