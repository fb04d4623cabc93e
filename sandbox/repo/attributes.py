"""Reads `.gitattributes`, and converts files as `git add` does. No filter or driver is ever run."""

import os
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path

from sandbox.repo.git import GitFailed, joined, split
from sandbox.repo.store import Store

_CONVERSIONS = ("text", "crlf", "eol", "working-tree-encoding")
_NO_VALUE = ("unspecified", "unset")


def filters(store: Store, index: Path, paths: Collection[str]) -> dict[str, str]:
    """Return the name of the clean/smudge filter for each path that has one."""
    if not paths:
        return {}
    # The store's own attributes turn filters off, so ask in a git directory that has the clone's instead.
    with store.temporary() as plain:
        for name in ("refs", "info"):
            (plain / name).mkdir()
        for name in ("HEAD", "config"):
            shutil.copyfile(store.git_dir / name, plain / name)
        (plain / "info/attributes").write_bytes(store.clone.read("info/attributes"))
        for part in (store.git_dir / "objects", *store.git_dir.glob("sharedindex.*")):
            os.symlink(part, plain / part.name)
        found = _values(store, index, paths, ("filter",), {"GIT_DIR": str(plain)})
    return {path: name for path, name in found.items() if name != "set"}


def converted(store: Store, index: Path, paths: Collection[str]) -> set[str]:
    """Return the paths whose line endings or encoding git may convert."""
    if not paths:
        return set()
    return set(_values(store, index, paths, _CONVERSIONS, {}))


def add(store: Store, index: Path, contents: Mapping[str, bytes]) -> dict[str, str]:
    """Add files to `index` as `git add` would, and return their blobs. One that git refuses is left out.

    git is shown a private copy of the files, never the tree that a sandbox wrote.
    """
    with store.temporary() as folder:
        for path, content in contents.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
        added = _add(store, index, folder, list(contents))
    rows = (row.partition("\t") for row in split(store.run("ls-files", "--stage", "-z", index=index)))
    return {path: about.split()[1] for about, _, path in rows if path in added}


def _add(store: Store, index: Path, folder: Path, paths: list[str]) -> set[str]:
    """Return the paths that were added. git stops at the first bad file, so a failed batch is halved."""
    command = ("update-index", "--add", "--replace", "-z", "--stdin")
    try:
        store.run(*command, stdin=joined(paths), index=index, work_tree=folder)
    except GitFailed as error:
        if "encod" not in error.detail and "BOM" not in error.detail:
            raise
        if len(paths) == 1:
            return set()
        half = len(paths) // 2
        return _add(store, index, folder, paths[:half]) | _add(store, index, folder, paths[half:])
    return set(paths)


def _values(
    store: Store, index: Path, paths: Collection[str], names: tuple[str, ...], env: Mapping[str, str]
) -> dict[str, str]:
    """Return each path for which one of the attributes is set, with the last such value."""
    command = ("check-attr", "--cached", "-z", "--stdin", *names)
    fields = split(store.run(*command, stdin=joined(paths), index=index, env=env))
    return {
        path: value for path, value in zip(fields[::3], fields[2::3], strict=True) if value not in _NO_VALUE
    }
