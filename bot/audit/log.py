"""The append-only log of a run."""

import errno
import fcntl
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TypeVar

from bot.audit.events import (
    AttemptDropped,
    CutShort,
    Event,
    Noted,
    PatchTaken,
    Published,
    Sealed,
    VerdictReached,
)
from bot.audit.record import MAX_LINE_BYTES, NO_RECORD, VERSION, encode
from bot.audit.redaction import clean
from sandbox.errors import Unavailable
from sandbox.repo.reserve import Reserve, is_disk_full

_MAKE_ROOM = "Free some disk space, or choose another folder with --out."
_FILES_BYTES = 64 << 20  # for the largest patch that is kept, and the reports
_RECORDS_BYTES = 8 << 20
# What a run may still record once the disk is full. None of these comes before an action.
_Event = TypeVar("_Event", Sealed, VerdictReached)
_ENDING = (CutShort, AttemptDropped, PatchTaken, VerdictReached, Published, Noted, Sealed)


class LogSealed(Exception):
    """The log is sealed or closed, and takes no more records."""


class AuditLog:
    """Writes redacted events to the log, then passes each to the listeners, in order and one at a time.

    It holds disk space for the end of the run. Once it has needed some, it takes only the run's last records.
    """

    def __init__(
        self,
        path: Path,
        redact: Callable[[str], str],
        listeners: Sequence[Callable[[Event], None]] = (),
        *,
        count: int = 0,
        head: str = NO_RECORD,
    ) -> None:
        """`count` and `head` are those of the log that this one goes on from."""
        self.path = path
        self.head = head
        self.sealed = False
        self._redact = redact
        self._listeners = tuple(listeners)
        self._count = count
        self._fault: OSError | None = None
        self._full = False
        self._lock = threading.RLock()  # a listener may append
        try:
            with ExitStack() as stack:
                self._file = stack.enter_context(path.open("xb", buffering=0))
                self.room_for_files = stack.enter_context(closing(Reserve(path.parent, _FILES_BYTES)))
                self.room_for_seal = stack.enter_context(closing(Reserve(path.parent, _RECORDS_BYTES)))
                self._open = stack.pop_all()
        except OSError as error:
            raise self._unavailable(error) from None
        with suppress(OSError):  # tells another run that the folder is taken; some file systems have no locks
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def append(self, event: Event) -> None:
        cleaned = clean(event, self._redact)
        if cleaned.redacted or cleaned.escaped:
            event = event.model_validate(cleaned.fields)
        with self._lock:
            if self._fault:
                raise self._unavailable(self._fault)
            if self.sealed or self._file.closed:
                raise LogSealed
            self._refuse_if_full(event)
            line, digest = encode(
                {
                    "v": VERSION,
                    "seq": self._count + 1,
                    "time": datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
                    "prev": self.head,
                    "redacted": cleaned.redacted,
                    "escaped": cleaned.escaped,
                    "event": cleaned.fields,
                }
            )
            try:
                self._write(line)
            except OSError as error:
                self._fault = error  # a record after a torn one would be lost with it
                raise self._unavailable(error) from None
            self._count += 1
            self.head = digest
            self.sealed = isinstance(event, Sealed)
            for listener in self._listeners:
                listener(event)
            self._refuse_if_full(event)

    def redacted(self, event: _Event) -> _Event:
        """Return the event as `append` will record it."""
        return type(event).model_validate(clean(event, self._redact).fields)

    def close(self) -> None:
        with self._lock:
            self._open.close()

    def _refuse_if_full(self, event: Event) -> None:
        if self._full and not isinstance(event, _ENDING):
            raise Unavailable(
                f"The disk that holds the bundle in {self.path.parent} is full, and nothing runs unrecorded.",
                _MAKE_ROOM,
            )

    def _write(self, line: bytes) -> None:
        """Write a line without buffering, so that it survives if the process is killed."""
        if len(line) > MAX_LINE_BYTES:
            raise OSError(errno.EFBIG, f"a record of {len(line):,} bytes is too large")
        if not os.fstat(self._file.fileno()).st_nlink:
            raise OSError(errno.ENOENT, "the file was removed")
        rest = memoryview(line)
        while rest:
            try:
                written = self._file.write(rest)
            except OSError as error:
                if not is_disk_full(error):
                    raise
                self._full = True
                written = self.room_for_seal.spend(partial(self._file.write, rest), len(rest))
            rest = rest[written:]

    def _unavailable(self, error: OSError) -> Unavailable:
        return Unavailable(
            f"The audit log {self.path} cannot be written ({error.strerror}), and nothing runs unrecorded.",
            _MAKE_ROOM,
        )
