"""The hidden first line that identifies Glovebox's own comments. Later releases must read version 1."""

import json
import re
from dataclasses import asdict, dataclass, fields
from typing import Literal

_LINE = re.compile(r"<!-- glovebox:(\d+) (\{.*?\}) -->")


@dataclass(frozen=True)
class Marker:
    """A marker's fields. Anyone can type a marker, so trust it only in the bot's own comments."""

    kind: Literal["status", "report", "reply", "pull"]
    run: str
    outcome: str | None = None
    artifact: str | None = None  # the bundle's id
    head: str | None = None  # the audit log's head hash
    held: str | None = None  # SHA-256 of a patch that waits for approval
    resumable: bool = False  # the run left something to continue
    review: bool = False  # on a pull request: only a person may mark it ready
    ready: bool = False  # on a pull request: Glovebox left it ready, so a draft is a person's choice
    attempt: int = 1  # of the run: a re-run has markers of its own
    earlier: dict[str, str] | None = None  # the bundles that this run went on from: artifact ids, by head
    lines: dict[str, str] | None = None  # on a pull request: checksums of Glovebox's own lines, by part
    unsealed: dict[str, str] | None = None  # of a killed run: the SHA-256 of its patch and log, by file name

    def __str__(self) -> str:
        given = {name: value for name, value in asdict(self).items() if value}
        if self.attempt == 1:
            del given["attempt"]
        return f"<!-- glovebox:1 {json.dumps(given)} -->"


def is_marked(body: str | None) -> bool:
    return bool(_LINE.match(body or ""))


def removed(text: str) -> str:
    """Return the text without markers, which come along when someone quotes one of Glovebox's comments."""
    return _LINE.sub("", text)


def split(description: str | None) -> tuple[str, Marker | None, str]:
    """Return the text before a description's marker, the marker, and the text after it."""
    text = description or ""
    if not (match := _LINE.search(text)):
        return text, None, ""
    return text[: match.start()], read(match[0]), text[match.end() :]


def read(body: str | None) -> Marker | None:
    match = _LINE.match(body or "")
    if not match or match[1] != "1":
        return None
    try:
        data = json.loads(match[2])
        return Marker(**{field.name: data[field.name] for field in fields(Marker) if field.name in data})
    except (ValueError, TypeError):
        return None
