"""Which tests each experiment asks about. Pure functions of the runs so far."""

from collections.abc import Iterable
from posixpath import dirname

from bot.proof.comparison import Comparison
from bot.proof.line import Line
from bot.proof.runs import Case
from bot.proof.seen import function_of
from bot.proof.verdict import Names

MOST_ALONE = 5


def old_tests(whole: Comparison, *, has_code: bool, has_more: bool) -> Names:
    """The old tests that the patch could have made to pass, other than by its code.

    `has_more`: the patch holds something besides code.
    """
    names = [*whole.silenced, *(whole.turned_green if has_more else ())]
    if has_code:  # without code, the copy would be the base again
        passed = ((name, case) for name, case in whole.before.tests.items() if case.passed)
        names += _within_reach(whole, passed)
        # A command can check more than it reports, as `pytest && sh smoke.sh` does.
        may_hide = whole.parts.support or (whole.parts.tests and not whole.before.reported)
        if may_hide and not whole.before.failed_without_report:
            names.append(whole.command)
    flaky = set(whole.flaky)
    return tuple(name for name in dict.fromkeys(names) if name not in flaky)


def new_tests(whole: Comparison) -> Names:
    """The new and formerly failing tests, which are the likeliest to show the fix."""
    return (*whole.newly_passing, *(name for name in whole.still_failing if not whole.tests[name].group))


def changed_tests(whole: Comparison) -> Names:
    """The other passing tests that the patch may have changed."""
    asked = {*whole.newly_passing, *whole.flaky}
    passing = ((name, case) for name, case in whole.tests.items() if case.passed and name not in asked)
    return tuple(_within_reach(whole, passing))


def crate_by_crate(line: Line) -> list[Names]:
    """Rust tests that did not build, by crate. Cargo runs none if any of the selected crates fails to."""
    crates: dict[str, list[str]] = {}
    for name in line.new_names:
        if (root := name.partition("::")[0]).endswith(".rs"):
            crates.setdefault(root, []).append(name)
    return [tuple(names) for names in crates.values()][:MOST_ALONE] if len(crates) > 1 else []


def alone(line: Line) -> Names:
    """The candidates to repeat: one case of each test before a second of any."""
    firsts = {function_of(name): name for name in reversed(line.candidates)}
    varied = [name for name in line.candidates if firsts[function_of(name)] == name]
    return tuple(dict.fromkeys((*varied, *line.candidates)))[:MOST_ALONE]


def for_hunks(line: Line) -> Names:
    """The new tests, those of the changed files, and any other that showed the fix."""
    whole, flaky = line.whole, set(line.whole.flaky)
    touched = (name for name, case in whole.tests.items() if case.passed and whole.touched(case))
    names = dict.fromkeys((*line.shown, *whole.newly_passing, *touched))
    return tuple(name for name in names if name not in flaky)


def _within_reach(whole: Comparison, tests: Iterable[tuple[str, Case]]) -> Iterable[str]:
    """The tests whose result the patch's tests and data could change."""
    # The test files of a Go package share their helpers.
    packages = {dirname(path) for path in whole.parts.tests if path.endswith(".go")}
    for name, case in tests:
        if whole.parts.support or whole.touched(case) or (case.file and dirname(case.file) in packages):
            yield name
