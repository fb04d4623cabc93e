"""Finds the merge base of two commits, and fetches more history when a shallow clone needs it."""

from sandbox.errors import BadInput, Unavailable
from sandbox.repo.store import HISTORY_DEPTH, Store
from sandbox.source import Remote

_DEPTHS = (HISTORY_DEPTH, 10 * HISTORY_DEPTH, 2**31 - 1)  # git reads the last as "all of it"


class Unrelated(BadInput):
    """Two commits have no history in common."""


def merge_base(store: Store, base: str, head: str, remote: Remote | None) -> str:
    """Return the best common ancestor. Missing history comes from `remote`, or the clone's origin."""
    depths = iter(_DEPTHS)
    while True:
        found = store.run("merge-base", "--all", base, head, ok=(0, 1)).decode().split()
        # A better ancestor could lie behind any cut in the history between here and the two commits.
        between = store.run("rev-list", base, head, "--not", *found).decode().split()
        cuts = sorted(set(store.edge.decode().split()).intersection(between))
        if not cuts:
            break
        depth = next(depths, None)
        if depth is None:  # the remote is shallow too
            raise _too_shallow(base, head)
        _deepen(store, cuts, depth, remote, _too_shallow(base, head))
    if not found:
        raise Unrelated(
            f"{base[:12]} and {head[:12]} have no history in common.",
            "Name the branch that this work started from as the base.",
        )
    return found[0]


def origin_of(store: Store) -> Remote | None:
    """Return the clone's `origin`, without any of the clone's credential helpers or headers."""
    url = store.clone.origin()
    if not url:
        return None
    return Remote(url, ())


def _deepen(store: Store, cuts: list[str], depth: int, remote: Remote | None, refusal: BadInput) -> None:
    if remote:
        store.fetch(remote, cuts, depth)
        return
    if not (origin := origin_of(store)):
        raise refusal
    try:
        store.fetch(origin, cuts, depth)
    except Unavailable:
        raise refusal from None


def _too_shallow(base: str, head: str) -> BadInput:
    return BadInput(
        f"The clone is too shallow to find the merge base of {base[:12]} and {head[:12]}, "
        "and the rest of the history could not be fetched.",
        "Run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`.",
    )
