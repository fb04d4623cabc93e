"""Judges a patch: makes the full runs, divides the patch, runs the experiments and applies the rules."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from bot.audit import events
from bot.context.switch import background
from bot.proof.copies import Copies, Copy, Finished
from bot.proof.dependencies import uninstalled
from bot.proof.experiments import ROUNDS
from bot.proof.feedback import describe_base
from bot.proof.findings import Finding
from bot.proof.full_runs import FullRuns
from bot.proof.missing import check_started
from bot.proof.observed import watch_request
from bot.proof.parts import divide_in, kinds
from bot.proof.runs import Run, runs_tests
from bot.proof.scheduler import Scheduler
from bot.proof.subject import PullRequest, Subject
from bot.proof.varying import may_vary
from bot.proof.verdict import Proof, decide
from bot.settings import Settings
from sandbox.patch import Patch
from sandbox.workspace.workspace import Workspace

_SECONDS_TO_FINISH = 60  # of `max-minutes`, kept for publishing and the report


class Prover:
    """`prepared` holds the edits of `prepare`, whose dependencies are installed.

    `task` is what was asked, with the issue's text: a test that it names must pass, and a missing module
    that it names may be the bug.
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
        self._copies = Copies(workspace, settings, record)
        self._prepared = prepared
        self._task = task
        self._seconds_left = seconds_left
        self._commands = tuple(dict.fromkeys(settings.test_command))
        self._in_turn = settings.network != "none"  # runs that can reach the same database may not overlap
        self._base: Future[dict[str, Finished]] | None = None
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
        """Wait for the base's runs, and return them by command. Raises `BadInput` if one cannot start."""
        return {command: each.run for command, each in self._baseline().result().items()}

    def by_products(self) -> frozenset[str]:
        """Wait for the base's runs, and return the new, unignored files that they left. Never raises."""
        base = self._baseline()
        runs = {} if base.exception() else base.result()
        return frozenset(path for each in runs.values() for path in each.new_files)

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
            return decide(Subject(), (), ())
        if self._baseline().done() or self._in_turn:
            self.base_runs()
        data = (path for path in patch.paths if not kinds.is_code(path))
        watched = Copy(requests=watch_request(data, {}))
        with_fix = {
            command: self._copies.run("with_fix", command, patch, watched) for command in self._commands
        }
        before = self.base_runs()
        runs = {command: (before[command], each.run) for command, each in with_fix.items()}
        parts = divide_in(self._workspace, patch, runs, self._settings.test_paths)
        if pull:
            own = pull.head.subset(pull.patch, pull.edited)
            pull = replace(pull, parts=divide_in(pull.head, own, runs, self._settings.test_paths))
        subject = Subject(parts, self._task, self._prepared is not None, accepted, pull)
        scheduler = Scheduler(
            subject,
            [self._settled(FullRuns(command, parts, *pair), patch) for command, pair in runs.items()],
            partial(self._copies.run_experiment, patch, self._baseline().result()),
            seconds=min(self._settings.proof_minutes * 60, self._seconds_left() - _SECONDS_TO_FINISH),
            in_turn=self._in_turn,
        )
        scheduler.findings += [*self._missing_dependencies(patch, not_installed), *_stale_code(with_fix)]
        scheduler.carry_out(ROUNDS)
        return decide(subject, scheduler.commands, scheduler.findings)

    def _settled(self, full: FullRuns, patch: Patch) -> FullRuns:
        """Run once more if a failure may be flaky, or an id may vary. A timeout is too slow to repeat."""
        doubtful = full.fails or may_vary(full.before, full.with_fix, patch.changes)
        if not doubtful or full.with_fix.status is None:
            return full
        return full.repeated(self._copies.run("again", full.command, patch).run)

    def _missing_dependencies(self, patch: Patch, not_installed: Sequence[str]) -> Iterator[Finding]:
        yield from (Finding("not_installed", sentence) for sentence in not_installed)
        for path in () if not_installed else uninstalled(patch, self._prepared):
            text = f"The patch changes `{path}`, but the tests ran with the old dependencies."
            yield Finding("old_dependencies", text, path)

    def _baseline(self) -> Future[dict[str, Finished]]:
        self._base = self._base or background(self._run_base)
        return self._base

    def _run_base(self) -> dict[str, Finished]:
        runs = {}
        for command in self._commands:
            runs[command] = self._copies.run("before", command, None)
            check_started(command, runs[command].run, self._task)
        return runs


def _stale_code(with_fix: Mapping[str, Finished]) -> list[Finding]:
    """Return why the tests ran old code. A linter beside them rebuilds nothing, and need not."""
    testing = [each for command, each in with_fix.items() if each.run.reported or runs_tests(command)]
    texts = dict.fromkeys(text for each in testing or with_fix.values() for text in each.stale_code)
    return [Finding("stale_code", text) for text in texts]
