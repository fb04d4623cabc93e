"""Gives a source file the tests of another version of itself."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher

Key = tuple[str, ...]
Edit = tuple[int, int, str]  # a span, and what replaces it


@dataclass(frozen=True)
class Slot:
    """A place in a source file that holds tests, or could: a docstring, or a Rust module's test items."""

    spans: tuple[tuple[int, int], ...]  # what it holds now
    at: int  # where its text goes
    has_tests: bool
    start: str = ""  # written before text that is put there and does not start a line
    end: str = ""  # written after it
    empty: str = ""  # written in place of no text


def transplant(code: str, its_slots: Mapping[Key, Slot], tests: str, their_slots: Mapping[Key, Slot]) -> str:
    """Return `code` with the tests of `tests`. A slot that only one of them has is left alone."""
    edits: list[Edit] = []
    for key, slot in its_slots.items():
        other = their_slots.get(key)
        if other and (slot.has_tests or other.has_tests):
            edits += _edits(code, slot, [tests[start:end] for start, end in other.spans])
    return _edited(code, edits)


def outside_tests(text: str, slots: Mapping[Key, Slot]) -> str:
    return _edited(text, [(*span, "") for slot in slots.values() if slot.has_tests for span in slot.spans])


def _edits(code: str, slot: Slot, wanted: list[str]) -> Iterator[Edit]:
    """The pieces keep their order and their places, since a Rust macro must come before its uses."""
    present = [code[start:end] for start, end in slot.spans]
    places = [slot.spans[0][0] if slot.spans else slot.at, *(end for _, end in slot.spans)]
    for kind, first, last, start, end in SequenceMatcher(None, present, wanted, autojunk=False).get_opcodes():
        if kind == "equal":
            continue
        removed, added = slot.spans[first:last], "".join(wanted[start:end])
        at = removed[-1][0] if removed else places[first]
        if at and added and not added.startswith(("\n", "\r")):
            added = slot.start + added
        yield at, at, added + slot.end if added else slot.empty
        yield from ((*span, "") for span in removed)


def _edited(text: str, edits: list[Edit]) -> str:
    pieces, done = [], 0
    for start, end, new in sorted(edits):
        pieces += [text[done:start], new]
        done = max(done, end)
    return "".join(pieces) + text[done:]
