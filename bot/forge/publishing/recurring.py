"""A scheduled task's earlier pull requests: one that was declined, and one that its base has overtaken."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

from bot.forge.client import markers
from bot.forge.client.api import GitHub, Json
from bot.forge.client.comments import Comments
from bot.forge.client.markers import Marker
from bot.forge.intake.target import Target, open_pull, pulls_from
from bot.forge.publishing.compare import may_have_changed
from bot.guard.kinds import is_lock_file, is_manifest
from bot.outcome import Outcome
from sandbox.patch import Change, Patch

_REMEMBERED = 5  # declined pull requests; each costs a request
_OVERTAKEN = (
    "The base branch has changed these files since, and the task now finds nothing to do there. So Glovebox "
    "closed this pull request. It will open a new one when there is something to change."
)


def declined(github: GitHub, comments: Comments, target: Target, patch: Patch) -> int | None:
    """Return the number of a pull request with this change that someone closed without merging it."""
    unmerged = [
        pull
        for pull in pulls_from(github, target.branch)
        if pull["state"] == "closed" and not pull["merged_at"] and _closed_by_a_person(comments, pull)
    ]
    for pull in unmerged[:_REMEMBERED]:
        if is_same_change(patch.changes, _files(github, pull)):
            return int(pull["number"])
    return None


def is_same_change(changes: Iterable[Change], files: Mapping[str, Json]) -> bool:
    """Compare a patch with a pull request's files. Of a bump, only the manifests and lock files count.

    The model words the rest differently each time.
    """
    ours = {change.path: change for change in changes}
    paths = {*ours, *files}
    deciding = {path for path in paths if is_manifest(path) or is_lock_file(path)} or paths
    return all(path in ours and path in files and _is_same_edit(ours[path], files[path]) for path in deciding)


def close_if_overtaken(github: GitHub, comments: Comments, target: Target) -> int | None:
    """Close the task's pull request if its base has changed the same files. Return its number if so."""
    pull = open_pull(pulls_from(github, target.branch))
    marker = pull and comments.pull_marker(pull)
    if not marker or pull["head"]["sha"] != target.tip:  # someone pushed during the run
        return None
    files = _files(github, pull)
    if not may_have_changed(github, pull["head"]["sha"], target.base, lambda path: path in files):
        return None
    above, _, below = markers.split(pull["body"])
    body = f"{above}{replace(marker, outcome=Outcome.NO_CHANGE)}{below}"
    github.write("PATCH", f"pulls/{pull['number']}", {"state": "closed", "body": body})
    comments.put(pull["number"], Marker("reply", github.context.run_id), _OVERTAKEN)
    return int(pull["number"])


def _closed_by_a_person(comments: Comments, pull: Json) -> bool:
    marker = comments.pull_marker(pull)
    return marker is not None and marker.outcome != Outcome.NO_CHANGE


def _files(github: GitHub, pull: Json) -> dict[str, Json]:
    return {file["filename"]: file for file in github.pages(f"pulls/{pull['number']}/files")}


def _is_same_edit(change: Change, file: Json) -> bool:
    """Return whether both give the same file or, as the base may have moved, bring the same new lines."""
    if change.status == "deleted" or file["status"] == "removed":
        return change.status == "deleted" and file["status"] == "removed"
    if change.blob == file["sha"]:
        return True
    if not file.get("patch"):  # GitHub shows none for a binary file or a large diff
        return False
    diff = file["patch"].split("\n")
    added, removed = (Counter(line[1:] for line in diff if line.startswith(sign)) for sign in "+-")
    after, before = (
        Counter(data.decode(errors="replace").split("\n")) for data in (change.content, change.before)
    )
    if added - removed:
        return after - before == added - removed
    return (after - before, before - after) == (Counter(), removed - added)
