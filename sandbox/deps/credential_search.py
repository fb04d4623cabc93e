"""Finds the credential files in a folder, at any depth."""

import os
import stat
from collections.abc import Container, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from sandbox.deps.credentials import SETTINGS, examine, is_candidate
from sandbox.deps.host_view import HeldBack
from sandbox.deps.packaged import SITES, recorded_files

# Generated, and together most of the files of many installs.
_NOT_SEARCHED = ("/__pycache__", "/.git/objects", "/share/doc/rust/html")
# A process that opens several workspaces reads an install once. Any write changes a ctime.
_REMEMBERED = 50_000


class _Site(NamedTuple):
    """A site-packages folder. What its installers recorded is a package's own, and is not opened."""

    path: str
    changed: int

    def ships(self, file: str) -> bool:
        return file[len(self.path) + 1 :] in _recorded(self) and not SETTINGS.match(file)


def find_credentials(root: Path, skip: Container[str] = (), *, deep: bool = True) -> Iterator[HeldBack]:
    """Yield the credential files in `root`, or `root` if it is one. Links below it are not followed."""
    start = str(root).rfind("/") + 1
    pending: list[tuple[str, _Site | None]] = [(str(root), None)]
    while pending:
        path, site = pending.pop()
        try:
            status = os.stat(path)
        except OSError:
            continue
        if stat.S_ISDIR(status.st_mode):
            if path.endswith(SITES):
                site = _Site(path, status.st_ctime_ns)
            folders, files = _listing(path, status.st_ino, status.st_ctime_ns, site)
            pending += [(each, site) for each in (files + folders if deep else files) if each not in skip]
        elif status.st_size and (held := _examined(path, start, status.st_ino, status.st_ctime_ns)):
            yield held


@lru_cache(maxsize=_REMEMBERED)
def _listing(folder: str, inode: int, changed: int, site: _Site | None) -> tuple[list[str], list[str]]:
    """Return the paths of the folders to enter, and of the files to examine."""
    folders, files = [], []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                if not entry.path.endswith(_NOT_SEARCHED):
                    folders.append(entry.path)
            elif is_candidate(entry.name) and entry.is_file(follow_symlinks=False):
                files.append(entry.path)
    return folders, [file for file in files if not (site and site.ships(file))]


@lru_cache(maxsize=2)
def _recorded(site: _Site) -> set[str]:
    return recorded_files(site.path)


@lru_cache(maxsize=_REMEMBERED)
def _examined(path: str, start: int, inode: int, changed: int) -> HeldBack | None:
    return examine(path, path[start:])
