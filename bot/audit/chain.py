"""Read a bundle's logs, one checked record at a time."""

import codecs
import json
from collections.abc import Iterator
from typing import IO

from pydantic import ValidationError

from bot.audit.events import PUBLISHING, PublishStarted, Sealed
from bot.audit.files import LOG, PUBLISH_LOG, Files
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
    The second log goes on from the `count` and `head` of the first.
    """

    def __init__(self, stream: IO[bytes], name: str = LOG, count: int = 0, head: str = NO_RECORD) -> None:
        self._stream = stream
        self._name = name
        self._before = count
        self.count = count
        self.head = head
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
            place = f"line {number - self._before}" + (f" of {self._name}" if self._before else "")
            raise Mismatch(f"Record {number} {cause}: {place} holds record {record.seq}.")
        if record.prev != self.head:
            raise Mismatch(
                f"Record {max(1, number - 1)} or the next was replaced: record {number} follows another hash."
            )

    def _check_torn(self, line: bytes, number: int) -> None:
        """Raise an error for a line without its hash, unless it is a last record that was cut short."""
        place = f"Line {number - self._before} of {self._name}"
        if len(line) > MAX_LINE_BYTES:
            raise BadInput(f"{place} is longer than any record.", "Give a Glovebox bundle.")
        if number == self._before + 1 and line.startswith(_MARKS):
            raise BadInput(
                f"{self._name} starts with a byte order mark (BOM): an editor has saved it.", _UNTOUCHED
            )
        if line.endswith(b"\r\n") and holds_its_hash(line[:-2] + b"\n"):
            raise BadInput(f"{place} ends in CRLF: an editor or git's autocrlf has converted it.", _UNTOUCHED)
        if not line.endswith(b"\n") and _OPENING.startswith(line[: len(_OPENING)]):
            return
        if (
            number == 1
            and b'"prev"' not in line
            and not holds_its_hash(self._stream.readline(MAX_LINE_BYTES))
        ):
            raise BadInput("This is not a Glovebox audit log.", f"Give a bundle's folder, zip or {LOG}.")
        raise Mismatch(f"Record {number} was edited: its bytes do not give its hash.")


class Logs:
    """The records of the run's log and then of the second log, which are one chain. Iterate once."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self.chains: list[Chain] = []  # one for each log that has been opened

    def __iter__(self) -> Iterator[Record]:
        with self._files.open(LOG) as stream:
            self.chains.append(run := Chain(stream))
            yield from run
        if PUBLISH_LOG not in self._files.names:
            return
        if not run.seal:
            raise Mismatch(
                f"Record {run.count + 1} was dropped or cut: {PUBLISH_LOG} follows a seal, and there is none."
            )
        with self._files.open(PUBLISH_LOG) as stream:
            self.chains.append(publishing := Chain(stream, PUBLISH_LOG, run.count, run.head))
            for record in publishing:
                _check_publishing(record, run.seal, run)
                yield record


def _check_publishing(record: Record, seal: Sealed, run: Chain) -> None:
    """Raise Mismatch unless the record only tells of publishing. The second log cannot improve a verdict."""
    event = record.event
    if not isinstance(event, PUBLISHING):
        raise Mismatch(f"Record {record.seq} is `{event.type}`, which {PUBLISH_LOG} never holds.")
    if record.seq == run.count + 1 and not (isinstance(event, PublishStarted) and event.run_head == run.head):
        raise Mismatch(f"{PUBLISH_LOG} does not start with the head of this {LOG}.")
    if isinstance(event, Sealed) and claims_more(event, seal):
        raise Mismatch(f"Record {record.seq}, the seal of {PUBLISH_LOG}, contradicts the run's.")


def claims_more(later: Sealed, seal: Sealed) -> bool:
    """Whether the second log's seal names other work than the run's, or a better outcome."""
    work = {"base_commit", "tree", "files", "cost_usd", "rule"}
    return (
        later.model_dump(include=work) != seal.model_dump(include=work)
        or (later.outcome.judged and later.outcome != seal.outcome)
        or bool(later.ready and not seal.ready)
    )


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
