"""Folders that a sandbox may have written: no link is followed, and only regular files are opened."""

import errno
import os
import shutil
import stat
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_MAX_DEPTH = 200
_REMOVAL_SECONDS = 2


class User(NamedTuple):
    uid: int
    gid: int

    def own(self, path: str | Path, dir_fd: int | None = None) -> None:
        if self.uid != os.geteuid():
            os.chown(path, self.uid, self.gid, dir_fd=dir_fd, follow_symlinks=False)

    def own_all(self, root: Path) -> None:
        if self.uid != os.geteuid():
            self.own(root)
            for _, folders, files, descriptor in os.fwalk(root):
                for name in (*folders, *files):
                    self.own(name, descriptor)

    def new_folder(self, path: Path) -> Path:
        path.mkdir()
        self.own(path)
        return path


def ancestors(path: str) -> Iterator[str]:
    """Yield the folders above a relative path, nearest first."""
    while path := path.rpartition("/")[0]:
        yield path


def folders_of(paths: Iterable[str]) -> set[str]:
    parents = {path.rpartition("/")[0] for path in paths} - {""}
    return parents | {folder for parent in parents for folder in ancestors(parent)}


@dataclass(frozen=True)
class Folder:
    """Paths are relative to `root`, which is "" itself. Every failure raises `OSError`."""

    root: Path

    def list(self, path: str, wanted: Callable[[str], object] = bool) -> dict[str, os.stat_result]:
        """Return the folder's entries whose names `wanted` accepts, by path."""
        prefix = f"{path}/" if path else ""
        with self._open(path) as folder, os.scandir(folder) as entries:
            return {
                prefix + entry.name: entry.stat(follow_symlinks=False)
                for entry in entries
                if wanted(entry.name)
            }

    def walk(self, path: str = "") -> Iterator[tuple[str, os.stat_result]]:
        """Yield everything that can be listed under `path`, parents first."""
        pending = [path]
        while pending:
            with suppress(OSError):
                listing = self.list(pending.pop())
                pending += (name for name, status in listing.items() if stat.S_ISDIR(status.st_mode))
                yield from listing.items()

    def read(self, path: str, limit: int) -> bytes:
        parent, _, name = path.rpartition("/")
        with self._open(parent) as folder:
            if not stat.S_ISREG(os.lstat(name, dir_fd=folder).st_mode):
                raise OSError(errno.EINVAL, "Not a regular file", path)
            descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        with open(descriptor, "rb") as file:
            size = os.fstat(descriptor).st_size
            if size > limit:
                raise OSError(errno.EFBIG, "File too large", path)
            return file.read(size)

    def text(self, path: str, limit: int = 10_000_000) -> str:
        """Return a file's text, or "" if it cannot be read."""
        try:
            return os.fsdecode(self.read(path, limit))
        except OSError:
            return ""

    def link(self, path: str) -> bytes:
        parent, _, name = path.rpartition("/")
        with self._open(parent) as folder:
            return os.readlink(os.fsencode(name), dir_fd=folder)

    def make_folder(self, path: str, user: User) -> None:
        with self._open(path, maker=user):
            pass

    def make_file(self, path: str, user: User) -> None:
        """Create a regular file to mount on, unless one exists."""
        parent, _, name = path.rpartition("/")
        with self._open(parent, maker=user) as folder:
            with suppress(FileExistsError):
                os.close(os.open(name, os.O_CREAT | os.O_EXCL, 0o644, dir_fd=folder))
                user.own(name, folder)
            if not stat.S_ISREG(os.lstat(name, dir_fd=folder).st_mode):
                raise OSError(errno.EINVAL, "Not a regular file", path)

    def replace(self, path: str, content: bytes, user: User) -> None:
        """Put a new, executable file at the path, with a time that is older than any run."""
        parent, _, name = path.rpartition("/")
        with self._open(parent, maker=user) as folder:
            with suppress(FileNotFoundError):
                os.unlink(name, dir_fd=folder)
            with open(
                os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o755, dir_fd=folder), "wb"
            ) as file:
                file.write(content)
            os.utime(name, (1, 1), dir_fd=folder, follow_symlinks=False)
            user.own(name, folder)

    @contextmanager
    def _open(self, path: str, maker: User | None = None) -> Iterator[int]:
        names = path.split("/") if path else []
        if ".." in names or len(names) > _MAX_DEPTH:
            raise OSError(errno.EINVAL, "Not a path inside the folder", path)
        folder = os.open(self.root, _FOLDER)
        try:
            for name in names:
                if maker:
                    with suppress(FileExistsError):
                        os.mkdir(name, dir_fd=folder)
                        maker.own(name, folder)
                parent, folder = folder, os.open(name, _FOLDER, dir_fd=folder)
                os.close(parent)
            yield folder
        finally:
            os.close(folder)


def copy_tree(source: Path, target: Path, user: User) -> None:
    """Copy a file, a link or a folder with its times. Skip sockets, devices and unreadable files."""
    inside = Folder(source).walk()  # nothing, unless it is a folder
    for path, status in (("", source.lstat()), *inside):
        if stat.S_ISDIR(status.st_mode):
            user.new_folder(target / path)
        elif stat.S_ISLNK(status.st_mode) or stat.S_ISREG(status.st_mode):
            with suppress(PermissionError):
                shutil.copy2(source / path, target / path, follow_symlinks=False)
                user.own(target / path)


def remove_tree(root: Path) -> None:
    """Remove a tree. A huge one is finished in a background thread, which the process waits for at exit."""
    remover = threading.Thread(target=_remove_tree, args=(root,), daemon=False)
    remover.start()
    remover.join(_REMOVAL_SECONDS)


def _remove_tree(root: Path) -> None:
    """Remove everything that can be removed, at any depth and with any permissions."""
    pending = [str(root)]
    while pending:
        folder = pending.pop()
        with suppress(OSError):
            # Each folder is moved up to the root, so that no path grows too long to name.
            for entry in list(os.scandir(folder)):
                with suppress(OSError):
                    if not entry.is_dir(follow_symlinks=False):
                        os.unlink(entry.path)
                    elif not _remove_if_empty(entry.path):
                        os.chmod(entry.path, 0o700)
                        os.rename(entry.path, moved := f"{root}/.removing-{entry.inode()}")
                        pending.append(moved)
        _remove_if_empty(folder)
    _remove_if_empty(str(root))


def _remove_if_empty(folder: str) -> bool:
    try:
        os.rmdir(folder)
    except OSError:
        return False
    return True
