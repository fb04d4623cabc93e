"""Does the patch make an old test fail more often? Repeats those that both failed and passed with it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import comb

from bot.proof.copies import WHOLE_PATCH, Copy
from bot.proof.findings import Finding, Names, about_tests
from bot.proof.full_runs import FullRuns
from bot.proof.results import CommandResults
from bot.proof.runs import Run
from bot.proof.scheduler import Experiment, OutOfTime, Scheduler
from bot.proof.seen import RED, Seen

_MOST_RUNS = 20  # on each side
_SIGNIFICANCE = 0.01


@dataclass(frozen=True)
class Failures:
    """How often one test failed with the patch and without it."""

    with_patch: int
    runs_with: int
    without: int
    runs_without: int

    @property
    def p_value(self) -> float:
        """One-sided Fisher's exact test: the chance of so many failures with a harmless patch."""
        failures, runs = self.with_patch + self.without, self.runs_with + self.runs_without
        splits = (
            comb(self.runs_with, count) * comb(self.runs_without, failures - count)
            for count in range(self.with_patch, failures + 1)
        )
        return sum(splits) / comb(runs, failures)

    def __str__(self) -> str:
        return (
            f"failed {self.with_patch} of {self.runs_with} runs with the patch, "
            f"and {self.without} of {self.runs_without} without it"
        )


def run(scheduler: Scheduler) -> Iterator[Finding]:
    for results in scheduler.commands:
        full, parts = results.full_runs, scheduler.subject.parts
        patched = [full.with_fix, *filter(None, [full.again]), *results.runs("again", "alone_with_fix")]
        old_tests = results.runs("old_tests")
        with_whole_patch = _unsteady(full, patched)
        names = tuple(dict.fromkeys((*with_whole_patch, *_unsteady(full, old_tests))))
        if names:
            copy = WHOLE_PATCH if with_whole_patch else Copy.only_code(parts)
            yield from _repeat(scheduler, results, copy, names, patched + old_tests)


def _unsteady(full: FullRuns, runs: Sequence[Run]) -> Names:
    """Return the old tests that both failed and passed in these runs of one copy."""

    def varies(name: str) -> bool:
        seen = {full.seen(run, name) for run in runs}
        return Seen.PASSED in seen and (Seen.FAILED in seen or (name == full.command and len(seen) > 1))

    failing = (name for run in runs for name in run.failures if name in full.before.tests)
    return tuple(filter(varies, dict.fromkeys((*failing, full.command))))


def _repeat(
    scheduler: Scheduler, results: CommandResults, copy: Copy, names: Names, with_patch: list[Run]
) -> Iterator[Finding]:
    full, base = results.full_runs, Copy.base(scheduler.subject.parts)
    without, out_of_time = [full.before], False
    try:
        for _ in range(_MOST_RUNS):
            with_patch.append(scheduler.run("repeat_with_fix", results, copy, names, old=True))
            without.append(scheduler.run("repeat_before", results, base, names, old=True))
    except OutOfTime:
        out_of_time = True
    yield from about_tests("flaky", names, full.command)
    for name in names:
        failures = Failures(*_tally(full, with_patch, name), *_tally(full, without, name))
        if failures.p_value < _SIGNIFICANCE:
            yield Finding("unsteady", f"The patch makes `{name}` unsteady: it {failures}.")
        elif out_of_time and failures.with_patch >= 2 and not failures.without:
            yield Finding(
                "maybe_unsteady", f"`{name}` {failures}, and `proof-minutes` left no time for more."
            )


def _tally(full: FullRuns, runs: Sequence[Run], name: str) -> tuple[int, int]:
    """Return how often the test failed, and how often it ran."""
    seen = [full.seen(run, name) for run in runs]
    failed = sum(each in RED for each in seen)
    return failed, failed + seen.count(Seen.PASSED)


EXPERIMENT = Experiment(run)
