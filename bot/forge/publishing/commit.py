"""Commits a patch through the Git Data API, so that GitHub signs it, and moves a branch to the commit."""

import base64
from collections.abc import Sequence

from bot.forge.client.api import GitHub, GitHubError, Json
from bot.forge.intake.target import Target, tip_of
from bot.words import HEAD_TRAILER
from sandbox.errors import BadInput, Unavailable
from sandbox.patch import Change, Patch
from sandbox.repo.store import SUBMODULE

# Text can go inside the tree's request. Each blob is a request of its own, and GitHub allows 80 a minute.
_INLINE_BYTES = 2 * 1024**2


class BranchMoved(Exception):
    """Someone pushed to the branch a moment before."""


class BranchRefused(Unavailable):
    """The branch is protected, or a rule forbids its name."""


def tree_of(github: GitHub, commit: str) -> str:
    return str(github.get(f"git/commits/{commit}")["tree"]["sha"])


def create_blob(github: GitHub, data: bytes) -> str:
    body = {"content": base64.b64encode(data).decode(), "encoding": "base64"}
    return str(github.write("POST", "git/blobs", body)["sha"])


def create_tree(github: GitHub, patch: Patch, whole: Patch | None = None) -> None:
    """Build the patch's tree on GitHub. A merge needs `whole`, the same tree as a patch on the base."""
    stored: frozenset[str] = frozenset()
    if patch.merge and whole is not None:  # GitHub does not have the conflicted merge that `patch` is on
        stored, patch = patch.merge.blobs, whole
    if not patch.changes:
        return
    entries, room = [], _INLINE_BYTES
    # Deletions go first, so that a folder can become a file and a file a folder.
    for change in sorted(patch.changes, key=lambda change: change.status != "deleted"):
        mode = change.mode or change.old_mode
        entry: Json = {"path": change.path, "mode": mode, "type": "commit" if mode == SUBMODULE else "blob"}
        if change.status == "deleted":
            entry["sha"] = None
        elif change.blob in stored or (change.status == "modified" and change.content == change.before):
            entry["sha"] = change.blob
        elif len(change.content) <= room and (text := _plain_text(change)):
            entry["content"], room = text, room - len(change.content)
        else:
            entry["sha"] = create_blob(github, change.content)
        entries.append(entry)
    try:
        tree = github.write("POST", "git/trees", {"base_tree": patch.base_tree, "tree": entries})["sha"]
    except GitHubError as error:
        raise _workflow_refusal(error, patch.paths) from None
    if tree != patch.tree:
        raise Unavailable(
            f"GitHub built the tree {tree}, which is not the tested tree {patch.tree}. It was not used.",
            "Apply the patch by hand, and report this to Glovebox's maintainers.",
        )


def create_commit(github: GitHub, patch: Patch, target: Target, message: str) -> str:
    """Create a commit on the tested one. A task's last commit is a second parent, to avoid forcing."""
    replaced = [target.tip] if target.tip and target.tip not in patch.parents and not target.spent else []
    # With an author or a committer, GitHub would not sign it.
    body = {"message": message, "tree": patch.tree, "parents": [*patch.parents, *replaced]}
    return str(github.write("POST", "git/commits", body)["sha"])


def find_commit(github: GitHub, patch: Patch, tip: str, head: str) -> str | None:
    """Return the commit under `tip` that holds this patch and has this audit head, if there is one."""
    compared = github.find(f"compare/{patch.parents[0]}...{tip}") or {"commits": []}
    for each in compared["commits"]:
        commit = each["commit"]
        if commit["tree"]["sha"] == patch.tree and f"\n{HEAD_TRAILER}: {head}" in commit["message"]:
            return str(each["sha"])
    return None


def advance(github: GitHub, target: Target, commit: str, paths: Sequence[str]) -> None:
    """Point the branch at `commit`. `target.tip` is its current tip, if it exists."""
    ref = f"git/refs/heads/{target.branch}"

    def arrived() -> bool:
        return tip_of(github, target.branch) == commit

    try:
        # The closed pull request keeps the commits. A deletion is unconditional, so check the tip first.
        if target.tip and target.spent and tip_of(github, target.branch) == target.tip:
            github.write("DELETE", ref, look=lambda: not tip_of(github, target.branch))
        if target.tip and not target.spent:
            github.write("PATCH", ref, {"sha": commit, "force": False}, look=arrived)
        else:
            github.write(
                "POST", "git/refs", {"ref": f"refs/heads/{target.branch}", "sha": commit}, look=arrived
            )
    except GitHubError as error:
        if error.retryable or error.status == 401:
            raise
        # GitHub's error texts can change, so read the branch to find the cause.
        if (tip := tip_of(github, target.branch)) and tip != target.tip:
            raise BranchMoved from None
        if (refusal := _workflow_refusal(error, paths)) is not error:
            raise refusal from None
        fix = "Let the token bypass the rule that protects this branch, or exempt Glovebox's branches."
        if "`workflows` permission" in error.message:
            fix = f"Its workflow files are older than those of {target.base}. Update it, and ask to continue."
        raise BranchRefused(
            f"The branch {target.branch} does not take the commit: {error.message.rstrip('.')}.", fix
        ) from None


def _plain_text(change: Change) -> str | None:
    """Return the content as text, or None if a server might normalise it."""
    if change.mode == "120000" or b"\0" in change.content or b"\r" in change.content:
        return None
    try:
        text = change.content.decode()
    except UnicodeDecodeError:
        return None
    return None if text.startswith("\ufeff") else text


def _workflow_refusal(error: GitHubError, paths: Sequence[str]) -> Exception:
    refused = error.status in (403, 404) or "workflow" in error.message
    if refused and not error.retryable and any(path.startswith(".github/workflows/") for path in paths):
        return BadInput(
            "The patch changes a workflow file, and this token may not write those.",
            "Apply the patch yourself, or set `github-token` to an app's with the `workflows` permission.",
        )
    return error
