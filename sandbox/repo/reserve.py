"""Disk space that is set aside for the end of a run."""

import errno
import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import IO, TypeVar

T = TypeVar("T")

_STEP = 64 << 10


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def has_room(folder: Path, size: int) -> bool:
    """Whether this process can write `size` bytes there. Unlike the free space, this counts quotas."""
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            _allocate(file, size)
    except OSError as error:
        if not is_disk_full(error):
            raise
        return False
    return True


class Reserve:
    """Holds `size` bytes, or a quarter of the free space if that is less.

    They are in a file with no name, which goes when the process ends, however it ends.
    """

    def __init__(self, folder: Path, size: int) -> None:
        self._size = min(size, shutil.disk_usage(folder).free // 4)
        self._lock = threading.Lock()
        self._file = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
        try:
            _allocate(self._file, self._size)
        except OSError as error:
            if not is_disk_full(error):  # under a quota, it keeps what it got
                self._file.close()
                raise

    def spend(self, write: Callable[[], T], size: int) -> T:
        """Call `write`, which writes `size` bytes. If the disk is full, give back that much and try again.

        The rest stays held, because whatever filled the disk may still be writing.
        """
        while True:
            try:
                return write()
            except OSError as error:
                if not (is_disk_full(error) and self._give_back(size + _STEP)):
                    raise

    def close(self) -> None:
        """Give all of it back."""
        with self._lock:
            self._size = 0
            self._file.close()

    def _give_back(self, size: int) -> bool:
        with self._lock:
            if not self._size:
                return False
            self._size = max(0, self._size - size)
            self._file.truncate(self._size)
            return True


def _allocate(file: IO[bytes], size: int) -> None:
    if sys.platform != "linux":
        file.write(bytes(size))
    elif size:
        os.posix_fallocate(file.fileno(), 0, size)
