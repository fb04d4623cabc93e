"""Reads an earlier run's patch and notes from its artifact, after verifying the artifact."""

import hashlib
import re
from base64 import b64decode
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from bot.audit import events
from bot.audit.bundle import open_unsealed, open_verified
from bot.forge.client.api import GitHub, Json
from bot.forge.client.comments import Comments
from bot.forge.client.markers import Marker
from bot.forge.intake.target import default_branch
from bot.forge.intake.triggers import UNATTENDED, Request
from bot.job import PreviousRun
from bot.outcome import Outcome
from bot.reproduce.jobs import start_of_fix
from sandbox.errors import BadInput

_HASH = re.compile(r"\b[0-9a-f]{12,64}\b")
# On any other event, the workflow file may be a pull request's own.
_EVENTS = ("issue_comment", "issues", *UNATTENDED)
_FINISHED = {"plan": Outcome.NO_CHANGE, "reproduce": Outcome.REPRODUCED}


@dataclass(frozen=True)
class Resumed:
    earlier: PreviousRun
    task: str  # the maintainer's words then
    comment: Json  # the one that led to the artifact
    unfinished: str | None  # `plan` or `reproduce`, if it was one and gave nothing for a fix to start from
    runs: tuple[events.EarlierRun, ...] = ()  # that run, after those whose patch it carried


def resume(
    github: GitHub, comments: Comments, request: Request, thread: Sequence[Json], workflows: Sequence[str]
) -> Resumed:
    context = github.context
    marked = [each for each in reversed(comments.statuses(thread)) if each[0].run != context.run_id]
    if request.command == "approve":
        return read_run(github, request, *held_by(marked, request, context.prefix), workflows)
    return read_run(github, request, *_last(marked, context.prefix), workflows)


def read_run(
    github: GitHub, request: Request, marker: Marker, comment: Json, workflows: Sequence[str]
) -> Resumed:
    """Download and verify the bundle that a report on this thread names."""
    context, approving = github.context, request.command == "approve"
    again = f"Start again with `{context.prefix} fix`."
    if not marker.artifact:
        raise BadInput("The earlier run's bundle was not uploaded.", again)
    _check_origin(github, marker.artifact, workflows, again)
    archive = context.folder / "earlier.zip"
    archive.write_bytes(github.bundle(marker.artifact))
    opened = open_unsealed(archive, marker.unsealed) if marker.unsealed else open_verified(archive)
    with opened as bundle:
        last = {type(event): event for event in bundle.events()}
        result, diff = bundle.result, bundle.diff
        reproduced = start_of_fix(bundle) if result.get("outcome") == Outcome.REPRODUCED else None
        head, overview = bundle.verified.head, bundle.verified.run
    started, notebook, verdict = (
        last.get(kind) for kind in (events.RunStarted, events.NotebookChanged, events.VerdictReached)
    )
    if not (
        isinstance(started, events.RunStarted)
        and (started.trigger.repository, started.trigger.number) == (context.repository, request.number)
        and (marker.unsealed or head == marker.head)
        and (not approving or hashlib.sha256(diff).hexdigest() == marker.held)
    ):
        raise BadInput("The artifact is not the bundle that the earlier run on this thread sealed.", again)
    summary = question = ""
    loses_tests = False
    if isinstance(verdict, events.VerdictReached):
        summary, question = verdict.summary, verdict.question
        lists = verdict.evidence.tests if verdict.evidence else []
        loses_tests = any(each.kind == "peoples_lost" for each in lists)
    notes = _notes(notebook) if isinstance(notebook, events.NotebookChanged) else ""
    compared = last.get(events.PullRequestCompared)
    merged = isinstance(compared, events.PullRequestCompared) and bool(compared.merged)
    unpublished = b"" if events.Published in last or result.get("commit") else diff
    earlier = reproduced or PreviousRun(
        unpublished, summary, notes, question, approved=approving, loses_tests=loses_tests, merged=merged
    )
    carried = last.get(events.PatchCarried)
    if unpublished and isinstance(carried, events.PatchCarried) and carried.reproduced_by:
        original = b64decode(carried.reproduction_base64 or carried.diff_base64)
        earlier = replace(earlier, reproduced_by=carried.reproduced_by, reproduction_diff=original)
    command = started.trigger.command
    unfinished = command if command in _FINISHED and result.get("outcome") != _FINISHED[command] else None
    url = started.trigger.run_url or ""
    link = events.EarlierRun(
        id=url.rpartition("/")[2],
        url=url,
        head=head,
        artifact=marker.artifact,
        model=overview.model or None,
    )
    before = overview.earlier_runs if unpublished else []  # a commit has its own trail
    return Resumed(earlier, started.task, comment, unfinished, (*before, link))


def _last(marked: list[tuple[Marker, Json]], prefix: str) -> tuple[Marker, Json]:
    """Return the last resumable run, skipping runs that failed before they did anything."""
    for marker, comment in marked:
        if marker.resumable:
            return marker, comment
    raise BadInput("No earlier run on this thread left anything to continue.", f"Start with `{prefix} fix`.")


def held_by(marked: list[tuple[Marker, Json]], request: Request, prefix: str) -> tuple[Marker, Json]:
    """Return the first of the reports that holds the patch whose hash the command gives."""
    typed = _HASH.search(request.words.lower())
    fix = f"Copy the whole line `{prefix} approve HASH` from the report that holds the patch."
    if not typed:
        raise BadInput("The patch's hash is missing, or has fewer than 12 digits.", fix)
    found = [(marker, each) for marker, each in marked if (marker.held or "").startswith(typed[0])]
    if len({marker.held for marker, _ in found}) != 1:
        raise BadInput("No patch with that hash is held on this thread.", fix)
    return found[0]


def _check_origin(github: GitHub, artifact_id: str, workflows: Sequence[str], again: str) -> None:
    """Refuse an artifact from an untrusted workflow. All workflows comment as the same bot."""
    artifact = github.find(f"actions/artifacts/{artifact_id}")
    if not artifact or artifact["expired"]:
        raise BadInput("The earlier run's bundle has expired or was deleted.", again)
    run = github.get(f"actions/runs/{artifact['workflow_run']['id']}")
    if not (
        run["event"] in _EVENTS
        and run["head_branch"] == default_branch(github)
        and (run["head_repository"] or {}).get("id") == run["repository"]["id"]
    ):
        raise BadInput("The artifact does not come from a run on the default branch.", again)
    path = run["path"].partition("@")[0]
    others = (f".github/workflows/{PurePosixPath(name).name}" for name in workflows)
    if path not in (github.context.workflow_path, *others):
        raise BadInput(
            f"The artifact comes from another workflow, {path}.",
            f"{again} If that workflow is your own sweep or triage, name it in `trusted-workflows`.",
        )


def _notes(notebook: events.NotebookChanged) -> str:
    plan = (f"- {item}" for item in notebook.plan)
    return "\n".join([*plan, notebook.notes]).strip()
