"""Which changes does no test need? Takes out one hunk of code at a time."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from bot.proof.copies import Copy
from bot.proof.findings import LIMIT, Finding, without
from bot.proof.parts import Hunk
from bot.proof.results import CommandResults
from bot.proof.scheduler import Experiment, OutOfTime, Scheduler
from bot.proof.seen import Seen
from bot.words import UNNEEDED, count

_MOST_HUNKS = 10


def run(scheduler: Scheduler) -> Iterator[Finding]:
    commands = [results for results in scheduler.commands if _evidence(scheduler, results)]
    hunks = list(islice(scheduler.subject.parts.hunks(), _MOST_HUNKS + 1)) if commands else []
    if len(hunks) < 2:  # the run without the fix was this experiment
        return
    tried = hunks[:_MOST_HUNKS]
    needed = scheduler.each([partial(_is_needed, scheduler, commands, hunk) for hunk in tried])
    for hunk, answer in zip(tried, needed, strict=True):
        if answer is False:
            yield Finding("unneeded", UNNEEDED, hunk.path, hunk.first, hunk.last, code=hunk.diff)
    if untried := needed.count(None):
        yield Finding(
            LIMIT, f"`proof-minutes` left no time to try the patch without {count(untried, 'hunk')}."
        )
    if len(hunks) > _MOST_HUNKS:
        yield Finding(LIMIT, f"Only the first {_MOST_HUNKS} hunks of code were taken out in turn.")


def _evidence(scheduler: Scheduler, results: CommandResults) -> list[str]:
    return [*scheduler.tests("shown", results), *scheduler.tests("weakly_shown", results)]


def _is_needed(scheduler: Scheduler, commands: Sequence[CommandResults], hunk: Hunk) -> bool | None:
    """Return whether a new or changed test fails without the hunk, or None if there was no time."""
    for results in commands:
        full = results.full_runs
        touched = (name for name, case in full.tests.items() if case.passed and full.touched(case))
        names = without(
            dict.fromkeys((*_evidence(scheduler, results), *full.newly_passing, *touched)), full.flaky
        )
        try:
            run = scheduler.run("less_hunk", results, Copy({hunk.path: hunk.undone}), names)
        except OutOfTime:
            return None
        if any(full.seen(run, name) is not Seen.PASSED for name in names):
            return True
    return False


EXPERIMENT = Experiment(run)
