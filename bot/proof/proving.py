"""Judges patches by test runs: each command on a fresh copy, in a fresh sandbox."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial

from bot.audit import events
from bot.context.switch import background
from bot.proof.comparison import Comparison
from bot.proof.decision import Findings, decide
from bot.proof.dependencies import uninstalled
from bot.proof.experiments import Experiments
from bot.proof.missing import check_started
from bot.proof.parts import Contents, Parts, divide_in
from bot.proof.people import PullRequest, lost_tests
from bot.proof.runners import run_fresh
from bot.proof.runs import Case, Run, runs_tests
from bot.proof.verdict import Proof
from bot.proof.wording import describe_base
from bot.settings import Settings
from sandbox.patch import Patch
from sandbox.workspace.checkout import Checkout
from sandbox.workspace.workspace import Workspace

_WITHOUT_CODE = (
    "before",
    "without_fix",
    "alone_without_fix",
    "repeat_before",
)  # what `prepare` installed counts as code
_SECONDS_TO_FINISH = 60  # of `max-minutes`, kept for publishing and the report


@dataclass(frozen=True)
class Ran:
    """A run, and what its copy showed afterwards."""

    run: Run
    new_files: tuple[str, ...]
    stale_code: tuple[str, ...]
    checkout: Checkout | None = None  # of a base run, kept for its compiler output


class Prover:
    """`prepared` holds the edits of `prepare`, whose dependencies are installed.

    `task` is what was asked, issue and all: a test that it names must pass, and a missing module that it
    names may be the bug.
    """

    def __init__(
        self,
        workspace: Workspace,
        settings: Settings,
        record: Callable[[events.Event], None],
        *,
        prepared: Patch | None = None,
        task: str = "",
        seconds_left: Callable[[], float] = lambda: float("inf"),
    ) -> None:
        self._workspace = workspace
        self._settings = settings
        self._record = record
        self._prepared = prepared
        self._task = task
        self._seconds_left = seconds_left
        self._commands = tuple(dict.fromkeys(settings.test_command))
        self._in_turn = settings.network != "none"  # runs that can reach the same database may not overlap
        self._base: Future[dict[str, Ran]] | None = None
        self._told = False

    def start_baseline(self) -> None:
        self._baseline()

    @property
    def finished(self) -> bool:
        return not self._commands or (self._base is not None and self._base.done())

    def baseline_summary(self) -> str | None:
        """Say what already fails, once, when the base run has finished. Never blocks."""
        if self._told or not self._commands or not self.finished:
            return None
        runs = self.base_runs()
        self._told = True
        return describe_base(runs.items())

    def base_runs(self) -> dict[str, Run]:
        """The base's runs by command. Waits for them, and raises BadInput if one cannot start."""
        return {command: ran.run for command, ran in self._baseline().result().items()}

    def by_products(self) -> frozenset[str]:
        """The new, unignored files that the base run left. Waits for it, but leaves its failure to others."""
        base = self._baseline()
        runs = {} if base.exception() else base.result()
        return frozenset(path for ran in runs.values() for path in ran.new_files)

    def prove(
        self,
        patch: Patch,
        not_installed: Sequence[str] = (),
        *,
        accepted: bool = False,
        pull: PullRequest | None = None,
    ) -> Proof:
        """`not_installed` says, in sentences, which of a pull request's dependencies the tests lack.

        `accepted`: a person said that changed and removed tests are intended.
        """
        if not self._commands:
            return decide(Findings((), Parts()))
        if self._baseline().done() or self._in_turn:
            self.base_runs()
        with_fix = {command: self._run("with_fix", command, patch) for command in self._commands}
        before = self.base_runs()
        runs = {command: (before[command], ran.run) for command, ran in with_fix.items()}
        parts = divide_in(self._workspace, patch, runs, self._settings.test_paths)
        wholes = [self._settle(Comparison(command, parts, *pair), patch) for command, pair in runs.items()]
        prepared = self._prepared is not None
        experiments = Experiments(
            partial(self._run_part, patch), parts, prepared=prepared, in_turn=self._in_turn
        )
        seconds = min(self._settings.proof_minutes * 60, self._seconds_left() - _SECONDS_TO_FINISH)
        lines = experiments.carry_out(wholes, seconds)
        if pull:
            own = divide_in(
                pull.head, pull.head.subset(pull.patch, pull.edited), runs, self._settings.test_paths
            )
            lines = [replace(line, peoples_lost=self._peoples_lost(line.whole, pull, own)) for line in lines]
        found = Findings(
            lines,
            parts,
            task=self._task,
            wrong_code=(*not_installed, *_stale_code(with_fix)),
            uninstalled=() if not_installed else uninstalled(patch, self._prepared),
            unneeded=experiments.unneeded,
            left_out=experiments.left_out,
            prepared=prepared,
            accepted=accepted,
        )
        return replace(decide(found), lacks_dependencies=bool(not_installed or found.uninstalled))

    def _peoples_lost(self, whole: Comparison, pull: PullRequest, own: Parts) -> tuple[events.Failure, ...]:
        def at_head() -> Run:
            if pull.head.base_commit == self._workspace.base_commit:
                return whole.before
            return self._run("head", whole.command, self._workspace.patch_to(pull.head.base_tree)).run

        def run(contents: Contents) -> Run:
            tree = pull.head.rewrite(pull.patch, contents).tree
            return self._run("peoples_tests", whole.command, self._workspace.patch_to(tree)).run

        return tuple(lost_tests(whole, pull, own, at_head, run))

    def _settle(self, whole: Comparison, patch: Patch) -> Comparison:
        """Run a new failure once more, in case it is flaky. A timeout is too slow to wait for twice."""
        if not whole.fails or whole.with_fix.status is None:
            return whole
        return replace(whole, again=self._run("again", whole.command, patch).run)

    def _baseline(self) -> Future[dict[str, Ran]]:
        self._base = self._base or background(self._run_base)
        return self._base

    def _run_base(self) -> dict[str, Ran]:
        runs = {}
        for command in self._commands:
            runs[command] = self._run("before", command, None)
            check_started(command, runs[command].run, self._task)
        return runs

    def _run_part(
        self,
        patch: Patch,
        stage: events.Stage,
        command: str,
        contents: Contents,
        select: Mapping[str, Case] | None,
        timeout: float,
    ) -> Run:
        """Run one of the smaller experiments. It starts from the base's build, and so compiles little."""
        run = partial(self._run, stage, command, self._workspace.rewrite(patch, contents), select, timeout)
        built = self._baseline().result()[command].checkout
        ran = run(built=built).run
        if built and ran.failed_without_report and not (ran.crash or ran.lacks_name):
            return run().run  # the command may need an empty folder, as `mkdir build && ...` does
        return ran

    def _run(
        self,
        stage: events.Stage,
        command: str,
        patch: Patch | None,
        select: Mapping[str, Case] | None = None,
        timeout: float = float("inf"),
        built: Checkout | None = None,
    ) -> Ran:
        workspace, settings = self._workspace, self._settings
        checkout = workspace.copy(patch, prepared=stage not in _WITHOUT_CODE, built=built)
        keep = False
        try:
            run = run_fresh(
                workspace,
                checkout,
                command,
                purpose=f"tests: {stage.replace('_', ' ')}",
                timeout=min(round(timeout, 1), settings.test_timeout),
                report_globs=settings.test_report,
                select=select,
            )
            new_files = checkout.new_files() if stage == "before" else ()
            stale_code = workspace.stale_code(patch, checkout) if patch and stage == "with_fix" else ()
            keep = stage == "before" and run.reported
        finally:
            if not keep:
                checkout.remove()
        self._record(
            events.TestsRan(
                stage=stage,
                tree=patch.tree if patch else workspace.base_tree,
                command=command,
                status=run.status,
                timed_out=run.status is None,
                tests=None if run.cases is None else {name: case.state for name, case in run.cases.items()},
                output=run.output,
                seconds=run.seconds,
                selected=list(select) if select and run.narrowed else None,
            )
        )
        return Ran(run, new_files, stale_code, checkout if keep else None)


def _stale_code(with_fix: Mapping[str, Ran]) -> list[str]:
    """Why the tests ran old code. A linter beside them rebuilds nothing, and need not."""
    testing = [ran for command, ran in with_fix.items() if ran.run.reported or runs_tests(command)]
    return list(dict.fromkeys(text for ran in testing or with_fix.values() for text in ran.stale_code))
