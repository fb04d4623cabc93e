"""Read a log, one checked record at a time."""

import codecs
import json
from collections.abc import Iterator
from typing import IO

from pydantic import ValidationError

from bot.audit.events import Sealed
from bot.audit.files import LOG
from bot.audit.record import MAX_LINE_BYTES, NO_RECORD, VERSION, Record, holds_its_hash
from bot.audit.text import one_line
from sandbox.errors import BadInput

_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_OPENING = b'{"v":'
_UNTOUCHED = "The hashes cover the exact bytes: check the artifact's zip itself."


class Mismatch(Exception):
    """The bundle can be read, but is not what the run wrote."""


class Chain:
    """A log's records, to iterate once.

    Raises Mismatch at the first bad record, and BadInput if the stream is not an audit log.
    """

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.count = 0
        self.head = NO_RECORD
        self.seal: Sealed | None = None
        self.torn = False  # the writer died in the middle of a last record

    def __iter__(self) -> Iterator[Record]:
        while line := self._stream.readline(MAX_LINE_BYTES + 1):
            number = self.count + 1
            if self.seal:
                raise Mismatch(f"Record {number} was appended after the seal.")
            if not holds_its_hash(line):
                self._check_torn(line, number)
                self.torn = True
                break
            record = _parse(line, number)
            self._check_link(record, number)
            self.count, self.head = number, record.hash
            if isinstance(record.event, Sealed):
                self.seal = record.event
            yield record
        if not self.count:
            raise BadInput(f"{LOG} holds no record.", "The run ended before it began: see the job's log.")

    def _check_link(self, record: Record, number: int) -> None:
        if record.seq != number:
            cause = "was dropped or moved" if record.seq > number else "was inserted or repeated"
            raise Mismatch(f"Record {number} {cause}: line {number} holds record {record.seq}.")
        if record.prev != self.head:
            raise Mismatch(
                f"Record {max(1, number - 1)} or the next was replaced: record {number} follows another hash."
            )

    def _check_torn(self, line: bytes, number: int) -> None:
        """Raise an error for a line without its hash, unless it is a last record that was cut short."""
        if len(line) > MAX_LINE_BYTES:
            raise BadInput(f"Line {number} of {LOG} is longer than any record.", "Give a Glovebox bundle.")
        if number == 1 and line.startswith(_MARKS):
            raise BadInput(f"{LOG} starts with a byte order mark (BOM): an editor has saved it.", _UNTOUCHED)
        if line.endswith(b"\r\n") and holds_its_hash(line[:-2] + b"\n"):
            raise BadInput(
                f"Line {number} of {LOG} ends in CRLF: an editor or git's autocrlf has converted it.",
                _UNTOUCHED,
            )
        if not line.endswith(b"\n") and _OPENING.startswith(line[: len(_OPENING)]):
            return
        if (
            number == 1
            and b'"prev"' not in line
            and not holds_its_hash(self._stream.readline(MAX_LINE_BYTES))
        ):
            raise BadInput("This is not a Glovebox audit log.", f"Give a bundle's folder, zip or {LOG}.")
        raise Mismatch(f"Record {number} was edited: its bytes do not give its hash.")


def _parse(line: bytes, number: int) -> Record:
    try:
        return Record.model_validate_json(line)
    except ValidationError as error:
        fault = error.errors(include_url=False)[0]
        detail = one_line(f"{'.'.join(map(str, fault['loc'])) or 'the line'}: {fault['msg']}")
        raise BadInput(
            f"Record {number} is not in a format that this release knows ({detail}).",
            "If a later release wrote the bundle, upgrade Glovebox.",
        ) from None


def result_json(seal: Sealed, head: str) -> bytes:
    """Return the bytes of result.json. Unset fields are left out, so that old bundles still match."""
    fields = seal.model_dump(mode="json", exclude={"type"}, exclude_unset=True)
    return json.dumps({"v": VERSION, **fields, "audit_head": head}, indent=2, sort_keys=True).encode() + b"\n"
