"""The test runs behind a verdict: each command on a fresh copy, in a fresh sandbox."""

import shlex
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from bot.audit import events
from bot.context.switch import background
from bot.proof import junit, reports
from bot.proof.compare import deserves_another_run
from bot.proof.dependencies import uninstalled
from bot.proof.edits import Edits, find_edits, inline_tests_diff, is_test_path
from bot.proof.missing import check_started
from bot.proof.runs import Run, Trial, runs_tests
from bot.proof.verdict import Proof, judge
from bot.proof.wording import describe_base
from bot.settings import Settings
from sandbox.box import Completed
from sandbox.patch import Patch, PatchConflict
from sandbox.workspace.checkout import Checkout
from sandbox.workspace.workspace import Workspace

Stage = Literal["before", "without_fix", "with_fix", "again"]


@dataclass(frozen=True)
class _Ran:
    """A run, and what its copy showed afterwards."""

    run: Run
    new_files: tuple[str, ...]
    stale_code: tuple[str, ...]


class Prover:
    """Runs the tests and judges patches by them.

    `prepared` holds the edits of `prepare`, whose dependencies are installed. `task` is what was asked,
    issue and all: a missing module that it names may be the bug to fix.
    """

    def __init__(
        self,
        workspace: Workspace,
        settings: Settings,
        record: Callable[[events.Event], None],
        *,
        prepared: Patch | None = None,
        task: str = "",
    ) -> None:
        self._workspace = workspace
        self._settings = settings
        self._record = record
        self._task = task
        self._commands = tuple(dict.fromkeys(settings.test_command))
        self._base: Future[dict[str, _Ran]] | None = None
        self._told = False
        self._prepared = prepared
        self._without_fix: dict[str, dict[str, Run]] = {}  # by tree: a further try often keeps its tests

    def start_baseline(self) -> None:
        self._baseline()

    @property
    def finished(self) -> bool:
        return not self._commands or (self._base is not None and self._base.done())

    def baseline_summary(self) -> str | None:
        """Once, when the base run has finished: what already fails. Never blocks."""
        if self._told or not self._commands or not self.finished:
            return None
        runs = self.base_runs()
        self._told = True
        return describe_base(runs.items())

    def base_runs(self) -> dict[str, Run]:
        """By command. Waits for them, and raises BadInput if one cannot start."""
        return {command: ran.run for command, ran in self._baseline().result().items()}

    def by_products(self) -> frozenset[str]:
        """The new, unignored files that the base run left. Waits for it, but leaves its failure to others."""
        base = self._baseline()
        runs = {} if base.exception() else base.result()
        return frozenset(path for ran in runs.values() for path in ran.new_files)

    def prove(self, patch: Patch) -> Proof:
        edits = find_edits(patch, self._settings.test_paths, self._commands)
        if not self._commands:
            return judge((), edits)
        base = self._baseline()
        if base.done() or self._shares_network:
            base.result()
        control = background(lambda: self._run_without_fix(patch, edits))
        if self._shares_network:
            control.result()
        with_fix = {command: self._run("with_fix", command, patch) for command in self._commands}
        before, without_fix = base.result(), control.result()
        trials = []
        for command in self._commands:
            trial = Trial(command, before[command].run, with_fix[command].run, without_fix.get(command))
            if deserves_another_run(trial, edits):
                trial = replace(trial, again=self._run("again", command, patch).run)
            trials.append(trial)
        # A linter beside the tests rebuilds nothing, and need not.
        testing = [ran for command, ran in with_fix.items() if ran.run.reported or runs_tests(command)]
        stale_code = list(
            dict.fromkeys(text for ran in testing or with_fix.values() for text in ran.stale_code)
        )
        return judge(trials, edits, uninstalled(patch, self._prepared), stale_code)

    @property
    def _shares_network(self) -> bool:
        """Runs that can reach the same database must take turns."""
        return self._settings.network != "none"

    def _baseline(self) -> Future[dict[str, _Ran]]:
        self._base = self._base or background(self._run_base)
        return self._base

    def _run_base(self) -> dict[str, _Ran]:
        runs = {}
        for command in self._commands:
            runs[command] = self._run("before", command, None)
            check_started(command, runs[command].run, self._task)
        return runs

    def _run_without_fix(self, patch: Patch, edits: Edits) -> dict[str, Run]:
        """Nothing, if that copy would be the base again or the whole patch."""
        if not edits.changed:
            return {}
        patterns = self._settings.test_paths
        tests = self._workspace.subset(patch, [path for path in patch.paths if is_test_path(path, patterns)])
        sources = (change for change in patch.changes if change.path not in tests.paths)
        if inline := b"".join(map(inline_tests_diff, sources)):
            with suppress(PatchConflict):
                tests = self._workspace.patch_from(tests.diff + inline)
        if not tests or tests.tree == patch.tree:
            return {}
        if tests.tree not in self._without_fix:
            runs = {command: self._run("without_fix", command, tests).run for command in self._commands}
            self._without_fix[tests.tree] = runs
        return self._without_fix[tests.tree]

    def _run(self, stage: Stage, command: str, patch: Patch | None) -> _Ran:
        # What `prepare` installed is part of the fix.
        checkout = self._workspace.copy(patch, prepared=stage in ("with_fix", "again"))
        try:
            run, seconds = self._run_in(checkout, stage, command)
            new_files = checkout.new_files() if stage == "before" else ()
            stale_code = self._workspace.stale_code(patch, checkout) if patch and stage == "with_fix" else ()
        finally:
            checkout.remove()
        self._record(
            events.TestsRan(
                stage=stage,
                tree=patch.tree if patch else self._workspace.base_tree,
                command=command,
                status=run.status,
                timed_out=run.status is None,
                tests=None if run.cases is None else {name: case.state for name, case in run.cases.items()},
                output=run.output,
                seconds=seconds,
            )
        )
        return _Ran(run, new_files, stale_code)

    def _run_in(self, checkout: Checkout, stage: Stage, command: str) -> tuple[Run, float]:
        workspace, timeout = self._workspace, self._settings.test_timeout
        found = self._reports(checkout) or {}
        plugin = {reports.PLUGIN_FILE: reports.plugin_archive()}
        with workspace.start(checkout, f"tests: {stage.replace('_', ' ')}", files=plugin) as sandbox:
            # A report that was committed, or came along in a build folder, is not this run's.
            for path in [path for path, data in found.items() if reports.is_report(data)]:
                if sandbox.run(f"rm -f -- {shlex.quote(path)}", timeout).status == 0:
                    del found[path]
            done = sandbox.finish(reports.reporting(command, workspace.path), timeout)
        return self._read(checkout, done, found), done.seconds

    def _read(self, checkout: Checkout, done: Completed, old: dict[str, bytes]) -> Run:
        if done.timed_out:
            return Run(None, None, done.output, f"times out after {self._settings.test_timeout:g} s")
        if done.out_of_memory and done.status:
            return Run(done.status, None, done.output, "runs out of memory")
        if (files := self._reports(checkout)) is None:
            return Run(done.status, None, done.output, "writes more than 50 MB of test reports")
        written = {path: data for path, data in files.items() if old.get(path) != data}
        return reports.read_run(done.status, done.output, written, self._workspace.path)

    def _reports(self, checkout: Checkout) -> dict[str, bytes] | None:
        """None if they are too large to read."""
        try:
            return checkout.read_files((reports.PYTEST_REPORTS, *self._settings.test_report), junit.MAX_BYTES)
        except ValueError:
            return None
