"""Which tests need the fix, and how do they fail? Runs the patch's tests on the base's code."""

import re
from collections.abc import Iterable, Iterator

from bot.proof.copies import WHOLE_PATCH, Copy
from bot.proof.findings import Finding, Names, without
from bot.proof.full_runs import FullRuns
from bot.proof.new_options import needs_a_new_option
from bot.proof.results import CommandResults
from bot.proof.runners import linter_in
from bot.proof.runners.names import missing_members
from bot.proof.runs import Run
from bot.proof.scheduler import Experiment, Scheduler
from bot.proof.seen import WRONG_BEHAVIOUR, Seen, failure_in
from bot.tasks.linters import is_linters_item

_LONG_SUITE_SECONDS = 120
_MOST_CRATES = 5
_MISSED_THRESHOLD = re.compile(
    r"(?im)^(?=.*coverage).*(?:less than|not reach|not mee?t|below|threshold|minimum)"
)


def run(scheduler: Scheduler) -> Iterator[Finding]:
    for results in scheduler.test_commands if scheduler.subject.has_code else ():
        full = results.full_runs
        if full.command in full.parts.mixed:  # its failure may be only a linter's
            continue
        _run_until_one_fails(scheduler, results, (_new_tests(full), _changed_tests(full)))
        _run_until_one_fails(scheduler, results, _crate_by_crate(_new_names(results)))
        if names := _new_names(results):
            yield from with_first_failure("weakly_shown", full, names, run_of(results, names[0]))


def seen(results: CommandResults) -> dict[str, Seen]:
    """Return what each test that was run without the fix did there."""
    full = results.full_runs
    return {
        name: _seen(full, each.run, name) for each in results.at("without_fix") for name in each.names or ()
    }


def candidates(results: CommandResults) -> Names:
    """Return the tests that pass with the fix and behaved wrongly without it, the crashes last."""
    return _passing_now(results, WRONG_BEHAVIOUR)


def run_of(results: CommandResults, name: str) -> Run:
    """Return the last run of this test without the fix."""
    return next(each.run for each in reversed(results.at("without_fix")) if name in (each.names or ()))


def with_first_failure(id: str, full: FullRuns, names: Names, run: Run) -> Iterator[Finding]:
    """Yield a finding for each test. The first has its failure in `run` as its text."""
    text = "" if full.seen(run, names[0]) is Seen.ABSENT else failure_in(run, names[0])
    for name in names:
        yield Finding(id, text, test=name, command=full.command)
        text = ""


def _seen(full: FullRuns, run: Run, name: str) -> Seen:
    if (seen := full.seen(run, name)) is not Seen.FAILED:
        return seen
    if name == full.command and _MISSED_THRESHOLD.search(full.own_output(run)):
        return Seen.SKIPPED  # no hook switched the threshold off, and every test may have passed
    if not (case := run.tests.get(name)):
        return seen
    in_a_helper = any(map(full.parts.adds_for_a_helper, missing_members(case.gist)))
    return Seen.LACKS_NAME if in_a_helper or needs_a_new_option(name, case, full.parts) else seen


def _run_until_one_fails(scheduler: Scheduler, results: CommandResults, selections: Iterable[Names]) -> None:
    copy = Copy.without_code(scheduler.subject.parts)
    for names in selections:
        if names and not candidates(results):
            like = _pace(scheduler, results, names)
            scheduler.run("without_fix", results, copy, names, like=like, required=True)


def _pace(scheduler: Scheduler, results: CommandResults, names: Names) -> Run | None:
    """Time a few tests of a long suite with the fix, so that a hang without it is soon cut off."""
    tests = results.full_runs.tests
    if sum(tests[name].seconds for name in without(tests, names)) <= _LONG_SUITE_SECONDS:
        return None
    return scheduler.run("alone_with_fix", results, WHOLE_PATCH, names, required=True)


def _new_tests(full: FullRuns) -> Names:
    """Return the new and formerly failing tests, which are the likeliest to show the fix."""
    return (*full.newly_passing, *(name for name in full.still_failing if not full.tests[name].group))


def _changed_tests(full: FullRuns) -> Names:
    """Return the other passing tests that the patch may have changed."""
    passing = (name for name, case in full.tests.items() if case.passed and full.may_affect(case))
    return without(passing, (*full.newly_passing, *full.flaky))


def _crate_by_crate(names: Names) -> list[Names]:
    """Group Rust tests by crate. Cargo runs none of them if any of the selected crates fails to build."""
    crates: dict[str, list[str]] = {}
    for name in names:
        if (root := name.partition("::")[0]).endswith(".rs"):
            crates.setdefault(root, []).append(name)
    return [tuple(each) for each in crates.values()][:_MOST_CRATES] if len(crates) > 1 else []


def _new_names(results: CommandResults) -> Names:
    """Return the new and changed tests that could not run without the fix."""
    full = results.full_runs
    kinds = [Seen.LACKS_NAME]
    has_started = any(run.reported for run in results.runs("without_fix"))
    if has_started or not linter_in(full.command, full.parts.read):
        kinds.append(Seen.ABSENT)  # otherwise the linter may have kept the tests from starting
    names, new = _passing_now(results, kinds), set(full.newly_passing)
    if found := tuple(name for name in names if name in new):
        return found
    return tuple(name for name in names if name == full.command or full.touched(full.tests[name]))


def _passing_now(results: CommandResults, kinds: Iterable[Seen]) -> Names:
    """Return the tests that pass with the fix, and did one of these things without it."""
    tests, was = results.full_runs.tests, seen(results)
    passing = [name for name in was if tests[name].passed and not is_linters_item(name)]
    return tuple(name for kind in kinds for name in passing if was[name] is kind)


EXPERIMENT = Experiment(run)
