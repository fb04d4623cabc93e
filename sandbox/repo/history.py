"""All of a repository's commits and tags, for a search. They are loaded when they are first needed."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from posixpath import dirname, join, normpath

from sandbox.errors import BadInput, Unavailable
from sandbox.repo.ancestry import origin_of
from sandbox.repo.git import joined, split
from sandbox.repo.store import FILE, LINK, WHOLE_HISTORY, Store
from sandbox.source import Remote

_REF = re.compile(r"\w[\w./+@-]*")  # and so not a refspec


class History:
    """`tip` is today's commit. What the clone lacks comes from `remote`, or from the clone's origin."""

    def __init__(self, store: Store, tip: str, remote: Remote | None) -> None:
        self._store = store
        self._tip = tip
        self._remote = remote

    def resolve(self, name: str) -> str:
        """Return the commit that a tag, a branch or an id names, and load its history."""
        store, fetched = self._store, self._is_fetched
        if commit := store.clone.resolve(name):
            store.import_history(commit)
            return commit
        command = ("rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}")
        if fetched and (commit := store.run(*command, ok=(0, 1, 128)).decode().strip()):
            return commit
        if self._remote and _REF.fullmatch(name):
            with suppress(Unavailable):
                return store.fetch(self._remote, [name], WHOLE_HISTORY)[0]
        tags = self._lines("tag", "--sort=-creatordate")
        similar = [tag for tag in tags if name.lstrip("v") in tag] or tags
        hint = f" Its tags include {', '.join(similar[:3])}." if similar else ""
        raise BadInput(
            f"The repository has no version `{name}`.", f"Give a tag, a branch or a commit's id.{hint}"
        )

    def first_parents(self, commit: str) -> list[str]:
        """Return the commit and its first parents, newest first."""
        _ = self._is_fetched
        return self._store.run("rev-list", "--first-parent", commit).decode().split()

    def is_cut_at(self, commit: str) -> bool:
        """Whether the commit has a parent that could not be loaded."""
        header = self._store.run("cat-file", "commit", commit).partition(b"\n\n")[0]
        return commit.encode() in self._store.edge and b"\nparent " in header

    def fork_of(self, commit: str, line: Sequence[str]) -> int | None:
        """Return the position of the line's newest commit that `commit` holds."""
        held = set(self._store.run("rev-list", commit).decode().split())
        return next((position for position, each in enumerate(line) if each in held), None)

    def as_it_stood(self, commit: str, moment: float) -> str:
        """Return the newest first parent that was committed by then, or ""."""
        _ = self._is_fetched
        command = ("rev-list", "--first-parent", "--max-count=1", f"--min-age={int(moment)}", commit)
        return self._store.run(*command).decode().strip()

    def newest_tag(self, moment: float) -> str:
        rows = self._tags("--format=%(creatordate:unix) %(refname:strip=2)")
        dated = (row.partition(" ") for row in reversed(rows))
        return next((tag for date, _, tag in dated if date and int(date) <= moment), "")

    def first_tag(self, commit: str) -> str:
        """Return the oldest tag that holds the commit, or ""."""
        return "".join(self._tags(f"--contains={commit}")[:1])

    def message(self, commit: str) -> str:
        return self._store.run("log", "--max-count=1", "--format=%B", commit).decode(errors="replace")

    def files_with(self, commit: str, word: str) -> list[str]:
        return self._store.grep(commit, "-wF", "-e", word)

    def links(self, commit: str) -> dict[str, str]:
        """Return the path to which each symbolic link leads."""
        blobs = {path: each.blob for path, each in self._store.entries(commit).items() if each.mode == LINK}
        texts = self._store.blobs(blobs.values())
        return {path: normpath(join(dirname(path), os.fsdecode(texts[blob]))) for path, blob in blobs.items()}

    def changed(self, older: str, newer: str) -> list[str]:
        return split(self._store.run("diff-tree", "-r", "-z", "--name-only", "--no-renames", older, newer))

    def tree_with(self, tree: str, contents: Mapping[str, bytes]) -> str:
        """Return the tree with other contents for some of its files."""
        store = self._store
        blobs = store.add_blobs(list(contents.values()))
        lines = [f"{FILE} {blob}\t{path}" for path, blob in zip(contents, blobs, strict=True)]
        with store.temporary() as folder:
            store.run("read-tree", tree, index=folder / "index")
            store.run("update-index", "-z", "--index-info", stdin=joined(lines), index=folder / "index")
            return store.run("write-tree", index=folder / "index").decode().strip()

    def _tags(self, *options: str) -> list[str]:
        """Oldest first."""
        return self._lines("tag", "--sort=version:refname", "--sort=creatordate", *options)

    def _lines(self, *args: str) -> list[str]:
        """Ask the repository that has the tags."""
        store, ok = self._store, (0, 129)  # a clone can lack a commit that was fetched for the run
        output = (
            store.run(*args, ok=ok)
            if self._is_fetched
            else store.clone.git.run(store.clone.root, *args, ok=ok)
        )
        return os.fsdecode(output).splitlines()

    @cached_property
    def _is_fetched(self) -> bool:
        """Load the tip's history. Return whether it and the tags came from the remote."""
        store = self._store
        is_in_clone = bool(store.clone.resolve(self._tip))
        if is_in_clone:
            store.import_history(self._tip)
        remote = self._remote or origin_of(store)
        if not remote or (is_in_clone and not store.clone.edge()):
            return False
        try:
            if cuts := sorted(store.edge.decode().split()):
                store.fetch(remote, cuts, WHOLE_HISTORY)
            store.fetch_tags(remote)
        except Unavailable:
            return False
        return True
