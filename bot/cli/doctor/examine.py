"""Takes the steps of a run up to the model's first call, then tests the tests. Each step yields findings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.audit import events
from bot.cli.doctor import extent, limits, machine, results, sight
from bot.cli.doctor.findings import Edit, Finding, of_problem, setting
from bot.cli.doctor.live import check_live
from bot.cli.doctor.trial import Trial, try_command
from bot.context.run_context import RunContext
from bot.faults import as_problem
from bot.job import Job
from bot.outcome import RunEnded
from bot.proof.missing import check_started
from bot.run.opening import new_workspace, open_workspace
from sandbox.box import DiskFull
from sandbox.errors import BadInput
from sandbox.workspace.workspace import Workspace


def examine(
    job: Job, context: RunContext, seen: Sequence[events.Event], *, live: bool = False
) -> Iterator[Finding]:
    """`seen` grows with the log. Whatever ends the examination early is its last finding."""
    if live:
        yield from check_live(context)
    else:
        yield machine.model(context)
    with context.recorder() as record, new_workspace(job, context, record) as workspace:
        try:
            open_workspace(workspace, job, context)
            yield from machine.opening(list(seen))
            yield from _sandbox(workspace, context)
            yield from _tests(workspace, context)
        except DiskFull as full:
            yield limits.disk_full(str(full), workspace.limits)
        except RunEnded as ended:
            yield limits.ended(ended, context.settings)
        except Exception as error:
            yield of_problem(as_problem(error))


def _sandbox(workspace: Workspace, context: RunContext) -> Iterator[Finding]:
    wait = context.switch.wait
    checkout = wait(workspace.copy)
    yield from machine.files(workspace, checkout.carried)
    yield limits.stated(workspace.limits, workspace.temp_folder, context.settings)
    with wait(lambda: workspace.start(checkout, "doctor")) as sandbox:
        facts = sandbox.probe.facts
    wait(checkout.remove)
    yield from machine.sandbox(facts, context.settings)
    yield from machine.storage(context)


def _tests(workspace: Workspace, context: RunContext) -> Iterator[Finding]:
    settings = context.settings
    if not settings.commands:
        text = "There is no test command, so every patch would be `untested`."
        edit = setting(test_command="COMMAND THAT RUNS THE TESTS")
        yield Finding("no-command", "note", text, "Run `glovebox init`, or set `test-command`.", edit)
        return
    trials: list[Trial] = []
    usable = True
    for command in settings.commands:
        trials.append(trial := try_command(workspace, context, command))
        findings = list(results.about(trial, settings, workspace.limits, machine.stayed_out(workspace)))
        try:
            check_started(command, trial.run)
        except BadInput as problem:
            findings = [replace(findings[0], fix="", edit=Edit()), of_problem(problem, "cannot-start")]
        usable = usable and (trial.is_check or all(finding.mark != "FAIL" for finding in findings))
        yield from findings
    yield from results.left_behind(trials)
    if usable:
        yield from context.switch.wait(
            lambda: [*extent.unrun_files(workspace.base_files, workspace.base_contents, trials)]
        )
        yield from sight.check(workspace, context, trials)
        yield from sight.extensions(workspace, context, trials)
        yield from limits.proof_time(trials, settings)
