"""Is the evidence chance, or order? Reruns candidates alone until one repeats its result."""

from collections.abc import Iterator
from functools import partial

from bot.proof.copies import WHOLE_PATCH, Copy
from bot.proof.experiments import without_fix
from bot.proof.findings import LIMIT, Finding, Names, about_tests, without
from bot.proof.results import CommandResults
from bot.proof.runs import Run
from bot.proof.scheduler import Experiment, OutOfTime, Scheduler
from bot.proof.seen import WRONG_BEHAVIOUR, Seen, function_of

_REPEATS = 2  # of a test on each side, before it counts
_MOST_TRIED = 5


def run(scheduler: Scheduler) -> Iterator[Finding]:
    for results in scheduler.test_commands:
        yield from _findings(scheduler, results)


def _findings(scheduler: Scheduler, results: CommandResults) -> Iterator[Finding]:
    candidates = without(without_fix.candidates(results), scheduler.tests("only_reads", results))
    unrepeated: list[str] = []
    for name in _varied(candidates)[:_MOST_TRIED]:
        try:
            failing = _repeat(scheduler, results, name, required=not unrepeated)
        except OutOfTime:
            yield Finding(LIMIT, f"`proof-minutes` left no time to repeat `{name}` alone.")
            break
        if failing:
            # A run that crashed says nothing of its other tests.
            seen = without_fix.seen(results)
            others = (each for each in candidates if seen[each] is not Seen.CRASHED)
            shown = (name, *without(others, (name, *unrepeated)))
            yield from without_fix.with_first_failure("shown", results.full_runs, shown, failing)
            break
        unrepeated.append(name)
    yield from about_tests("unrepeated", unrepeated, results.command)


def _varied(names: Names) -> Names:
    """Put one case of each test before a second case of any."""
    firsts = {function_of(name): name for name in reversed(names)}
    return tuple(dict.fromkeys((*(name for name in names if firsts[function_of(name)] == name), *names)))


def _repeat(scheduler: Scheduler, results: CommandResults, name: str, *, required: bool) -> Run | None:
    """Return a run of the test without the fix, if it fails there and passes with the fix each time."""
    full, earlier = results.full_runs, without_fix.run_of(results, name)
    run = partial(scheduler.run, results=results, required=required)

    def passes(run: Run) -> bool:
        return full.seen(run, name) is Seen.PASSED and not run.crash

    names: Names | None = (name,)
    first = run("alone_with_fix", copy=WHOLE_PATCH, names=names)
    if first.narrowed and full.seen(first, name) is Seen.ABSENT:  # the runner cannot select this one
        names, first = None, run("alone_with_fix", copy=WHOLE_PATCH, names=None)
    if not passes(first):
        return None
    # An earlier run of the same tests on the same copy counts as a repeat.
    was_alone = any(each.names == names for each in results.at("without_fix"))
    failing = [earlier] if was_alone or not (first.narrowed or earlier.narrowed) else []
    less_code = Copy.without_code(scheduler.subject.parts)
    more_with = [partial(run, "alone_with_fix", copy=WHOLE_PATCH, names=names, like=first)] * first.narrowed
    more_without = [partial(run, "alone_without_fix", copy=less_code, names=names, like=first)]
    runs = scheduler.each(more_with + more_without * (_REPEATS - len(failing)))
    failing += runs[len(more_with) :]
    fails = all(full.seen(each, name) in WRONG_BEHAVIOUR for each in failing)
    return failing[0] if fails and all(map(passes, runs[: len(more_with)])) else None


EXPERIMENT = Experiment(run)
