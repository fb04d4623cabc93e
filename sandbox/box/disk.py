"""The disk limit. No backend can put a quota on a bind mount, so the harness watches from outside."""

import os
import shutil
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path

_POLL_SECONDS = 0.1
_RESERVE = 256 << 20
_CLOCK_SLACK_NS = 10_000_000  # file times come from a clock that lags by up to one kernel tick
_BLOCK = 512
# A command that fails for lack of room often deletes what it wrote, so stop a little before none is left.
_MOST_MARGIN, LEAST_ROOM = 32 << 20, 256 << 10
NO_ROOM = "The disk that holds the run's copies is full. Make room, or point TMPDIR at a larger disk"


class DiskFull(Exception):
    """The sandbox wrote more than its limit, or the disk that holds the copies is full."""


class DiskWatch:
    """Calls `on_full` when more than `limit` bytes have been written to the folders, or their disk is full.

    Walking the folders is slow, so it is done only once free space has fallen by enough to reach the limit.
    """

    def __init__(self, folders: Sequence[Path], limit: int, on_full: Callable[[], None]) -> None:
        self._folders = folders
        self._limit = limit
        self._on_full = on_full
        self._since = time.time_ns() - _CLOCK_SLACK_NS
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._counted = 0
        self._free_at_start = self._most_free = self._free() or 0
        self._margin = max(LEAST_ROOM, min(_MOST_MARGIN, self._free_at_start // 32))
        self.full = False
        self.cause = f"The sandbox wrote more than its `disk` limit of {limit >> 20:,} MB"
        threading.Thread(target=self._watch, daemon=True).start()

    def check(self) -> None:
        with self._lock:
            if self.full or self._stopped.is_set() or (free := self._free()) is None:
                return
            self._most_free = max(self._most_free, free)
            if self._counted + self._most_free - free >= self._limit:
                self._count(free)
            if not self.full and free < self._margin:
                self.cause, self.full = NO_ROOM, True
        if self.full:
            self._on_full()

    def stop(self) -> None:
        self._stopped.set()

    def _watch(self) -> None:
        while not self._stopped.wait(_POLL_SECONDS):
            self.check()

    def _count(self, free: int) -> None:
        self._counted, complete = self._written()
        self._most_free = free
        # A walk misses unreadable folders, and files that are deleted but held open.
        unexplained = self._free_at_start - free >= self._limit and (not complete or free < _RESERVE)
        self.full = self._counted >= self._limit or unexplained

    def _free(self) -> int | None:
        try:
            return min((shutil.disk_usage(folder).free for folder in self._folders), default=None)
        except OSError:
            return None

    def _written(self) -> tuple[int, bool]:
        """Return the size of the files changed since the start, and whether every folder could be read.

        Changes are found by ctime, which a command cannot set.
        """
        sizes: dict[int, int] = {}
        complete = True
        pending = [str(folder) for folder in self._folders]
        while pending and not self._stopped.is_set():
            try:
                with os.scandir(pending.pop()) as entries:
                    for entry in entries:
                        found = entry.stat(follow_symlinks=False)
                        if found.st_ctime_ns >= self._since:
                            sizes[found.st_ino] = found.st_blocks * _BLOCK
                        if entry.is_dir(follow_symlinks=False):
                            pending.append(entry.path)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:
                complete = False
        return sum(sizes.values()), complete
