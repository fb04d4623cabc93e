"""Finds the repository's checkout, which `actions/checkout` may have put in a folder of the workspace."""

import re
from pathlib import Path

from sandbox.errors import BadInput

_PLACES = ("*/.git", "*/*/.git", "*/*/*/.git")


def checkout_folder(workspace: Path, repository: str, typed: str) -> Path:
    """Return the folder that `typed` names, or else the clone of `repository` in the workspace."""
    if typed:
        if not (workspace / typed / ".git").exists():
            raise BadInput(
                f"`repo-path` is `{typed}`, which is not a checkout.",
                "Give it the same value as the `path` of actions/checkout.",
            )
        return workspace / typed
    if _is_clone_of(repository, workspace):
        return workspace
    inner = sorted(git_dir.parent for place in _PLACES for git_dir in workspace.glob(place))
    found = [folder for folder in inner if _is_clone_of(repository, folder)]
    if len(found) > 1:
        names = ", ".join(f"`{folder.relative_to(workspace)}`" for folder in found)
        raise BadInput(
            f"The workspace has several checkouts of {repository}: {names}.",
            f"Name the one to work on, such as `repo-path: {found[0].relative_to(workspace)}`.",
        )
    if found:
        return found[0]
    if not (workspace / ".git").exists():
        raise BadInput(
            f"The workspace has no checkout of {repository}.",
            "Run actions/checkout before Glovebox. If that step has a `path`, give the same as `repo-path`.",
        )
    return workspace


def _is_clone_of(repository: str, folder: Path) -> bool:
    try:
        config = (folder / ".git" / "config").read_text(errors="replace")
    except OSError:
        return False
    remote = rf"^\s*url = .*[/:]{re.escape(repository)}(?:\.git)?/?$"
    return bool(re.search(remote, config, re.MULTILINE | re.IGNORECASE))
