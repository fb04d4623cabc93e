"""A run's own folder on disk. The run holds a lock on it, so that a later run can tell whether it is dead."""

import fcntl
import os
import re
import secrets
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

from sandbox.repo.folder import remove_tree

ON_DISK = "/var/tmp"
# Folders with such a name get removed, so it must be one that no person would choose.
_NAME = re.compile(r"glovebox-[0-9a-f]{16}\.scratch")
_IN_MEMORY = ("tmpfs", "ramfs")


def temp_folders(environ: Mapping[str, str]) -> list[Path]:
    """Return the folders that may hold runs' scratch folders. The last one is where a new run goes."""
    usual = Path(tempfile.gettempdir()).resolve()
    if is_in_memory(usual):
        for name in filter(None, (environ.get("RUNNER_TEMP"), ON_DISK)):
            if os.path.isdir(name) and os.access(name, os.W_OK | os.X_OK) and not is_in_memory(Path(name)):
                return [usual, Path(name).resolve()]
    return [usual]


def is_in_memory(folder: Path) -> bool:
    device = folder.stat().st_dev
    with suppress(FileNotFoundError), open("/proc/self/mountinfo", errors="replace") as mounts:  # only Linux
        for fields in map(str.split, mounts):
            if fields[2] == f"{os.major(device)}:{os.minor(device)}":
                return fields[fields.index("-") + 1] in _IN_MEMORY
    return False


class Scratch:
    """A new folder, locked until `close` removes it or the process ends."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="glovebox-", dir=temp_folders(environ)[-1]))
        self._lock: int | None = None
        # It is named only once it is locked. Where the file system has no locks, it is never taken for dead.
        with suppress(OSError):
            self._lock = _lock(self.path)
            self.path = self.path.rename(self.path.with_name(f"glovebox-{secrets.token_hex(8)}.scratch"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        remove_tree(self.path)
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None


def dead_folders(environ: Mapping[str, str]) -> Iterator[Path]:
    """Yield this user's scratch folders that no run holds. Each is locked until the next is asked for."""
    for parent in temp_folders(environ):
        for folder in parent.glob("glovebox-*.scratch"):
            try:
                if not _NAME.fullmatch(folder.name) or folder.lstat().st_uid != os.geteuid():
                    continue
                lock = _lock(folder)
            except OSError:
                continue
            try:
                yield folder
            finally:
                os.close(lock)


def scratch_of(path: Path) -> Path | None:
    """Return the scratch folder that `path` is in."""
    return next((above for above in path.parents if _NAME.fullmatch(above.name)), None)


def has_ended(path: Path, environ: Mapping[str, str]) -> bool:
    """Whether `path` is in a scratch folder of these temp folders that is gone, or that no run holds."""
    folder = scratch_of(path)
    if not folder or folder.parent not in temp_folders(environ):
        return False
    try:
        os.close(_lock(folder))
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return True


def _lock(folder: Path) -> int:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor
