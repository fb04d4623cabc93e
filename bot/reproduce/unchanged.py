"""Did a fix leave alone the test that reproduced its bug? Then the test was written before the fix."""

from collections.abc import Iterator
from functools import partial

from bot.proof.experiments import without_fix
from bot.proof.findings import Finding
from bot.proof.parts import kinds
from bot.proof.parts.lines import bytes_of
from bot.proof.parts.split import with_tests_of
from bot.proof.runs import Case
from bot.proof.scheduler import Experiment, Scheduler
from bot.proof.seen import Seen
from bot.reproduce.exam import Today
from bot.reproduce.only_tests import only_adds
from sandbox.patch import Patch, PatchConflict
from sandbox.workspace.workspace import Workspace


def experiment(workspace: Workspace, diff: bytes, patch: Patch, test: str) -> Experiment:
    """`diff` is the reproduction's, and `patch` is the fix that was made on top of it."""
    try:
        start = workspace.patch_from(diff)
    except PatchConflict:  # the branch has moved, so nothing says that the test is as it was
        return Experiment(lambda _: [Finding("reproduction_changed", test=test)])
    return Experiment(partial(_run, Today(workspace, start), Today(workspace, patch), test))


def _run(before: Today, after: Today, test: str, scheduler: Scheduler) -> Iterator[Finding]:
    for results in scheduler.test_commands:
        if (case := results.full_runs.tests.get(test)) and case.state != "skipped":
            # A new fixture or setting can make the same text check less.
            needs_no_fix = without_fix.seen(results).get(test) is Seen.PASSED
            if not needs_no_fix and _is_as_it_was(before, after, test, case):
                yield Finding("reproduction_kept", test=test, command=results.command)
                return
    yield Finding("reproduction_changed", test=test)


def _is_as_it_was(before: Today, after: Today, test: str, case: Case) -> bool:
    """Other tests may be added beside it."""
    was, now = before.pruned(test, case), after.pruned(test, case)
    if was.test and sorted(was.used) != sorted(now.used):
        return False
    for path in set(before.patch.paths) - set(was.texts if was.test else ()):
        old, new = before.text(path), after.text(path)
        if before.is_source(path):
            new = with_tests_of(path, old, new)  # the fix may change its code
        if old != new and not (kinds.is_code(path) and only_adds(path, bytes_of(old), bytes_of(new))):
            return False
    return True
