"""Runs the experiments on one patch, and keeps them within `proof-minutes`."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Protocol, TypeVar

from bot.context.switch import background
from bot.proof.copies import Copy
from bot.proof.findings import Finding, Names, named_tests
from bot.proof.full_runs import FullRuns
from bot.proof.results import CommandResults, SelectedRun
from bot.proof.rules import fails
from bot.proof.runs import Case, Run
from bot.proof.subject import Subject

T = TypeVar("T")

_AT_ONCE = 3  # small runs mostly wait for their sandbox to start
_SLOWDOWN, _HANG = 10, 3
_LEAST_SECONDS = 10


@dataclass(frozen=True)
class Experiment:
    run: Callable[["Scheduler"], Iterable[Finding]]
    after_failure: bool = False  # it also runs on a patch that is known to fail


class RunTests(Protocol):
    """Runs a command on a fresh copy, in a fresh sandbox."""

    def __call__(
        self, stage: str, command: str, copy: Copy, select: Mapping[str, Case] | None, timeout: float
    ) -> Run: ...


class OutOfTime(Exception):
    """`proof-minutes` has no room for the run."""


class Scheduler:
    """An experiment asks it for runs, and reads the runs and findings of the earlier experiments from it.

    `seconds` starts to count at the first run that is not `required`. `in_turn`: runs may not overlap.
    """

    def __init__(
        self,
        subject: Subject,
        full_runs: Iterable[FullRuns],
        run_tests: RunTests,
        *,
        seconds: float,
        in_turn: bool = False,
    ) -> None:
        self.subject = subject
        self.commands = [CommandResults(each) for each in full_runs]
        self.findings: list[Finding] = []
        self._run_tests = run_tests
        self._seconds = seconds
        self._at_once = 1 if in_turn else _AT_ONCE

    def allow(self, seconds: float) -> None:
        """Stop the clock, and give the later runs no more than this of the time that is left."""
        deadline = self.__dict__.pop("_deadline", None)
        self._seconds = min(seconds, self._seconds if deadline is None else deadline - time.monotonic())

    def carry_out(self, rounds: Iterable[Sequence[Experiment]]) -> None:
        """Run each round in turn, and the experiments of one round side by side."""
        for experiments in rounds:
            failed = fails(self.findings)
            due = [each for each in experiments if each.after_failure or not failed]
            for findings in self.each([partial(self._findings_of, each) for each in due]):
                self.findings += findings

    @property
    def test_commands(self) -> list[CommandResults]:
        """The commands that ran tests. A linter can fail a patch, and is never evidence."""
        return [each for each in self.commands if each.full_runs.tests and not each.full_runs.is_check]

    def tests(self, id: str, results: CommandResults) -> Names:
        """Return the command's tests for which an earlier round had a finding with this id."""
        return named_tests(self.findings, id, results.command)

    def name_of(self, results: CommandResults, article: str = "the") -> str:
        """Return what a sentence calls the command."""
        return f"`{results.command}`" if len(self.commands) > 1 else f"{article} test command"

    def run(
        self,
        stage: str,
        results: CommandResults,
        copy: Copy,
        names: Names | None,
        *,
        old: bool = False,
        like: Run | None = None,
        required: bool = False,
        may_hang: bool = False,
    ) -> Run:
        """Run the named tests, or all. Raises `OutOfTime`, unless the verdict has `required` the run.

        `old`: the names are those of the base's run. `like`: a run of the same tests, which shows their pace.
        `may_hang`: a hang is an answer that counts for nothing in the verdict, so it is cut off sooner.
        """
        full = results.full_runs
        select = _selection(full.command, names, full.before.tests if old else full.tests)
        pace = like or full.after
        duration = pace.seconds if select is None else sum(case.seconds for case in select.values())
        # No runner says when its build ended, so twice a whole run with the fix stands in for the build.
        # `like` had the machine to itself, and this run may share it.
        build = 2 * pace.seconds * (self._at_once if like else 1)
        timeout = build + max(_LEAST_SECONDS, (_HANG if may_hang else _SLOWDOWN) * duration)
        left = float("inf") if required else self._deadline - time.monotonic()
        if left <= duration:
            raise OutOfTime
        run = full.varying.aligned(self._run_tests(stage, full.command, copy, select, min(timeout, left)))
        if run.status is None and left < timeout and time.monotonic() >= self._deadline:
            raise OutOfTime
        results.selected_runs.append(SelectedRun(stage, names, run))
        return run

    def each(self, jobs: Sequence[Callable[[], T]]) -> list[T]:
        """Do the jobs a few at a time, and return their results. All of a batch end before one raises."""
        results = []
        for start in range(0, len(jobs), self._at_once):
            futures = [background(job) for job in jobs[start : start + self._at_once]]
            for future in futures:
                future.exception()
            results += [future.result() for future in futures]
        return results

    def _findings_of(self, experiment: Experiment) -> list[Finding]:
        return list(experiment.run(self))

    @cached_property
    def _deadline(self) -> float:
        return time.monotonic() + self._seconds


def _selection(command: str, names: Names | None, known: Mapping[str, Case]) -> dict[str, Case] | None:
    """Return the cases for a runner to select, or None for everything."""
    if names is None or command in names or any(known[name].group for name in names):
        return None
    if len(names) > 1 and len(names) >= sum(case.state != "skipped" for case in known.values()):
        return None
    return {name: known[name] for name in names}
