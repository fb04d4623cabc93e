"""Findings about the model's credentials, the repository, and what the sandbox gets from this machine."""

from collections.abc import Iterator, Mapping, Sequence

from bot.audit import events
from bot.cli.doctor.findings import Edit, Finding, examples_for, in_workflow, setting
from bot.context.credentials import check_credentials
from bot.context.run_context import RunContext
from bot.proof.caches import is_cache
from bot.settings import Settings
from sandbox.errors import Problem
from sandbox.workspace.notes import listed
from sandbox.workspace.workspace import Workspace

_MOST_LISTED = 12
_SYSTEM = ("/etc/", "/bin", "/sbin", "/lib")
_KEY = {"with": {"anthropic-api-key": "${{ secrets.ANTHROPIC_API_KEY }}"}}
_TMPDIR = {"env": {"TMPDIR": "${{ runner.temp }}"}}
_CHECKOUT = "actions/checkout@v7"
# What a note of the workspace says, its fix, and what goes in the workflow.
_NOTES: tuple[tuple[str, str, object], ...] = (
    ("Submodules", "Check them out.", [{"uses": _CHECKOUT, "with": {"submodules": "recursive"}}]),
    ("Git LFS", "Fetch them.", [{"uses": _CHECKOUT, "with": {"lfs": True}}]),
    ("TMPDIR", "Set TMPDIR on Glovebox's step.", _TMPDIR),
)


def model(context: RunContext) -> Finding:
    provider = context.settings.provider
    try:
        check_credentials(context.settings, context.environ)
    except Problem as problem:
        edit = in_workflow(_KEY) if provider == "anthropic" else Edit()
        return Finding("model", "note", f"Model: {problem.what}", problem.fix, edit)
    return Finding("model", "ok", f"Model: credentials for {provider} are set. They were not tried.")


def opening(seen: Sequence[events.Event]) -> Iterator[Finding]:
    for event in seen:
        match event:
            case events.WorkspaceOpened():
                text = f"Repository: {event.workspace} at {event.base_commit[:12]}."
                yield Finding(
                    "repository", "ok", text, data={"path": event.workspace, "commit": event.base_commit}
                )
                if tools := ", ".join(f"{name} {version}" for name, version in event.tools.items()):
                    yield Finding("tools", "ok", f"Tools: {tools}.", data=event.tools)
            case events.CommandRan():
                text = f"`{event.setting}` ran in {event.seconds:.1f} s."
                yield Finding(event.setting, "ok", text, data={"seconds": round(event.seconds, 1)})
            case events.Noted():
                yield _note(event.text)


def _note(text: str) -> Finding:
    if "was put on PYTHONPATH" in text or "is imported from the copy" in text:  # nothing is left to do
        return Finding("checkout", "ok", text)
    for words, fix, edit in _NOTES:
        if words in text:
            return Finding("checkout", "note", text, fix, in_workflow(edit))
    return Finding("checkout", "note", text, edit=examples_for(text))


def stayed_out(workspace: Workspace) -> list[str]:
    """Return the ignored files that the copy lacks, other than caches."""
    return [path for path in workspace.left_out.ignored if not is_cache(f"{path}/_") and not is_cache(path)]


def files(workspace: Workspace, carried: Sequence[str]) -> Iterator[Finding]:
    text = f"Ignored files that come along: {listed(carried, _MOST_LISTED) or 'none'}."
    yield Finding("ignored-in", "ok", text, data={"paths": carried})
    if ignored := stayed_out(workspace):
        text = f"Ignored files that stay out, unless `mounts` names them: {listed(ignored, _MOST_LISTED)}."
        yield Finding("ignored-out", "ok", text, data={"paths": ignored})
    mounted, held_back = workspace.host_view.mounted, workspace.host_view.held_back
    own_first = sorted(mounted, key=lambda path: path.startswith(_SYSTEM))
    text = f"Mounted from this machine: {listed(own_first, _MOST_LISTED) or 'nothing'}."
    yield Finding("mounted", "ok", text, data={"paths": mounted})
    if held_back:
        named = listed([f"{held.path} ({held.reason})" for held in held_back], _MOST_LISTED)
        text = f"Held back, unless `mounts` names them: {named}."
        yield Finding("held-back", "ok", text, data={"paths": {held.path: held.reason for held in held_back}})


def sandbox(facts: Mapping[str, object], settings: Settings) -> Iterator[Finding]:
    network = "no network" if settings.network == "none" else f"only the internal network {settings.network}"
    place = f" on {settings.image}" if settings.image else ""
    text = f"Sandbox: {settings.sandbox}{place}, as user {facts['uid']}, with no capabilities and {network}."
    yield Finding("sandbox", "ok", text, data={"backend": settings.sandbox, "uid": facts["uid"]})
    if facts["overlays_copied"]:
        text = "This machine refuses overlay mounts, so each sandbox copies the dependencies."
        fix = "If the temp folder is itself on an overlay, as in a container, set TMPDIR to an ordinary disk."
        yield Finding("no-overlays", "note", text, fix, in_workflow(_TMPDIR))


def storage(context: RunContext) -> Iterator[Finding]:
    settings = context.settings
    if settings.sandbox != "docker":
        return
    from sandbox.backends import engine  # the Docker SDK is slow to import

    if engine.traits(context.environ).fuse:
        text = "The engine runs on fuse-overlayfs, which slows a suite that starts many processes."
        if settings.image or settings.services or settings.network != "none":
            yield Finding("slow-storage", "note", text, "Give the engine the overlay2 driver.")
        else:
            fix = "Give the engine the overlay2 driver, or use bubblewrap."
            yield Finding("slow-storage", "note", text, fix, setting(sandbox="bubblewrap"))
