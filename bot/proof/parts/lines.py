"""A file's bytes as text and lines, with no byte lost, and how its lines move."""

import io
from difflib import SequenceMatcher
from functools import lru_cache


def text_of(content: bytes) -> str:
    return content.decode(errors="surrogateescape")


def bytes_of(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def lines_of(text: str) -> list[str]:
    """The lines as git counts them, each with its ending."""
    return list(io.StringIO(text))


@lru_cache(maxsize=64)
def _edits(before: bytes, after: bytes) -> list[tuple[str, int, int, int, int]]:
    return list(SequenceMatcher(None, before.split(b"\n"), after.split(b"\n")).get_opcodes())


def changed_lines(before: bytes, after: bytes) -> set[int]:
    """The numbers, from 1, of the lines that `after` adds or alters."""
    edits = _edits(before, after)
    return {line + 1 for tag, _, _, start, end in edits if tag != "equal" for line in range(start, end)}


def moved_line(before: bytes, after: bytes, line: int) -> range:
    """Where a line of `before` is in `after`: one line, or those that replace it."""
    for tag, old_start, old_end, start, end in _edits(before, after):
        if old_start < line <= old_end:
            kept = start + line - old_start
            return range(kept, kept + 1) if tag == "equal" else range(start + 1, end + 1)
    return range(0)
