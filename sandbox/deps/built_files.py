"""The files of an install that the base lacks: what a build made, and the sources of other commits."""

import posixpath
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from sandbox.deps.distributions import Distribution
from sandbox.repo.base import Base
from sandbox.repo.clone import Clone
from sandbox.repo.folder import Folder
from sandbox.repo.git import joined
from sandbox.repo.globs import matching

_LARGEST_SOURCE = 10_000_000


def untracked_files(base: Base, source: str, found: Distribution) -> dict[str, Path]:
    """Return each regular file by its place under `source`. A sandbox may have written the list."""
    listed, site, files = set(found.code), found.site, {}
    for top in {file.partition("/")[0] for file in listed}:
        for path, _, _ in matching([f"{site}/{top}/**", f"{site}/{top}"], {"": found.folder}):
            if (file := path.removeprefix(f"{site}/")) in listed:
                files[posixpath.join(source, file)] = found.folder.root / path
    return {place: file for place, file in files.items() if place not in base.entries}


def of_other_commits(base: Base, files: Mapping[str, Path]) -> Iterator[str]:
    """Yield the places at which some commit has the file's very content, unless git now ignores them."""
    clone = base.store.clone
    for place, blob in _known_blobs(base, files).items():  # a history is walked only for these
        history = ("rev-list", "--all", "--objects", "--missing=print", "--", f":(literal){place}")
        if blob.encode() in clone.git.run(clone.root, *history) and not _is_ignored(clone, place):
            yield place


def _is_ignored(clone: Clone, path: str) -> bool:
    command = ("check-ignore", "--no-index", "-z", "--stdin")
    return bool(clone.git.run(clone.root, *command, stdin=joined([path]), ok=(0, 1, 128)))


def _known_blobs(base: Base, files: Mapping[str, Path]) -> dict[str, str]:
    store, blobs = base.store, {}
    for place, file in files.items():
        with suppress(OSError):
            blobs[place] = store.blob_id(Folder(file.parent).read(file.name, _LARGEST_SOURCE))
    if not blobs:
        return {}
    asked = "".join(f"{blob}\n" for blob in blobs.values()).encode()
    command = ("cat-file", "--batch-check=%(objectname)")
    known = set(store.run(*command, stdin=asked, env=store.borrowing(store.clone)).splitlines())
    return {place: blob for place, blob in blobs.items() if blob.encode() in known}
