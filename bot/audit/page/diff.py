"""Split changes.patch into files and numbered lines for the page."""

import io
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from bot.audit import events

_MAX_LINES = 20_000  # a browser on a phone stalls on many more
_HUNK = re.compile(r"@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})")
_PATHS = re.compile(r'diff --git "?a/(.*?)"? "?b/\1"?')
_HIDDEN_HEADERS = ("index ", "--- ", "+++ ")


@dataclass(frozen=True)
class Line:
    kind: str  # added, removed, same or note
    text: str
    number: int | None = None
    at: int = 0  # the patched file's line at or after this one


@dataclass(frozen=True)
class FileDiff:
    path: str
    lines: list[Line] = field(default_factory=list)

    def count(self, kind: str) -> int:
        return sum(line.kind == kind for line in self.lines)


def split_diff(diff: bytes) -> tuple[list[FileDiff], bool]:
    """Return the diff's files, and whether lines were left off."""
    files: list[FileDiff] = []
    stream, part, old, new = io.BytesIO(diff), "header", 0, 0
    for raw in itertools.islice(stream, _MAX_LINES):
        text = raw.decode(errors="backslashreplace").removesuffix("\n").removesuffix("\r")
        if text.startswith("diff --git ") or not files:
            named = _PATHS.fullmatch(text)
            files.append(FileDiff(_unquote(named[1]) if named else text.removeprefix("diff --git ")))
            part = "header"
        elif hunk := _HUNK.match(text):
            part, old, new = "hunk", int(hunk[1]), int(hunk[2])
            files[-1].lines.append(Line("note", text))
        elif part == "hunk":
            kind = {"+": "added", "-": "removed", "\\": "note"}.get(text[:1], "same")
            files[-1].lines.append(Line(kind, text, {"removed": old, "note": None}.get(kind, new), new))
            old += kind in ("removed", "same")
            new += kind in ("added", "same")
        elif part == "header" and not text.startswith(_HIDDEN_HEADERS):
            files[-1].lines.append(Line("note", text))
            if text == "GIT binary patch":
                part = "binary"
    return files, bool(stream.read(1))


def marked_lines(file: FileDiff, hunks: Sequence[events.Hunk]) -> dict[int, int]:
    """For the index of each changed line that is in one of the hunks, that hunk's number."""
    marks = {}
    for number, hunk in enumerate(hunks, 1):
        for index, line in enumerate(file.lines if hunk.path == file.path else ()):
            # Lines that were removed from the end of a file come after its last line.
            last = hunk.last + 1 if line.kind == "removed" else hunk.last
            if line.kind in ("added", "removed") and hunk.first <= line.at <= last:
                marks[index] = number
    return marks


def _unquote(path: str) -> str:
    """Decode the octal escapes that git writes for the non-ASCII bytes of a name."""
    raw = re.sub(rb"\\([0-3][0-7]{2})", lambda octal: bytes([int(octal[1], 8)]), path.encode())
    return raw.decode(errors="backslashreplace")
