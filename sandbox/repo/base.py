"""A commit as the starting point of copies and patches."""

import re
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from sandbox.errors import BadInput
from sandbox.patch import Change, Patch, PatchConflict, Unpublishable
from sandbox.repo import attributes
from sandbox.repo.clone import Clone
from sandbox.repo.folder import ancestors
from sandbox.repo.git import REFETCH, GitFailed, joined, split
from sandbox.repo.store import FILE, PROGRAM, SUBMODULE, Entry, Store

Edits = Mapping[str, Entry | None]  # None deletes

_REGULAR = (FILE, PROGRAM)
_LFS_POINTER = re.compile(rb"version \S+\noid sha256:([0-9a-f]{64})\n")


class Base:
    def __init__(self, store: Store, commit: str) -> None:
        self.store = store
        self.commit = commit
        self.tree = store.tree(commit)
        self.entries = store.entries(self.tree)
        self.submodules: dict[str, bool] = {}  # whether the clone has each one's files
        self.submodule_entries: dict[str, Entry] = {}
        self._index = store.git_dir / f"index-{commit}"
        store.run("read-tree", self.tree, index=self._index)
        self._add_submodules(store.clone, self.entries, "")
        self.lfs = self._lfs_contents()  # None where the clone has only the pointer

    def write(self, folder: Path, index: Path, edits: Edits, *, staged: bool = False) -> dict[str, Entry]:
        """Fill `folder`, leave its index at `index`, and return what was written."""
        shutil.copyfile(self._index, index)
        self._edit(index, edits)
        inner = self._submodule_files(edits)
        if inner:  # first, so that the attributes of the outer repository do not reach them
            with self.store.temporary() as temporary:
                self._edit(temporary / "index", inner)
                self._check_out(folder, temporary / "index")
        self._check_out(folder, index)
        if edits and not staged:
            self.store.run("read-tree", "--reset", self.tree, index=index, work_tree=folder)
        if fetched := {path: content for path, content in self.lfs.items() if content and path not in edits}:
            for path, content in fetched.items():
                shutil.copyfile(content, folder / path)
            command = ("update-index", "--assume-unchanged", "-z", "--stdin")
            self.store.run(*command, stdin=joined(fetched), index=index, work_tree=folder)
        written = {**inner, **self.entries, **edits}
        return {path: entry for path, entry in written.items() if entry and entry.mode != SUBMODULE}

    def patch(self, edits: Edits, left_behind: Collection[Unpublishable] = ()) -> Patch:
        if not edits:
            return Patch(self.commit, self.tree, self.tree, (), b"", tuple(left_behind))
        with self._own_index() as index:
            self._edit(index, edits)
            tree, changes, diff = self._compare(index)
        # git skips a path that it considers unsafe, such as `.GIT/x` or a link named `.gitmodules`.
        skipped = {path for path in edits if edits[path] != self.entries.get(path)}
        skipped -= {change.path for change in changes}
        refused = (Unpublishable(path, "has a name that git does not allow") for path in sorted(skipped))
        return Patch(self.commit, self.tree, tree, changes, diff, (*left_behind, *refused))

    def patch_to(self, tree: str, wanted: Callable[[str], object] = bool) -> Patch:
        """Return the patch that gives the `wanted` paths the content that they have in a tree or commit."""
        entries = self.store.entries(tree)
        differing = {path for path, _ in entries.items() ^ self.entries.items()}
        return self.patch({path: entries.get(path) for path in differing if wanted(path)})

    def as_added(self, edits: Edits, contents: Mapping[str, bytes]) -> dict[str, str | None]:
        """Return the blob that `git add` would store for each of the files that attributes convert.

        `edits` is the whole change, unconverted. None stands for a file that is not in its declared encoding.
        """
        if not any(path.endswith(".gitattributes") for path in (*self.entries, *edits)):
            return {}
        with self._own_index() as index:
            self._edit(index, edits)
            accepted = set(split(self.store.run("ls-files", "-z", index=index)))
            files = [path for path in contents if path in accepted and _is_regular(edits[path])]
            paths = attributes.converted(self.store, index, files)
        if not paths:
            return {}
        # `text=auto` keeps the CRLF of a file that is stored with it, so the index holds the old blobs.
        with self._own_index() as index:
            self._edit(index, {path: entry for path, entry in edits.items() if path not in paths})
            blobs = attributes.add(self.store, index, {path: contents[path] for path in paths})
        return {path: blobs.get(path) for path in paths}

    def subset(self, patch: Patch, paths: Collection[str]) -> Patch:
        return self.patch({path: entry for path, entry in edits_of(patch).items() if path in paths})

    def rewrite(self, patch: Patch, contents: Mapping[str, bytes | None]) -> Patch:
        """Return the patch with other contents for some of its files. None drops a file's change."""
        edits = edits_of(patch)
        others = []
        for change in patch.changes:
            content = contents.get(change.path, change.content)
            if content is None:
                del edits[change.path]
            elif content != change.content:
                others.append((change, content))
        if not others and len(edits) == len(patch.changes):
            return patch
        blobs = self.store.add_blobs([content for _, content in others])
        for (change, _), blob in zip(others, blobs, strict=True):
            edits[change.path] = Entry(change.mode or FILE, blob)
        return self.patch(edits)

    def overwrite(self, contents: Mapping[str, bytes]) -> Patch:
        """Return the patch that gives regular files of the commit these contents."""
        paths = [path for path in contents if _is_regular(self.entries.get(path))]
        blobs = self.store.add_blobs([contents[path] for path in paths])
        pairs = zip(paths, blobs, strict=True)
        return self.patch({path: Entry(self.entries[path].mode, blob) for path, blob in pairs})

    def contents(self, paths: Collection[str]) -> dict[str, bytes]:
        """Return those of the paths that are regular files of the commit, with their contents."""
        entries = ((path, self.entries.get(path)) for path in paths)
        ids = {path: entry.blob for path, entry in entries if entry and entry.mode in _REGULAR}
        blobs = self.store.blobs(ids.values())
        return {path: blobs[blob] for path, blob in ids.items()}

    def apply(self, diff: bytes) -> Patch:
        if not diff.strip():
            return self.patch({})
        for options in ((), ("--3way",)):
            with self._own_index() as index:
                try:
                    command = ("apply", "--cached", "--whitespace=nowarn", *options)
                    self.store.run(*command, stdin=diff, index=index)
                except GitFailed as error:
                    reason = error.detail
                else:
                    return Patch(self.commit, self.tree, *self._compare(index))
        raise PatchConflict(reason)

    def _submodule_files(self, edits: Edits) -> dict[str, Entry]:
        """Return the files of the submodules that `edits` does not remove."""
        removed = {path for path, entry in edits.items() if not entry or entry.mode != SUBMODULE}
        files = self.submodule_entries.items()
        return {path: entry for path, entry in files if removed.isdisjoint(ancestors(path))}

    def _add_submodules(self, clone: Clone, entries: Mapping[str, Entry], prefix: str) -> None:
        """Add the files of each submodule that the clone has checked out. Nothing is fetched."""
        for path, (mode, commit) in entries.items():
            if mode != SUBMODULE:
                continue
            inner = clone.submodule(path)
            self.submodules[prefix + path] = present = bool(inner and inner.resolve(commit))
            if inner and present:
                self.store.import_tree(inner, commit)
                files = self.store.entries(commit)
                self.submodule_entries |= {f"{prefix}{path}/{name}": entry for name, entry in files.items()}
                self._add_submodules(inner, files, f"{prefix}{path}/")

    def _lfs_contents(self) -> dict[str, Path | None]:
        """Return the clone's content file for each Git LFS pointer. Nothing is fetched."""
        rules = (entry.blob for path, entry in self.entries.items() if path.endswith(".gitattributes"))
        if not any(b"filter=lfs" in text for text in self.store.blobs(rules).values()):
            return {}
        files = [path for path, entry in self.entries.items() if _is_regular(entry)]
        paths = [
            path for path, name in attributes.filters(self.store, self._index, files).items() if name == "lfs"
        ]
        pointers = self.store.blobs(self.entries[path].blob for path in paths)
        contents = {}
        for path in sorted(paths):
            if match := _LFS_POINTER.match(pointers[self.entries[path].blob]):
                name = match[1].decode()
                content = self.store.clone.common_dir / "lfs/objects" / name[:2] / name[2:4] / name
                contents[path] = content if content.is_file() else None
        return contents

    def _check_out(self, folder: Path, index: Path) -> None:
        try:
            self.store.run(
                *("checkout-index", "--all", "--index"),
                index=index,
                work_tree=folder,
                settings={"checkout.workers": "0"},  # one worker for each processor
            )
        except GitFailed as error:
            if not error.lacks_objects:
                raise
            raise BadInput(
                f"The clone lacks files of commit {self.commit[:12]}, as a sparse or partial clone does.",
                f"Drop `sparse-checkout`, or run `git sparse-checkout disable`, or else `{REFETCH}`.",
            ) from None

    @contextmanager
    def _own_index(self) -> Iterator[Path]:
        with self.store.temporary() as folder:
            yield shutil.copyfile(self._index, folder / "index")

    def _edit(self, index: Path, edits: Edits) -> None:
        gone = Entry("0", "0" * len(self.commit))
        # Deletions go first, so that a file and a folder can trade places.
        ordered = sorted(edits.items(), key=lambda edit: edit[1] is not None)
        if lines := [f"{' '.join(entry or gone)}\t{path}" for path, entry in ordered]:
            self.store.run("update-index", "-z", "--index-info", stdin=joined(lines), index=index)

    def _compare(self, index: Path) -> tuple[str, tuple[Change, ...], bytes]:
        tree = self.store.run("write-tree", index=index).decode().strip()
        fields = split(self.store.run("diff-tree", "-r", "-z", "--no-renames", self.tree, tree))
        after = {}
        for about, path in zip(fields[::2], fields[1::2], strict=True):
            _, mode, _, blob, status = about.split()
            after[path] = None if status == "D" else Entry(mode, blob)
        sides = [*after.values(), *map(self.entries.get, after)]
        blobs = self.store.blobs(entry.blob for entry in sides if entry and entry.mode != SUBMODULE)
        files = [path for path, new in after.items() if _is_regular(new)]
        now = attributes.filters(self.store, index, files)
        filters = now
        if any(path.endswith(".gitattributes") for path in after):
            filters = attributes.filters(self.store, self._index, files) | now
        changes = tuple(
            _change(path, self.entries.get(path), new, blobs, now.get(path) == "lfs", filters.get(path))
            for path, new in after.items()
        )
        return tree, changes, self.store.diff(self.tree, tree)


def edits_of(patch: Patch) -> dict[str, Entry | None]:
    return {
        change.path: Entry(change.mode, change.blob) if change.mode and change.blob else None
        for change in patch.changes
    }


def _is_regular(entry: Entry | None) -> bool:
    return entry is not None and entry.mode in _REGULAR


def _change(
    path: str,
    old: Entry | None,
    new: Entry | None,
    blobs: Mapping[str, bytes],
    lfs: bool,
    filter_name: str | None,
) -> Change:
    status: Literal["added", "modified", "deleted"] = "modified"
    if not old:
        status = "added"
    elif not new:
        status = "deleted"
    return Change(
        path=path,
        status=status,
        old_mode=old.mode if old else None,
        mode=new.mode if new else None,
        blob=new.blob if new else None,
        before=blobs.get(old.blob, b"") if old else b"",
        content=blobs.get(new.blob, b"") if new else b"",
        lfs=lfs,
        filter=filter_name,
    )
