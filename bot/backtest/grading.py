"""Grades a patch with the real commit's tests, which the model never saw."""

import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from bot.backtest.site import Site
from bot.backtest.task import HiddenTest, Task
from bot.context.run_context import find_secrets
from bot.job import Job
from bot.proof.parts import divide_in
from bot.proof.parts.lines import bytes_of, text_of
from bot.proof.parts.split import with_tests_of
from bot.proof.runners import is_check, run_fresh
from bot.proof.runs import Case, Run
from bot.proof.seen import Seen, seen_in
from bot.run import opening
from bot.settings import Settings
from sandbox.patch import Patch
from sandbox.workspace.workspace import Workspace


def failing_tests(site: Site, task: Task, diff: bytes) -> list[str]:
    """The hidden tests that fail on the patch's code. A failure gets a second run, in case it is flaky."""
    job = Job(site.source(task.base), "", mode="prove")
    scrub = find_secrets(site.settings, site.environ).scrub
    with (
        tempfile.TemporaryDirectory(prefix="glovebox-") as out,
        site.context(job, Path(out), site.settings) as context,
        context.recorder() as record,
        opening.new_workspace(job, context, record) as workspace,
    ):
        wait = context.switch.wait
        opening.open_workspace(workspace, job, context)
        patch = wait(lambda: _with_hidden_tests(workspace, task, diff, site.settings))
        failing = list(task.tests)
        for _ in range(2):
            if failing:
                runs = wait(lambda: _runs(workspace, patch, site.settings))
                runs |= {scrub(command): run for command, run in runs.items()}  # as a task names them
                failing = _not_passing(failing, runs)
    return [test.name for test in sorted(failing, key=lambda test: not test.shows_fix)]


def _with_hidden_tests(workspace: Workspace, task: Task, diff: bytes, settings: Settings) -> Patch:
    """The model's code with the real tests and data. Its own tests and data are dropped."""
    runs = {command: [_as_run(task.tests)] for command in settings.commands}
    own = workspace.patch_from(diff)
    code = workspace.rewrite(own, divide_in(workspace, own, runs, settings.test_paths).only_code)
    if task.tests_diff is None:
        real = workspace.patch_from(task.diff)
        parts = divide_in(workspace, real, runs, settings.test_paths)
        tests, mixed = workspace.rewrite(real, parts.less_code), {*parts.code, *parts.tests}
    else:
        tests, mixed = workspace.patch_from(task.tests_diff), set()
    changes = {change.path: change for change in (*tests.changes, *code.changes)}
    contents = {}
    for change in tests.changes:
        theirs = changes[change.path]
        if theirs is not change and change.path in mixed:  # the tests are inside a source file
            merged = with_tests_of(change.path, text_of(theirs.content), text_of(change.content))
            contents[change.path] = bytes_of(merged)
        elif task.tests_diff is not None:
            changes[change.path] = change
    both = workspace.subset(replace(own, changes=tuple(changes.values())), changes)
    return workspace.rewrite(both, contents)


def _as_run(tests: Sequence[HiddenTest]) -> Run:
    """What the runner reported for the real commit, which says where the tests are."""
    return Run(0, {test.name: Case("passed", file=test.file, inline=test.inline) for test in tests})


def _runs(workspace: Workspace, patch: Patch, settings: Settings) -> dict[str, Run]:
    runs = {}
    for command in (command for command in settings.commands if not is_check(command)):
        checkout = workspace.copy(patch)
        try:
            runs[command] = run_fresh(
                workspace,
                checkout,
                command,
                purpose="hidden tests",
                timeout=settings.test_timeout,
                report_globs=settings.test_report,
            )
        finally:
            checkout.remove()
    return runs


def _not_passing(tests: Sequence[HiddenTest], runs: Mapping[str, Run]) -> list[HiddenTest]:
    endings = defaultdict(list)  # a tasks file may name a test without its folder
    for run in runs.values():
        for name, case in run.tests.items():
            for key in {name, name.rpartition("/")[2]}:
                endings[key].append(case.passed)

    def passes(test: HiddenTest) -> bool:
        if test.command is None:
            return bool(endings[test.name]) and all(endings[test.name])
        run = runs[test.command]
        return seen_in(run, test.name, test.command) is Seen.PASSED and not run.crash

    return [test for test in tests if not passes(test)]
