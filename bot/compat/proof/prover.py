"""The test runs behind a verdict of the first release: each command on a fresh copy, in a fresh sandbox."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Literal

from bot.audit import events
from bot.compat.proof import reports
from bot.compat.proof.compare import deserves_another_run
from bot.compat.proof.edits import Edits, find_edits, inline_tests_diff, is_test_path
from bot.compat.proof.verdict import judge
from bot.context.switch import background
from bot.proof import junit, proving
from bot.proof.dependencies import uninstalled
from bot.proof.proving import Ran
from bot.proof.runs import Run, Trial, runs_tests
from bot.proof.verdict import Proof
from sandbox.box import Completed
from sandbox.patch import Patch, PatchConflict
from sandbox.workspace.checkout import Checkout

Stage = Literal["before", "without_fix", "with_fix", "again"]


class Prover(proving.Prover):
    """Judges patches by the first release's rules, from runs made as that release made them."""

    def prove(self, patch: Patch, not_installed: Sequence[str] = (), **_: object) -> Proof:
        edits = find_edits(patch, self._settings.test_paths, self._commands)
        if not self._commands:
            return judge((), edits)
        base = self._baseline()
        if base.done() or self._in_turn:
            base.result()
        control = background(lambda: self._run_without_fix(patch, edits))
        if self._in_turn:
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

    @cached_property
    def _without_fix(self) -> dict[str, dict[str, Run]]:
        """The runs so far, by tree: a further try often keeps its tests."""
        return {}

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

    def _run(self, stage: events.Stage, command: str, patch: Patch | None, *_: object, **__: object) -> Ran:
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
        return Ran(run, new_files, stale_code)

    def _run_in(self, checkout: Checkout, stage: str, command: str) -> tuple[Run, float]:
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
