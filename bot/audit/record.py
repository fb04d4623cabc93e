"""One line of the log. Every later release must read this layout, so it changes only with `VERSION`.

    {"v":1,"seq":7,"time":"...","prev":"...","redacted":[],"escaped":[],"event":{...},"hash":"..."}

`hash` is the SHA-256 of the line's bytes without that last member, so a check needs no canonical JSON.
Lines are printable ASCII: no tool splits one in two, and none holds a terminal escape.
"""

import hashlib
import json
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, Field

from bot.audit.events import Event, Value

VERSION = 1
NO_RECORD = "0" * 64
MAX_LINE_BYTES = 128 * 1024**2

_HASH_MEMBER = b',"hash":"%s"}\n'
_HASH_MEMBER_LENGTH = len(_HASH_MEMBER % NO_RECORD.encode())

Hash = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


class Record(Value):
    """One line of a Glovebox audit log."""

    v: Literal[1] = Field(description="The version of the format.")
    seq: int = Field(ge=1, description="The record's number. A second log's go on from the first's.")
    time: AwareDatetime = Field(description="When it was written, by the runner's clock.")
    prev: Hash = Field(description="The `hash` of the record before; zeros in the first.")
    redacted: list[str] = Field(description="The event's fields from which a secret was removed.")
    escaped: list[str] = Field(description="The event's fields that held a value which JSON cannot carry.")
    event: Event = Field(discriminator="type")
    hash: Hash = Field(description="The SHA-256 of this line, less this member and the line feed.")


def encode(members: dict[str, Any]) -> tuple[bytes, str]:
    """Return the line for a record's members, and its hash."""
    body = json.dumps(members, separators=(",", ":"), allow_nan=False).encode()
    digest = hashlib.sha256(body).hexdigest()
    return body[:-1] + _HASH_MEMBER % digest.encode(), digest


def holds_its_hash(line: bytes) -> bool:
    digest = hashlib.sha256(line[:-_HASH_MEMBER_LENGTH] + b"}").hexdigest()
    return line.endswith(_HASH_MEMBER % digest.encode())
