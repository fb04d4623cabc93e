"""One command's runs, compared test by test."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from bot.compat.proof.edits import Edits, same_test
from bot.proof.runs import Case, Run, Trial, prefixes, runs_tests

_SUMMARY_LENGTH = 600
_CANNOT_IMPORT = re.compile(
    r"\b(?:ImportError|ModuleNotFoundError|ERR_MODULE_NOT_FOUND)\b|Cannot find module"
    r"|\bmodule '[\w.]+' has no attribute"
)
_NO_TESTS = re.compile(
    r"^Ran 0 tests|^[#ℹ] tests 0$|(?<!\[)\bno tests (?:ran|to run|(?:were )?found)", re.I | re.M
)
# Cargo and Go speak of each package apart, and Mocha of its passes apart from its failures.
_EMPTY_PART = re.compile(r"^running 0 tests|\[no test(?: files|s to run)\]|^ *0 passing", re.M)
_FULL_PART = re.compile(r"^running [1-9]|^ok\s(?!.*\[no tests to run)|\b[1-9]\d* pass(?:ed|ing)", re.M)
_FAILED_FAST = re.compile(r"stopping after \d+ failures|tests? (?:was|were) not run due to")


@dataclass(frozen=True)
class Comparison:
    """What one command shows. Where there are no results by test, the command stands for its tests."""

    run: Run  # with the fix, less its flaky failures
    shown: tuple[str, ...] = ()  # fail without the fix and pass with it
    weakly_shown: tuple[str, ...] = ()  # could not even run without it
    broken: tuple[str, ...] = ()
    already_failing: tuple[str, ...] = ()
    flaky: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    renamed: tuple[str, ...] = ()  # parametrised tests whose cases have other names now
    failure: str = ""  # how the command as a whole newly fails; follows "The command"
    doubt: str = ""  # why it cannot count as a pass; likewise


def deserves_another_run(trial: Trial, edits: Edits) -> bool:
    """Is there a new failure that might be flaky? A timeout is too expensive to wait for twice."""
    found = compare(trial, edits)
    return bool(found.broken or found.failure) and trial.with_fix.status is not None


def compare(trial: Trial, edits: Edits) -> Comparison:
    before = trial.before
    after, flaky = _settle(trial)
    if failure := _failure(before, after):
        return Comparison(after, failure=failure)
    # Where the tests' own files are unchanged, the base is the run without the fix.
    control = trial.without_fix or (before if not edits.changed else None)
    failing = [name for name, case in after.tests.items() if case.failed]
    loads_now = _loads_now(before, after)
    old = {name for name in failing if _failed_before(before, name, after.tests[name], edits, loads_now)}
    removed, renamed = _removed(before, after, edits)
    shown, weakly_shown = _evidence(trial, control, after, edits) if control else ([], [])
    return Comparison(
        run=after,
        shown=tuple(name for name in shown if name not in flaky),
        weakly_shown=tuple(name for name in weakly_shown if name not in flaky),
        broken=tuple(name for name in failing if name not in old),
        already_failing=tuple(name for name in failing if name in old),
        flaky=tuple(flaky),
        removed=removed,
        skipped=_skipped(before, after),
        renamed=renamed,
        doubt=_doubt(trial, after),
    )


def _settle(trial: Trial) -> tuple[Run, dict[str, None]]:
    """The run with the fix, less the failures that did not happen twice; and their names, in order."""
    first, again = trial.with_fix, trial.again
    if again is None or _failure(trial.before, again):
        return first, {}
    if first.failed_without_report:
        return again, {trial.command: None}
    cases, flaky = dict(again.tests), dict[str, None]()
    for name, second in again.tests.items():
        case = first.find(name)
        if case and ((case.failed and second.passed) or (case.passed and second.failed)):
            cases[name] = Case("passed", file=second.file)
            flaky[name] = None
    for name in (name for name in first.failures if name not in flaky):
        if first.tests[name].group and name not in again.tests:
            flaky[name] = None  # a file that loaded the second time
        else:
            cases[name] = first.tests[name]
    still_red = any(case.failed for case in cases.values()) or again.failed_without_report
    return (replace(again, status=again.status if still_red else 0, cases=cases) if flaky else first), flaky


def _ran_nothing(run: Run) -> bool:
    if run.crash or run.failures:
        return False
    if run.cases:
        return run.status == 0 and not any(case.passed for case in run.cases.values())
    if run.status == 0 and _EMPTY_PART.search(run.output) and not _FULL_PART.search(run.output):
        return True
    summary = run.output[-_SUMMARY_LENGTH:]
    return bool(_NO_TESTS.search(summary)) or (run.cases is not None and run.status in (0, 5))


def _failure(before: Run, after: Run) -> str:
    """How the command newly fails in a way that no test accounts for."""
    if not after.failed_without_report or _ran_nothing(after):
        return ""
    as_before = before.failed_without_report and bool(after.crash) <= bool(before.crash)
    if as_before and after.reported >= before.reported:
        return ""
    if after.crash:
        return after.crash
    if after.reported:
        return f"exits with status {after.status}, though no test in its report fails"
    return f"exits with status {after.status}" + (" and writes no test report" if before.reported else "")


def _doubt(trial: Trial, after: Run) -> str:
    if _ran_nothing(after):
        return "runs no test"
    if after.failed_without_report:
        return f"{after.crash or f'exits with status {after.status}'}, and it failed before too"
    if trial.before.reported and not after.reported:
        return "no longer writes a test report"
    if after.failures and not trial.before.tests:
        return "gave no results before the patch, so nothing says whether its failures are new"
    if after.status and (_FAILED_FAST.search(after.output) or _unreached(trial.command, after)):
        return "stops at a test that failed before, so the rest of it did not run"
    return ""


def _unreached(command: str, run: Run) -> bool:
    """Does `&&` put something behind the tests that failed?"""
    parts = command.split("&&")
    first = next((index for index, part in enumerate(parts) if runs_tests(part)), len(parts))
    return len(parts) - first > run.reports


def _loads_now(earlier: Run, after: Run) -> bool:
    """Has a file stopped failing to load, whose tests cannot be told by their names?"""
    return any(case.opaque and name not in after.failures for name, case in earlier.tests.items())


def _failed_before(before: Run, name: str, case: Case, edits: Edits, loads_now: bool) -> bool:
    if name in before.tests:
        return before.tests[name].failed
    holder = before.find(name)
    could_not_run = (
        holder.failed if holder else loads_now or (before.failed_without_report and not before.tests)
    )
    return could_not_run and not _touched(name, case, edits)


def _touched(name: str, case: Case, edits: Edits) -> bool:
    """Did the patch write this test?"""
    if case.group and case.file in edits.changed:
        return True
    return any(same_test(name, written) for written in (*edits.added, *edits.edited))


def _removed(before: Run, after: Run, edits: Edits) -> tuple[tuple[str, ...], tuple[str, ...]]:
    # Once a Node file stops loading, nothing says which of the absent tests are its own.
    if not after.reported or any(after.tests[name].opaque for name in {*after.failures} - {*before.failures}):
        return (), ()
    new = [name for name in after.tests if name not in before.tests]
    holders = {prefix for name in new for prefix in prefixes(name)}
    gone = [
        name
        for name, case in before.tests.items()
        if not after.find(name) and not (case.group and name in holders) and not (case.opaque and new)
    ]
    # A parameter that holds a time or a random value gives a case another name in every run.
    arrived = Counter(_function(name) for name in new if "[" in name and after.tests[name].passed)
    left = Counter(_function(name) for name in gone)
    renamed = {
        _function(name): None
        for name in gone
        if arrived[_function(name)] >= left[_function(name)]
        and (file := before.tests[name].file)
        and file not in edits.changed
    }
    return tuple(name for name in gone if _function(name) not in renamed), tuple(renamed)


def _function(name: str) -> str:
    return name.partition("[")[0]


def _skipped(before: Run, after: Run) -> tuple[str, ...]:
    def newly(name: str) -> bool:
        earlier, now = before.find(name), after.find(name)
        return bool(earlier and now and earlier.state != "skipped" and now.state == "skipped")

    return tuple(name for name in {**before.tests, **after.tests} if newly(name))


def _evidence(trial: Trial, control: Run, after: Run, edits: Edits) -> tuple[list[str], list[str]]:
    if not after.reported:
        turned = [trial.command] * (after.green and not control.green and not _ran_nothing(control))
        return ([], turned) if _CANNOT_IMPORT.search(control.output) else (turned, [])
    # Other test files cannot change a result; fixtures and data can.
    support = bool(edits.changed - {case.file for case in after.tests.values()})
    nothing_ran = control.failed_without_report and not control.tests and not _ran_nothing(control)
    could_not_run = nothing_ran or _loads_now(control, after)
    shown, weakly_shown = [], []
    for name, case in after.tests.items():
        without = control.find(name)
        if not case.passed or not (without.failed if without else could_not_run):
            continue
        passed_before = name in trial.before.tests and trial.before.tests[name].passed
        if without and not without.group and not _CANNOT_IMPORT.search(without.detail):
            if not passed_before or support or case.file in edits.changed:
                shown.append(name)
        elif not passed_before or _touched(name, case, edits):
            weakly_shown.append(name)
    return shown, weakly_shown
