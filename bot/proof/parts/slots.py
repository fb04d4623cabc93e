"""Gives a source file the tests of another version of itself."""

from collections.abc import Mapping
from dataclasses import dataclass

Key = tuple[str, ...]


@dataclass(frozen=True)
class Slot:
    """A place in a source file that holds tests, or could: a docstring, or a Rust module's test items."""

    spans: tuple[tuple[int, int], ...]  # what it holds now
    at: int  # where its text goes
    has_tests: bool
    end: str = ""  # written after text that is put there
    empty: str = ""  # written in place of no text


def transplant(code: str, its_slots: Mapping[Key, Slot], tests: str, their_slots: Mapping[Key, Slot]) -> str:
    """Return `code` with the tests of `tests`. A slot that only one of them has is left alone."""
    edits = []
    for key, slot in its_slots.items():
        other = their_slots.get(key)
        if not other or not (slot.has_tests or other.has_tests):
            continue
        wanted = _text(tests, other)
        if wanted != _text(code, slot):
            edits.append((slot.at, slot.at, wanted + slot.end if wanted else slot.empty))
            edits += [(start, end, "") for start, end in slot.spans]
    pieces, done = [], 0
    for start, end, text in sorted(edits):
        pieces += [code[done:start], text]
        done = end
    return "".join(pieces) + code[done:]


def _text(source: str, slot: Slot) -> str:
    return "\n".join(source[start:end] for start, end in slot.spans)
