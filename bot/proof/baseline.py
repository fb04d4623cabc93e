"""The runs of the unchanged code: made in the background, or kept from an earlier `glovebox prove`."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from dataclasses import replace

from bot.audit import events
from bot.context.switch import background
from bot.proof.copies import Copies, Finished
from bot.proof.kept_results import KeptResults
from bot.proof.missing import check_started
from bot.proof.runs import SUBTEST, Run


class Baseline:
    """`task` may name a missing module, which is then the bug and no fault of the command."""

    def __init__(self, copies: Copies, task: str, kept: KeptResults | None = None) -> None:
        self._copies, self._task, self._kept = copies, task, kept
        self._runs: Future[dict[str, Finished]] | None = None
        self._reused: dict[str, Run] = {}

    @property
    def started(self) -> bool:
        return self._runs is not None

    @property
    def done(self) -> bool:
        return self._runs is not None and self._runs.done()

    def start(self, commands: Sequence[str]) -> Future[dict[str, Finished]]:
        """Run the commands whose results were not kept, one after another. Only the first call counts."""
        self._runs = self._runs or background(lambda: self._run_all(commands))
        return self._runs

    def beside(self, command: str, with_fix: Finished) -> Finished:
        """Wait for the base's run that this run of the patch is compared with."""
        assert self._runs
        if fresh := self._runs.result().get(command):
            return fresh
        kept = self._reused[command]
        run = self._confirmed(command, kept, with_fix.run)
        if run is None:
            return self._run(command)
        assert self._kept
        self._copies.log("kept", command, None, replace(kept, seconds=0))
        text = (
            f"The base's passing results come from an earlier run, kept in `{self._kept.folder}`. "
            "`--fresh` runs those tests again."
        )
        self._copies.record(events.Noted(text=text))
        return Finished(run, (), (), with_fix.checkout)

    def is_kept(self, command: str) -> bool:
        """Whether an earlier run's results stand in for this command's. It has then left no build."""
        return command in self._reused

    def look_up(self, commands: Iterable[str]) -> None:
        """Take the results that were kept. Call it before `start`."""
        if self._kept and not self._runs:
            self._reused = {command: run for command in commands if (run := self._kept.get(command))}

    def _run_all(self, commands: Sequence[str]) -> dict[str, Finished]:
        return {command: self._run(command) for command in commands if command not in self._reused}

    def _run(self, command: str) -> Finished:
        finished = self._copies.run("before", command, None, keep_build=True)
        check_started(command, finished.run, self._task, self._copies.workspace.base_files)
        if self._kept:
            self._kept.put(command, finished.run)
        return finished

    def _confirmed(self, command: str, kept: Run, patched: Run) -> Run | None:
        """Return the kept run with a fresh result for each test that fails on either side.

        None means that a whole run is needed: the failure is no single test's, or a result has changed.
        """
        if patched.failed_without_report or any(patched.tests[name].group for name in patched.failures):
            return None
        failing = (name.partition(SUBTEST)[0] for name in (*kept.failures, *patched.failures))
        select = {name: kept.tests[name] for name in failing if name in kept.tests}
        if not select:
            return kept
        fresh = self._copies.run("before_again", command, None, select=select).run
        if not (fresh.narrowed or fresh.failed_without_report):  # its runner cannot select, and ran them all
            return fresh
        if set(fresh.failures) != set(kept.failures) or not select.keys() <= fresh.tests.keys():
            return None
        return replace(kept, cases={**kept.tests, **{name: fresh.tests[name] for name in fresh.failures}})
