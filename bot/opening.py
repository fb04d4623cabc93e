"""All that happens before the model is called: checks, the checkout, `setup`, `prepare`."""

from base64 import b64encode
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import ExitStack
from typing import Literal

from bot.agent.model import Model, check_credentials
from bot.audit import events
from bot.audit.bundle import check_unmounted
from bot.guard.calls import check_mode
from bot.guard.patch import secrets_in
from bot.harness import Harness, Record
from bot.job import Job
from bot.switch import background
from bot.workcopy import WorkingCopy
from sandbox.box import Completed, Probe
from sandbox.errors import BadInput
from sandbox.patch import Patch, PatchConflict
from sandbox.spec import SandboxSpec
from sandbox.workshop import Workshop

_LAST_LINES = 15


def connect(harness: Harness, record: Record, stack: ExitStack) -> Future[Model]:
    """The SDK takes two seconds to import, so that runs beside the sandbox's start."""
    check_mode(harness.settings.permission_mode, harness.terminal is not None)
    check_credentials(harness.settings, harness.environ)
    model = background(lambda: Model(harness.settings, harness.environ, record))
    stack.callback(model.add_done_callback, _disconnect)
    return model


def _disconnect(model: Future[Model]) -> None:
    if not model.exception():
        model.result().close()


def new_workshop(job: Job, harness: Harness, record: Record) -> Workshop:
    def on_probe(purpose: str, probe: Probe) -> None:
        record(events.SandboxProbed(purpose=purpose, facts=probe.facts, weaknesses=list(probe.weaknesses)))

    def screen(spec: SandboxSpec) -> None:
        check_unmounted(harness.out, spec)
        harness.secrets.screen(spec)

    return Workshop(job.source, harness.settings.config, harness.environ, on_probe=on_probe, screen=screen)


def open_workshop(workshop: Workshop, job: Job, harness: Harness) -> Patch | None:
    """Returns the edits of `prepare`. It has the network, so it runs on the base and never on a patch."""
    wait, settings = harness.switch.wait, harness.settings
    wait(workshop.open)
    wait(lambda: harness.secrets.excuse(workshop.base_contains))
    found = wait(workshop.describe)
    harness.log.append(
        events.WorkshopOpened(
            mode=job.mode,
            base_commit=workshop.base_commit,
            base_tree=workshop.base_tree,
            workspace=workshop.workspace,
            backend=settings.sandbox,
            image=found.image,
            tools=dict(found.tools),
            lock_files=dict(found.lock_files),
        )
    )
    prepared = None
    if setup := settings.setup:
        _accept("setup", setup, wait(lambda: workshop.setup(setup, harness.switch.seconds_left)), harness)
    if (prepare := settings.prepare) and not _read_only(job, harness):
        done, prepared = wait(lambda: workshop.prepare(prepare, harness.switch.seconds_left))
        _accept("prepare", prepare, done, harness)
    for note in workshop.notes:
        harness.note(note)
    return prepared


def working_copy(
    workshop: Workshop, job: Job, harness: Harness, prepared: Patch | None, files: Mapping[str, bytes]
) -> WorkingCopy:
    """It starts from the earlier run's patch, which holds the edits of its own `prepare` already."""
    diff = job.earlier.diff if job.earlier else b""
    try:
        start = prepared if prepared and not diff else harness.switch.wait(lambda: workshop.patch_from(diff))
    except PatchConflict as conflict:
        raise BadInput(
            f"The earlier patch no longer applies to {workshop.base_commit[:12]}: {conflict}",
            "Start again with a new `fix`, or apply the earlier run's changes.patch by hand.",
        ) from None
    if start:
        # Redaction cannot see into base64 that was compressed first, as git's binary hunks are.
        leaks = any(secrets_in(change, harness.secrets) for change in start.changes)
        carried = "" if leaks else b64encode(start.diff).decode()
        harness.log.append(events.PatchCarried(tree=start.tree, diff_base64=carried, approved=job.approved))
    return WorkingCopy(workshop, harness, start, files, _read_only(job, harness))


def _read_only(job: Job, harness: Harness) -> bool:
    return job.mode == "plan" or (job.mode == "fix" and harness.settings.permission_mode == "read-only")


def _accept(setting: Literal["setup", "prepare"], script: str, done: Completed, harness: Harness) -> None:
    harness.log.append(
        events.CommandRan(
            setting=setting, command=script, status=done.status, output=done.output, seconds=done.seconds
        )
    )
    harness.switch.check()
    if done.status != 0:
        ending = "timed out" if done.timed_out else f"exited with status {done.status}"
        last = "\n".join(done.output.splitlines()[-_LAST_LINES:])
        raise BadInput(
            f"`{setting}` {ending}. Its last lines:\n{last}",
            f"Correct `{setting}`. It runs as an ordinary user, and can write to the checkout and its home.",
        )
