"""Are the tests that fail on both sides really old failures, which the patch need not fix?"""

from collections.abc import Iterator, Sequence
from functools import partial

from bot.proof.copies import WHOLE_PATCH, Copy
from bot.proof.experiments import reach, without_fix
from bot.proof.failures import is_same_failure
from bot.proof.findings import Finding, about_tests, without
from bot.proof.full_runs import FullRuns
from bot.proof.named_tests import named_in
from bot.proof.results import CommandResults
from bot.proof.runs import SUBTEST
from bot.proof.scheduler import Experiment, Scheduler
from bot.proof.seen import Seen

_MOST_FAILING = 0.1


def run(scheduler: Scheduler) -> Iterator[Finding]:
    for results in scheduler.commands:
        full = results.full_runs
        broken = _broken_by_patch(scheduler, results)
        yield from about_tests("broken", broken, full.command)
        for name in without(full.still_failing, broken):
            yield _old_failure(full, name)
        yield from about_tests("named", _named_by(scheduler.subject.task, full), full.command)
    yield from _after_new_dependencies(scheduler)
    if scheduler.subject.given:
        yield from (Finding("hides_change", why) for why in _may_hide_change(scheduler.test_commands))


def _after_new_dependencies(scheduler: Scheduler) -> Iterator[Finding]:
    """What the new dependencies break fails on the base too, if the base ran with them."""
    if not (paths := scheduler.subject.shared_dependencies):
        return
    for full in (results.full_runs for results in scheduler.commands):
        if full.complains_as_before or any(not full.tests[name].wants_network for name in full.still_failing):
            text = (
                f"`{full.command}` fails on the base too, but the base ran with the new dependencies of "
                f"`{paths[0]}`, which may be the cause."
            )
            yield Finding("new_dependencies", text, paths[0], command=full.command)


def _may_hide_change(commands: Sequence[CommandResults]) -> Iterator[str]:
    """Yield why the tests that pass are not enough to judge the patch without those that fail."""
    runs = [results.full_runs for results in commands]
    if not runs:
        yield "No command runs tests."
    for full in (each for each in runs if each.still_failing):
        cases = [case for name, case in full.tests.items() if SUBTEST not in name and case.state != "skipped"]
        if any(case.failed and case.group for case in cases):
            yield "A file of tests does not load, or a group's set-up fails, so none of them ran."
        elif sum(case.failed for case in cases) > len(cases) * _MOST_FAILING:
            yield "More than a tenth of a command's tests fail."
    if reach.only_in_failing_tests(commands):
        yield "Some of the changed lines run only in tests that fail."


def _old_failure(full: FullRuns, name: str) -> Finding:
    was, now = full.before.tests.get(name), full.tests[name]
    if was and not is_same_failure(was, now, full.parts):
        return Finding("changed_failure", now.gist, test=name, command=full.command)
    return Finding("offline" if now.wants_network else "already_failing", test=name, command=full.command)


def _broken_by_patch(scheduler: Scheduler, results: CommandResults) -> list[str]:
    """Return the tests that failed on the base by chance: they pass without the fix, and fail with it."""
    full, seen = results.full_runs, without_fix.seen(results)
    names = tuple(name for name in full.still_failing if seen.get(name) is Seen.PASSED)
    if not names:
        return []
    run = partial(scheduler.run, results=results, names=names, required=True)
    again = partial(run, "again", copy=WHOLE_PATCH)
    less_code = partial(run, "repeat_without_fix", copy=Copy.without_code(scheduler.subject.parts))
    *with_fix, without_it = scheduler.each([again, again, less_code])
    passing = (name for name in names if full.seen(without_it, name) is Seen.PASSED)
    return [name for name in passing if all(full.seen(each, name) is not Seen.PASSED for each in with_fix)]


def _named_by(task: str, full: FullRuns) -> Iterator[str]:
    """Yield the tests that the task names, and that still fail."""
    old, before = set(full.still_failing), full.before.tests
    tests = full.tests.items()
    return named_in(
        task, {n: case for n, case in tests if n in old or (case.expected_failure and n in before)}
    )


EXPERIMENT = Experiment(run, after_failure=True)
