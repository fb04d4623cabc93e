"""Copies a merged pull request's verified bundles to a branch, because artifacts expire."""

import tempfile
from pathlib import Path

from bot.audit.bundle import open_bundle
from bot.audit.text import escaped
from bot.forge.client.api import GitHub, GitHubError, connect
from bot.forge.client.comments import Comments
from bot.forge.client.context import Context
from bot.forge.client.runner import Runner
from bot.forge.intake.target import tip_of
from bot.forge.publishing.commit import create_blob, tree_of
from bot.words import count
from sandbox.errors import BadInput, Problem

DEFAULT_BRANCH = "glovebox-archive"
_MAX_BLOB_BYTES = 40 * 1024**2  # GitHub's limit
_TRIES = 5


def main(context: Context) -> int:
    github, runner = connect(context), Runner(context.environ)
    number, branch = _pull_number(context), context.inputs.get("branch") or DEFAULT_BRANCH
    pull = github.get(f"pulls/{number}")
    if branch in (pull["base"]["ref"], pull["base"]["repo"]["default_branch"]):
        raise BadInput(f"`branch` names {branch}, which holds your code.", "Leave it out, or name a new one.")
    if not pull["merged"]:
        runner.say(f"Pull request #{number} is not merged, so nothing was archived.")
        return 0

    kept = _files_on(github, tip_of(github, branch), f"pulls/{number}/")
    blobs, failed = {}, False
    for head, artifact in _reported(github, number).items():
        if (path := f"pulls/{number}/{head}.zip") not in kept:
            try:
                blobs[path] = create_blob(github, _download(github, artifact, head))
            except Problem as problem:  # the other bundles are still worth keeping
                runner.say(escaped(f"Artifact {artifact} was not archived. {problem}"), "error")
                failed = True
    if blobs:
        _commit(github, branch, blobs, f"Archive the audit bundles of pull request {number}")
    runner.say(f"{count(len(blobs), 'bundle')} added to {branch}; {len(kept)} there already.")
    return int(failed)


def _pull_number(context: Context) -> int:
    typed = context.inputs.get("pull-request") or (context.payload.get("pull_request") or {}).get("number")
    if not (number := str(typed).removeprefix("#")).isdecimal():
        raise BadInput("No pull request is named.", "Run on `pull_request`, or give `pull-request` a number.")
    return int(number)


def _reported(github: GitHub, number: int) -> dict[str, str]:
    """Map each run's head hash to its artifact. Only the bot's own comments are trusted for this."""
    comments = Comments(github)
    named: dict[str, str | None] = {}
    for marker in filter(None, map(comments.marker_of, comments.read(number))):
        # The run in which a model wrote an approved patch reported on the issue, and not here.
        named |= {**(marker.earlier or {}), marker.head or "": marker.artifact}
    return {head: str(artifact) for head, artifact in named.items() if head and str(artifact).isdecimal()}


def _download(github: GitHub, artifact: str, head: str) -> bytes:
    try:
        data = github.download(f"actions/artifacts/{artifact}/zip", _MAX_BLOB_BYTES)
    except GitHubError as error:
        if error.status not in (404, 410):
            raise
        raise BadInput("It has expired or was deleted.", "Merge sooner, or raise `retention-days`.") from None
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "bundle.zip")).write_bytes(data)
        # It may be a killed run's, which a later run continued.
        if open_bundle(path).verified.head != head:
            raise BadInput("Its head is not the one in the run's comment.", "Find out who changed either.")
    return data


def _files_on(github: GitHub, commit: str | None, folder: str) -> set[str]:
    entries = github.get(f"git/trees/{tree_of(github, commit)}", recursive=1)["tree"] if commit else []
    return {entry["path"] for entry in entries if entry["path"].startswith(folder)}


def _commit(github: GitHub, branch: str, blobs: dict[str, str], message: str) -> None:
    """Commit the blobs without forcing. If another job moves the branch first, retry on its commit."""
    entries = [{"path": path, "mode": "100644", "type": "blob", "sha": sha} for path, sha in blobs.items()]
    for tries_left in reversed(range(_TRIES)):
        tip = tip_of(github, branch)
        base = {"base_tree": tree_of(github, tip)} if tip else {}
        tree = github.write("POST", "git/trees", {**base, "tree": entries})["sha"]
        if tree == base.get("base_tree"):
            return
        body = {"message": message, "tree": tree, "parents": [tip] if tip else []}
        commit = github.write("POST", "git/commits", body)["sha"]
        try:
            if tip:
                github.write("PATCH", f"git/refs/heads/{branch}", {"sha": commit, "force": False})
            else:
                github.write("POST", "git/refs", {"ref": f"refs/heads/{branch}", "sha": commit})
            return
        except GitHubError as error:
            if error.status not in (409, 422) or not tries_left or tip_of(github, branch) == tip:
                raise
