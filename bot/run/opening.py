"""All that happens before the model is called: checks, the checkout, `setup`, `prepare`."""

from base64 import b64encode
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import ExitStack
from typing import Literal

from bot.agent.model import Model
from bot.agent.working_copy import WorkingCopy
from bot.audit import events
from bot.audit.bundle import check_unmounted
from bot.context.credentials import check_credentials
from bot.context.run_context import Record, RunContext
from bot.context.switch import background
from bot.guard.calls import check_mode
from bot.guard.patch import secrets_in
from bot.job import Job
from bot.words import last_lines
from sandbox.box import Completed, Probe
from sandbox.errors import BadInput
from sandbox.patch import Patch, PatchConflict
from sandbox.spec import SandboxSpec
from sandbox.workspace.notes import about_uncommitted
from sandbox.workspace.workspace import Workspace


def connect(context: RunContext, record: Record, stack: ExitStack) -> Future[Model]:
    """The SDK takes two seconds to import, so that runs beside the sandbox's start."""
    check_mode(context.settings.permission_mode, context.terminal is not None)
    check_credentials(context.settings, context.environ)
    model = background(lambda: Model(context.settings, context.environ, record))
    stack.callback(model.add_done_callback, _disconnect)
    return model


def _disconnect(model: Future[Model]) -> None:
    if not model.exception():
        model.result().close()


def new_workspace(job: Job, context: RunContext, record: Record) -> Workspace:
    def on_probe(purpose: str, probe: Probe) -> None:
        record(events.SandboxProbed(purpose=purpose, facts=probe.facts, weaknesses=list(probe.weaknesses)))

    def screen(spec: SandboxSpec) -> None:
        check_unmounted(context.out, spec)
        context.secrets.screen(spec)

    return Workspace(job.source, context.settings.config, context.environ, on_probe=on_probe, screen=screen)


def open_workspace(workspace: Workspace, job: Job, context: RunContext) -> Patch | None:
    """Returns the edits of `prepare`. It has the network, so it runs on the base and never on a patch."""
    wait, settings = context.switch.wait, context.settings
    wait(workspace.open)
    wait(lambda: context.secrets.excuse(workspace.base_contains))
    found = wait(workspace.describe)
    context.log.append(
        events.WorkspaceOpened(
            mode=job.mode,
            base_commit=workspace.base_commit,
            base_tree=workspace.base_tree,
            workspace=workspace.path,
            backend=settings.sandbox,
            image=found.image,
            tools=dict(found.tools),
            lock_files=dict(found.lock_files),
            mounted=list(workspace.host_view.mounted),
            held_back={held.path: held.reason for held in workspace.host_view.held_back},
        )
    )
    prepared = None
    if setup := settings.setup:
        _accept("setup", setup, wait(lambda: workspace.setup(setup, context.switch.seconds_left)), context)
        if job.mode == "prove" and workspace.installed_tree != workspace.base_tree and not job.source.setup:
            context.note("`setup` ran on a branch that has moved on since the change started.")
    if (prepare := settings.prepare) and job.mode != "reproduce" and not _read_only(job, context):
        done, prepared = wait(lambda: workspace.prepare(prepare, context.switch.seconds_left))
        _accept("prepare", prepare, done, context)
        if job.mode == "prove":
            workspace.share_prepared()
    left_out = () if job.mode == "prove" else about_uncommitted(workspace.left_out.uncommitted)
    for note in (*left_out, *workspace.notes):
        context.note(note)
    return prepared


def working_copy(
    workspace: Workspace, job: Job, context: RunContext, prepared: Patch | None, files: Mapping[str, bytes]
) -> WorkingCopy:
    """It starts from the earlier run's patch, which holds the edits of its own `prepare` already."""
    diff = job.earlier.diff if job.earlier else b""
    try:
        start = prepared if prepared and not diff else context.switch.wait(lambda: workspace.patch_from(diff))
    except PatchConflict as conflict:
        raise BadInput(
            f"The earlier patch no longer applies to {workspace.base_commit[:12]}: {conflict}",
            "Start again with a new `fix`, or apply the earlier run's changes.patch by hand.",
        ) from None
    if start:
        # Redaction cannot see into base64 that was compressed first, as git's binary hunks are.
        leaks = any(secrets_in(change, context.secrets) for change in start.changes)
        carried = "" if leaks else b64encode(start.diff).decode()
        context.log.append(
            events.PatchCarried(
                tree=start.tree,
                diff_base64=carried,
                approved=job.approved,
                commit=job.earlier.commit if job.earlier else None,
                uninstalled=list(job.uninstalled or ()),
                accepts_changed_tests=job.accepts_changed_tests,
                reproduced_by=job.earlier.reproduced_by if job.earlier else "",
                reproduction_base64=b64encode(job.earlier.reproduction_diff if job.earlier else b"").decode(),
            )
        )
    return WorkingCopy(workspace, context, start, files, _read_only(job, context))


def _read_only(job: Job, context: RunContext) -> bool:
    return job.mode == "plan" or (job.mode == "fix" and context.settings.permission_mode == "read-only")


def _accept(setting: Literal["setup", "prepare"], script: str, done: Completed, context: RunContext) -> None:
    context.log.append(
        events.CommandRan(
            setting=setting, command=script, status=done.status, output=done.output, seconds=done.seconds
        )
    )
    context.switch.check()
    if done.status != 0:
        ending = "timed out" if done.timed_out else f"exited with status {done.status}"
        last = last_lines(done.output)
        raise BadInput(
            f"`{setting}` {ending}. Its last lines:\n{last}",
            f"Correct `{setting}`. It runs as an ordinary user, and can write to the checkout and its home.",
        )
