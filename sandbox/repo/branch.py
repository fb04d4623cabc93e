"""How a pull request's head stands to the branch that it goes into."""

from collections.abc import Mapping
from dataclasses import dataclass

from sandbox.patch import Merge
from sandbox.repo.ancestry import merge_base
from sandbox.repo.merge import conflicted_merge
from sandbox.repo.store import SUBMODULE, Store
from sandbox.source import Source


@dataclass(frozen=True)
class Branch:
    head: str
    merge_base: str
    start: str  # the commit to work on: the head, or git's merge of the two if they conflict
    merge: Merge | None = None

    @property
    def before(self) -> str:
        """The commit against which the whole pull request is shown once this run's commit is on it."""
        return self.merge.base if self.merge else self.merge_base


def find_branch(store: Store, source: Source) -> Branch | None:
    """Compare the source's commit with its destination. Return None if it has none."""
    if not source.into:
        return None
    head, base = store.commit(source.commit), store.commit(source.into.commit)
    fork = merge_base(store, base, head, source.remote)

    def git(*args: str, env: Mapping[str, str] = {}, ok: tuple[int, ...] = (0,)) -> bytes:
        # The merge goes in the history, where the sandbox's git can read it.
        return store.run(*args, env={**env, "GIT_OBJECT_DIRECTORY": str(store.history)}, ok=ok)

    diverged = fork not in (head, base)
    if not (source.into.merge and diverged and (merged := conflicted_merge(git, head, base))):
        return Branch(head, fork, head)
    entries = store.entries(merged.commit)
    files = {
        path: entry.blob for path in merged.paths if (entry := entries.get(path)) and entry.mode != SUBMODULE
    }
    contents = store.blobs(files.values())
    merge = Merge(
        head=head,
        base=base,
        conflicts={path: contents.get(files.get(path, ""), b"") for path in merged.paths},
        messages=merged.messages,
        blobs=frozenset(entry.blob for entry in store.entries(head).values()),
    )
    return Branch(head, fork, merged.commit, merge)
