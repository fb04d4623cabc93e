"""Finds what a clone's work goes into, when the user does not say."""

import os

from sandbox.errors import BadInput
from sandbox.repo.clone import Clone

_USUAL_NAMES = ("main", "master", "trunk")
_REMOTES = ("origin", "upstream")  # another remote may be a stranger's, and the base is trusted


def default_base(clone: Clone, head: str | None = None, *, pushing: bool = False) -> str:
    """Return the copy of the default branch that is nearest to `head`, or to the working tree.

    For work on the default branch itself, that is its upstream, or HEAD if it has none.
    A push also sends the commits that only the local copy has, so then a remote's copy comes first.
    """
    commit = clone.resolve(head or "HEAD")
    if not commit:
        return "HEAD"  # whoever reads the commit says that it is missing
    name = _default_branch(clone)
    upstream = _ask(clone, "for-each-ref", "--format=%(upstream:short)", f"refs/heads/{name}")
    remotes = (f"{remote}/{name}" for remote in _REMOTES)
    ahead = {each: _ahead(clone, each, commit) for each in (upstream, *remotes, name) if clone.resolve(each)}
    is_on_it = ahead.get(name) == 0 if head else clone.branch() == name
    if is_on_it or (pushing and len(ahead) > 1):
        ahead.pop(name, None)
    return min(ahead, key=ahead.__getitem__, default=name if head else "HEAD")


def _default_branch(clone: Clone) -> str:
    for remote in _REMOTES:
        target = _ask(clone, "for-each-ref", "--format=%(symref:lstrip=3)", f"refs/remotes/{remote}/HEAD")
        if target:
            return target
    local = _ask(clone, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split("\n")
    for name in _USUAL_NAMES:
        if name in local or any(clone.resolve(f"refs/remotes/{remote}/{name}") for remote in _REMOTES):
            return name
    if len(local) == 1 and local[0] and not clone.origin():
        return local[0]
    raise BadInput(
        f"{clone.root} does not say which is its default branch.",
        "Give --base BRANCH, or run `git remote set-head origin --auto` once.",
    )


def _ahead(clone: Clone, base: str, commit: str) -> int:
    return int(_ask(clone, "rev-list", "--count", f"{clone.resolve(base)}..{commit}"))


def _ask(clone: Clone, *command: str) -> str:
    return os.fsdecode(clone.git.run(clone.root, *command)).removesuffix("\n")
