"""Does what the tests checked before still hold? Runs the base's tests on the patch's code."""

from collections import Counter
from collections.abc import Iterator

from bot.proof.copies import Copy
from bot.proof.findings import Finding, Names, about_tests, without
from bot.proof.full_runs import FullRuns
from bot.proof.parts.lines import text_of
from bot.proof.results import CommandResults
from bot.proof.runners import declared_tests
from bot.proof.runs import SUBTEST, Run
from bot.proof.scheduler import Experiment, Scheduler
from bot.proof.seen import RED, Seen, failure_in, function_of
from bot.words import count

_MOST_WITH_TEXT = 20  # failures that come with their text; the rest are only named


def run(scheduler: Scheduler) -> Iterator[Finding]:
    found = [finding for results in scheduler.test_commands for finding in _findings(scheduler, results)]
    yield from found
    if not any(finding.id in ("removed", "skipped") for finding in found):
        yield from _shrunk(scheduler)
        yield from _fewer_declared(scheduler)


def _findings(scheduler: Scheduler, results: CommandResults) -> list[Finding]:
    """A file whose part is in doubt must hold either way: as it was, and as it will be shipped."""
    parts, has_code = scheduler.subject.parts, scheduler.subject.has_code
    found = list(_on_copy(scheduler, results, "old_tests", Copy.only_code(parts), has_code=has_code))
    shipped = parts.as_shipped()  # with no tests or support left, its copy would be the whole patch
    if parts.shipped and (shipped.tests or shipped.support) and all(each.id == "moved" for each in found):
        return list(_on_copy(scheduler, results, "new_data", Copy.only_code(shipped), has_code=True))
    return found


def _on_copy(
    scheduler: Scheduler, results: CommandResults, stage: str, copy: Copy, *, has_code: bool
) -> Iterator[Finding]:
    full = results.full_runs
    names = _to_run(full, has_code=has_code)
    if not names:
        return
    last = scheduler.run(stage, results, copy, names, old=True, required=True)
    failing = _not_holding(full, last, tuple(dict.fromkeys((*names, *_first_seen_failing(full, last)))))
    failing = without(failing, _fixed_markers(scheduler, results, failing))
    if failing:
        # The second run is of everything, since a test may fail only for having run without the others.
        last = scheduler.run(stage, results, copy, None, required=True)
        failing = _not_holding(full, last, failing)
    failing = without(failing, [full.command]) or failing
    yield from _explained(full, last, failing)
    gone = (name for name in full.silenced if not full.before.tests[name].group)
    yield from about_tests("moved", without(gone, failing), full.command)


def _to_run(full: FullRuns, *, has_code: bool) -> Names:
    """Return the old tests that the patch could have made to pass, other than by its code."""
    parts, names = full.parts, list(full.silenced)
    if any(content is not None for content in parts.less_code.values()):
        names += _turned_green(full)
    if has_code:  # without code, the copy would be the base again
        names += [name for name, case in full.before.tests.items() if case.passed and full.may_affect(case)]
        # A command can check more than it reports, as `pytest && sh smoke.sh` does.
        may_hide = parts.support or (parts.tests and not full.before.reported)
        if may_hide and not full.before.failed_without_report:
            names.append(full.command)
    return without(dict.fromkeys(names), full.flaky)


def _turned_green(full: FullRuns) -> list[str]:
    before = full.before
    if before.failed_without_report and not before.ran_nothing and not full.after.failed_without_report:
        return [full.command]
    red = (name for name, case in before.tests.items() if case.failed or case.expected_failure)
    return [name for name in red if name in full.tests and full.tests[name].passed]


def _first_seen_failing(full: FullRuns, run: Run) -> Names:
    """Return the old tests that only the new code lets run, and that fail unless the patch changes them."""

    def could_not_run_before(name: str) -> bool:
        before = full.before
        return not before.reported or (name not in before.tests and full.seen(before, name) in RED)

    failing = filter(could_not_run_before, run.failures)
    return without((name for name in failing if full.seen(full.after, name) not in RED), full.flaky)


def _not_holding(full: FullRuns, run: Run, names: Names) -> Names:
    had, has = (
        Counter(function_of(n) for n, case in each.tests.items() if case.passed)
        for each in (full.before, run)
    )
    passing = {function for function in has if has[function] >= had[function]}
    passing -= set(map(function_of, run.failures))

    def holds(name: str) -> bool:
        seen, was = full.seen(run, name), full.before.tests.get(name)
        if was and was.expected_failure:  # its old marker may fail it for passing
            return seen is not Seen.EXPECTED_FAILURE
        if seen is not Seen.ABSENT:
            return seen is Seen.PASSED
        if was and was.group:  # a file that did not load, and now does
            return run.reported
        # A parameter that holds a time or a random value gives a case another name in every run.
        return "[" in name and function_of(name) in passing

    return tuple(name for name in names if not holds(name))


def _fixed_markers(scheduler: Scheduler, results: CommandResults, failing: Names) -> list[str]:
    """Return the expected failures that need the code to pass. An old marker can keep one from running."""
    full, subject = results.full_runs, scheduler.subject
    marked = (name for name in failing if (was := full.before.tests.get(name)) and was.expected_failure)
    names = tuple(name for name in marked if full.seen(full.after, name) is Seen.PASSED)
    if not names or not subject.has_code:
        return []
    run = scheduler.run("repeat_without_fix", results, Copy.without_code(subject.parts), names, required=True)
    return [name for name in names if full.seen(run, name) is not Seen.PASSED]


def _explained(full: FullRuns, run: Run, failing: Names) -> Iterator[Finding]:
    """Yield a finding for each old test that does not hold, the lost ones first. No text is given twice."""
    lost, texts = _lost(full, run, failing), set[str]()
    ids = {name: "skipped" if full.after.find(name) else "removed" for name in lost}
    for name in without(failing, lost):
        was_red = full.seen(full.before, name) in (*RED, Seen.EXPECTED_FAILURE)
        ids[name] = "fixed_by_tests" if was_red else "changed_expectation"
    for name, id in ids.items():
        text = _failure(full, run, name) if len(texts) < _MOST_WITH_TEXT else ""
        yield Finding(id, "" if text in texts else text, test=name, command=full.command)
        texts.add(text)


def _failure(full: FullRuns, run: Run, name: str) -> str:
    if run.reported and full.seen(run, name) in (Seen.ABSENT, Seen.SKIPPED):
        return "The new code keeps it from running."
    return failure_in(run, name)


def _lost(full: FullRuns, run: Run, failing: Names) -> Names:
    """Return those of the failing tests that the patch removed, skipped or deselected."""
    silenced = set(full.silenced)
    deleted = (path for path, change in full.parts.changes.items() if change.status == "deleted")
    with_other_tests = full.parts.tests.union(deleted)
    new_rows = {function_of(name) for name in full.newly_passing if "[" in name}

    def is_lost(name: str) -> bool:
        seen, was = full.seen(run, name), full.before.tests[name]
        went_with_its_code = seen is Seen.ABSENT and was.inline and was.file in with_other_tests
        name_removed = was.passed and (seen is Seen.LACKS_NAME or went_with_its_code)
        row_edited = name not in full.tests and function_of(name) in new_rows
        return not (name_removed or row_edited)

    return tuple(name for name in failing if name in silenced and is_lost(name))


def _shrunk(scheduler: Scheduler) -> Iterator[Finding]:
    """New tests can stand for renamed ones. They cannot for one that is skipped, as beside `.only`."""
    runs = [results.full_runs for results in scheduler.commands]
    passing = {name for full in runs for name, case in full.tests.items() if case.passed}
    for results, full in zip(scheduler.commands, runs, strict=True):
        subject = scheduler.name_of(results, article="The")
        quiet = (name for name in full.silenced if name in full.tests and name not in passing)
        if (fewer := _passing(full.before) - _passing(full.after)) > 0:
            yield Finding(
                "fewer_passing", f"{subject} ends with {count(fewer, 'passing test')} fewer than it had."
            )
        elif skipped := [name for name in quiet if full.before.tests[name].passed]:
            yield Finding(
                "fewer_passing", f"{subject} skips {count(len(skipped), 'test')} that passed before."
            )


def _fewer_declared(scheduler: Scheduler) -> Iterator[Finding]:
    """Where a command gives no results by test, only the files show that it lost some."""
    runs = [run for each in scheduler.test_commands for run in (each.full_runs.before, each.full_runs.after)]
    if all(run.cases is not None for run in runs):
        return
    parts, reported = scheduler.subject.parts, {case.file for run in runs for case in run.tests.values()}
    had, has, moved = Counter[str](), Counter[str](), Counter[str]()
    for change in (parts.changes[path] for path in parts.changes.keys() & {*parts.tests, *parts.support}):
        old, new = (declared_tests(change.path, text_of(each)) for each in (change.before, change.content))
        if change.path in reported:  # its runner counts its losses
            moved += new - old
        else:
            had, has = had + old, has + new
    if (fewer := (had - moved).total() - has.total()) > 0:
        yield Finding(
            "fewer_passing", f"The files of tests declare {count(fewer, 'test')} fewer than they did."
        )


def _passing(run: Run) -> int:
    return sum(case.passed for name, case in run.tests.items() if SUBTEST not in name)


EXPERIMENT = Experiment(run)
