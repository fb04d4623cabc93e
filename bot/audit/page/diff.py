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


def marked_lines(file: FileDiff, findings: Sequence[events.Finding]) -> dict[int, list[int]]:
    """Return the indexes of the lines that each finding is about, by the finding's number."""
    marks = {}
    for number, finding in enumerate(findings, 1):
        lines = enumerate(file.lines if finding.path == file.path else ())
        if indexes := [index for index, line in lines if _is_about(finding, line)]:
            marks[number] = indexes
    return marks


def _is_about(finding: events.Finding, line: Line) -> bool:
    last = max(finding.line, finding.last_line)
    if line.kind == "removed":  # lines that were removed from the end of a file come after its last line
        return finding.id == "unneeded" and finding.line <= line.at <= last + 1
    return line.kind == "added" and finding.line <= line.at <= last


def _unquote(path: str) -> str:
    """Decode the octal escapes that git writes for the non-ASCII bytes of a name."""
    raw = re.sub(rb"\\([0-3][0-7]{2})", lambda octal: bytes([int(octal[1], 8)]), path.encode())
    return raw.decode(errors="backslashreplace")
