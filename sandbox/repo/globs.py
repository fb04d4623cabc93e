"""Finds files by glob in a copy, whose overlays are stored outside the folders where they appear.

It matches a name at a time, so that it enters only the folders that can hold a match. The model's glob tool
(worker/globs.py) filters a listing instead, and supports the wider syntax of .gitignore.
"""

import stat
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from sandbox.repo.folder import Folder
from sandbox.repo.glob_syntax import alternatives

Pattern = tuple[str, ...]


def matching(globs: Iterable[str], folders: Mapping[str, Folder]) -> Iterator[tuple[str, Folder, str]]:
    """Yield each matching regular file's path, folder and path in it. `folders` is keyed by mount point."""
    for top, folder in folders.items():
        patterns = {PurePosixPath(each).parts for glob in globs for each in alternatives(glob)}
        for name in PurePosixPath(top).parts:
            patterns = _after(patterns, name)
        pending = [("", patterns)]
        while pending:
            parent, patterns = pending.pop()
            try:
                listing = folder.list(parent) if patterns else {}
            except OSError:
                continue
            for path, status in listing.items():
                rest = _after(patterns, path.rpartition("/")[2])
                if stat.S_ISDIR(status.st_mode):
                    pending.append((path, rest - {()}))
                elif stat.S_ISREG(status.st_mode) and rest & {(), ("**",)}:
                    yield f"{top}/{path}" if top else path, folder, path


def _after(patterns: set[Pattern], name: str) -> set[Pattern]:
    """Return what is left of each pattern after it has matched one more name."""
    rest = set()
    for pattern in filter(None, patterns):
        if pattern[0] == "**":
            rest |= {pattern} | _after({pattern[1:]}, name)
        elif fnmatchcase(name, pattern[0]):
            rest.add(pattern[1:])
    return rest
