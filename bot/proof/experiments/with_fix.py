"""Does anything newly fail? Compares the full runs, before the patch and with it."""

from collections import Counter
from collections.abc import Iterator

from bot.proof.findings import LIMIT, Finding, about_tests, without
from bot.proof.full_runs import FullRuns
from bot.proof.runners.compiled import TYPESCRIPT
from bot.proof.runs import Case, Run
from bot.proof.scheduler import Experiment, Scheduler
from bot.proof.seen import Seen, function_of
from sandbox.workspace.stale.tested_copy import left_behind

_OLD_COMPLAINT = "fails on the base too, and prints nothing new. It may not have checked the change."


def run(scheduler: Scheduler) -> Iterator[Finding]:
    runs = (each.full_runs.after for each in scheduler.commands)
    passing = {name for run in runs for name, case in run.tests.items() if case.passed}
    for results in scheduler.commands:
        full, command = results.full_runs, results.command
        yield from about_tests("broken", full.broken, command)
        yield from about_tests("flaky", full.flaky, command)
        yield from about_tests("unsure", _shuffled(full), command)
        yield from about_tests("not_run", without(_new_but_skipped(full), passing), command)
        yield from _left_behind(full)
        if full.failure:
            yield Finding("command_fails", f"With the patch, {scheduler.name_of(results)} {full.failure}.")
        if scheduler.subject.given and full.complains_as_before:
            yield Finding("old_complaint", f"`{command}` {_OLD_COMPLAINT}")
        elif passing and _has_no_tests(full.before) and _has_no_tests(full.after):
            yield Finding(LIMIT, f"`{command}` runs no test, with the patch or without it.")
        elif full.doubt:
            text = f"With the patch, {scheduler.name_of(results)} {full.doubt}."
            yield Finding("incomplete_run", text, command=command)
        if not full.is_check and all(
            run.cases is None and not run.crash for run in (full.before, full.after)
        ):
            yield Finding(LIMIT, _no_results(scheduler.name_of(results, article="The"), full))
    parts = scheduler.subject.parts
    yield from about_tests("setup", parts.setup, "")
    for path in parts.uncollected:
        yield Finding(
            "uncollected", f"`{path}` declares tests, and the test command runs none of them.", path
        )


def _left_behind(full: FullRuns) -> Iterator[Finding]:
    """A compiler removes no output, so the tests of a deleted source still run."""
    deleted = {path for path, change in full.parts.changes.items() if change.status == "deleted"}
    was = {name: case.file or "" for name, case in full.before.tests.items() if case.file in deleted}
    outputs = {source: full.tests[name].file for name, source in was.items() if name in full.tests}
    for source, output in outputs.items():
        if output and source.endswith(TYPESCRIPT) and not full.parts.read(output):
            yield Finding("stale_code", left_behind(source, output))


def _no_results(name: str, full: FullRuns) -> str:
    if full.command not in full.parts.mixed:
        return f"{name} gives no results by test, so it counts as one test."
    return (
        f"{name} gives no results by test, and `{full.parts.mixed[full.command]}` in it may be a "
        "linter, so its failure shows no fix. Give a linter a line of its own, or set `test-report`."
    )


def _has_no_tests(run: Run) -> bool:
    """As in a crate with only examples in its docs. A suite that is skipped or not found may have some."""
    return run.green and run.ran_nothing and all(case.inline for case in run.tests.values())


def _shuffled(full: FullRuns) -> Iterator[str]:
    """Yield the tests that share a name, and that failed in both runs with the patch, at other positions."""
    runs = (full.with_fix, full.again) if full.again else ()
    failing = [{name.partition(" [#")[0] for name in run.failures} for run in runs]
    for name in dict.fromkeys(name.partition(" [#")[0] for name in full.flaky):
        if f"{name} [#2]" in full.tests and all(name in each for each in failing):
            yield name


def _new_but_skipped(full: FullRuns) -> Iterator[str]:
    """Yield the new tests that are skipped or expected to fail, less those that only have a new name."""
    skipped = {name: case for name, case in full.before.tests.items() if case.state == "skipped"}
    renamed = Counter(_why_skipped(case) for name, case in skipped.items() if name not in full.tests)
    tables = {(function_of(name), case.detail) for name, case in skipped.items() if "[" in name}
    for name, case in full.tests.items():
        if case.state != "skipped" or not _is_new(full, name, case):
            continue
        if renamed[_why_skipped(case)]:
            renamed[_why_skipped(case)] -= 1
        elif case.expected_failure or (function_of(name), case.detail) not in tables:
            yield name


def _is_new(full: FullRuns, name: str, case: Case) -> bool:
    if name in full.before.tests:
        return False
    return full.touched(case) or (full.before.reported and full.seen(full.before, name) is Seen.ABSENT)


def _why_skipped(case: Case) -> tuple[bool, str]:
    return case.expected_failure, case.detail


EXPERIMENT = Experiment(run, after_failure=True)
