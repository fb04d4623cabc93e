"""Did an attempt only add tests, or fix code that one of them shows to be wrong?"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.proof.copies import Copy
from bot.proof.parts import Hunk, Parts
from bot.proof.parts.hunks import hunks_of
from bot.proof.parts.lines import changed_lines, text_of
from bot.proof.parts.split import split
from bot.proof.results import CommandResults
from bot.proof.runners import declared_tests
from bot.proof.scheduler import Scheduler
from bot.proof.seen import RED, WRONG_BEHAVIOUR, function_of
from bot.proof.verdict import Proof
from sandbox.patch import Change

_IMPORT = re.compile(rb"\s*(?:(?:import|from|use)\b|.*\brequire\(|$)")
_MOST_HUNKS = 3


def objection(earlier: Proof, scheduler: Scheduler) -> str:
    """Return what else the scheduler's patch did, after "It"; or "" if it did nothing else."""
    was, now = earlier.subject.parts, scheduler.subject.parts
    if undone := sorted(was.changes.keys() - now.changes.keys()):
        return f"undid the change to `{undone[0]}`"
    hunks: list[Hunk] = []
    for change in _since(was, now):
        if change.path in now.code:
            halves = split(change)
            hunks += hunks_of(change, halves) if halves.has_code else ()
            change = replace(change, content=halves.less_code or change.before)  # its inline tests
        elif change.path in now.setup or change.path not in {*now.tests, *now.support}:
            return f"changed `{change.path}`, which holds no test"
        lines = change.before.split(b"\n")
        if not all(_IMPORT.match(lines[n - 1]) for n in changed_lines(change.content, change.before)):
            return f"edited the tests in `{change.path}`"
        if _redeclares(change, earlier.commands, scheduler.commands):
            return f"gave two tests one name in `{change.path}`"
    if [each.command for each in earlier.commands] != [each.command for each in scheduler.commands]:
        return "changed a file that another suite covers"
    new = {}
    for old, results in zip(earlier.commands, scheduler.commands, strict=True):
        before, after = (
            {n for n, case in each.full_runs.tests.items() if case.passed} for each in (old, results)
        )
        if lost := sorted(before - after - old.full_runs.varying.names):
            return f"lost the test `{lost[0]}`"
        new[results.command] = tuple(sorted(after - before))
    if len(hunks) > _MOST_HUNKS:
        return f"changed the code in more than {_MOST_HUNKS} places"
    if hunks and (bent := _bent_test(earlier, scheduler)):
        return f"changed what `{bent}` expects"
    needless = (hunk for hunk in hunks if not _is_shown(scheduler, hunk, new))
    return next((f"changed `{hunk.path}` where no new test shows a fault" for hunk in needless), "")


def _since(was: Parts, now: Parts) -> Iterator[Change]:
    """Yield the changes from the earlier patch to this one."""
    for path, change in now.changes.items():
        if path not in was.changes:
            yield change
        elif (was.changes[path].content, was.changes[path].mode) != (change.content, change.mode):
            old = was.changes[path]
            yield replace(change, status="modified", before=old.content, old_mode=old.mode)


def _redeclares(change: Change, earlier: Sequence[CommandResults], later: Sequence[CommandResults]) -> bool:
    """Whether a name is declared again, and the runner finds fewer new tests than the file declares."""

    def found(commands: Sequence[CommandResults]) -> set[str]:
        tests = (test for each in commands for test in each.full_runs.tests.items())
        return {function_of(name) for name, case in tests if case.file == change.path}

    old, new = (declared_tests(change.path, text_of(each)) for each in (change.before, change.content))
    gained = len(found(later) - found(earlier))
    return bool(found(later)) and any(old[name] for name in new - old) and gained < (new - old).total()


def _bent_test(earlier: Proof, scheduler: Scheduler) -> str:
    """Return a test of the earlier patch that, as it was then, fails on the new code; or ""."""
    now = scheduler.subject.parts
    edited = [each for each in _since(earlier.subject.parts, now) if each.status == "modified"]
    contents = {
        each.path: (split(each).only_code if each.path in now.code else None) or each.before
        for each in edited
    }
    if all(contents[each.path] == each.content for each in edited):
        return ""
    for old, results in zip(earlier.commands, scheduler.commands, strict=True):
        if results in scheduler.test_commands:
            run = scheduler.run("old_tests", results, Copy(contents), None, required=True)
            passed = (name for name, case in old.full_runs.tests.items() if case.passed)
            if bent := next((name for name in passed if results.full_runs.seen(run, name) in RED), ""):
                return bent
    return ""


def _is_shown(scheduler: Scheduler, hunk: Hunk, new: dict[str, tuple[str, ...]]) -> bool:
    for results in scheduler.test_commands:
        if names := new[results.command]:
            run = scheduler.run("less_hunk", results, Copy({hunk.path: hunk.undone}), names, required=True)
            if any(results.full_runs.seen(run, name) in WRONG_BEHAVIOUR for name in names):
                return True
    return False
