"""The append-only log of a run."""

import errno
import fcntl
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from bot.audit.events import Event, Sealed
from bot.audit.record import MAX_LINE_BYTES, NO_RECORD, VERSION, encode
from bot.audit.redaction import clean
from sandbox.errors import Unavailable


class LogSealed(Exception):
    """The log is sealed or closed, and takes no more records."""


class AuditLog:
    """Writes redacted events to the log, then passes each to the listeners, in order and one at a time."""

    def __init__(
        self, path: Path, redact: Callable[[str], str], listeners: Sequence[Callable[[Event], None]] = ()
    ) -> None:
        self.path = path
        self.head = NO_RECORD
        self.sealed = False
        self._redact = redact
        self._listeners = tuple(listeners)
        self._count = 0
        self._fault: OSError | None = None
        self._lock = threading.RLock()  # a listener may append
        try:
            self._file = path.open("xb", buffering=0)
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

    def redacted(self, seal: Sealed) -> Sealed:
        """Return the seal as `append` will record it."""
        return Sealed.model_validate(clean(seal, self._redact).fields)

    def close(self) -> None:
        with self._lock:
            self._file.close()

    def _write(self, line: bytes) -> None:
        """Write a line without buffering, so that it survives if the process is killed."""
        if len(line) > MAX_LINE_BYTES:
            raise OSError(errno.EFBIG, f"a record of {len(line):,} bytes is too large")
        if not os.fstat(self._file.fileno()).st_nlink:
            raise OSError(errno.ENOENT, "the file was removed")
        rest = memoryview(line)
        while rest:
            rest = rest[self._file.write(rest) :]

    def _unavailable(self, error: OSError) -> Unavailable:
        return Unavailable(
            f"The audit log {self.path} cannot be written ({error.strerror}), and nothing runs unrecorded.",
            "Free some disk space, or choose another folder with --out.",
        )
