"""What a branch changes since its merge base. It is made with git: the API's diff stops at 3,000 files."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from sandbox.repo.ancestry import merge_base, origin_of
from sandbox.repo.clone import Clone
from sandbox.repo.scratch import Scratch
from sandbox.repo.store import Store
from sandbox.repo.working_tree import NewFiles, snapshot
from sandbox.source import Destination, Source


@dataclass(frozen=True)
class Changes:
    merge_base: str
    head: str
    diff: bytes = field(repr=False)  # for `git apply` on the merge base
    source: Source  # works on the merge base, and trusts the same commit as before
    commits: int  # since the merge base
    uncommitted: bool  # the diff holds work that `head` lacks


def changes_since(
    source: Source, base: str, environ: Mapping[str, str], working_tree: NewFiles | None = None
) -> Changes:
    """Return what `source.commit` changes since its merge base with `base`.

    Each name is a ref or commit of the clone, or one of `source.remote.refs`. The clone is only read.
    With `working_tree`, the commit must be HEAD, and the uncommitted work is added to it.
    """
    with _compared(source, base, environ) as (store, start, head):
        if working_tree:
            start = _with_open_merge(store.clone, store.commit(base), head) or start
        trusted = store.commit(source.trusted)
        missing = tuple(
            commit for commit in dict.fromkeys((start, trusted)) if not store.clone.resolve(commit)
        )
        remote = None
        if missing and (fetch_from := source.remote or origin_of(store)):
            remote = replace(fetch_from, refs=missing)
        tree = snapshot(store, environ, working_tree) if working_tree else store.tree(head)
        return Changes(
            start,
            head,
            store.diff(start, tree, store.borrowing(store.clone)),
            Source(source.repo, start, trusted, remote),
            commits=int(store.run("rev-list", "--count", f"{start}..{head}")),
            uncommitted=tree != store.tree(head),
        )


def _with_open_merge(clone: Clone, base: str, head: str) -> str:
    """Return the merge base that the work will have once its merge is committed; or "" if none is open."""
    if not (merging := clone.resolve("MERGE_HEAD")):
        return ""
    return clone.git.run(clone.root, "merge-base", base, head, merging, ok=(0, 1)).decode().strip()


def diff_between(source: Source, base: str, environ: Mapping[str, str], limit: int) -> str:
    """Return a summary and the diff of `source.commit` since its merge base with `base`, cut at `limit`."""
    with _compared(source, base, environ) as (store, start, head):
        summary = ("--stat=160", "--stat-count=300")
        diff = store.run(
            "diff-tree", *summary, "--patch", "-M", start, head, settings={"core.quotePath": "false"}
        )
    rest = f"\n[{len(diff) - limit:,} more bytes of the diff are left out]" if len(diff) > limit else ""
    return diff[:limit].decode(errors="replace") + rest


@contextmanager
def _compared(source: Source, base: str, environ: Mapping[str, str]) -> Iterator[tuple[Store, str, str]]:
    """Yield a temporary store, the merge base and the head."""
    clone = Clone.at(source.repo, environ)
    with Scratch(environ) as scratch:
        store = Store(clone, scratch.path)
        store.load(replace(source, into=Destination(base)))
        head = store.commit(source.commit)
        yield store, merge_base(store, store.commit(base), head, source.remote), head
