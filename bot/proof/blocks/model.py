"""The changed code of one source file: its blocks, and the small faults that could be put in them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

# How a probe joins a block: before a statement or a C declaration, or with braces around a bare body.
Joint = Literal["statement", "own line", "elif", "declaration", "body", "result", "yield"]

_SHOWN_LINES = 6


@dataclass(frozen=True)
class Edit:
    start: int  # in characters
    end: int
    text: str


@dataclass(frozen=True)
class Block:
    """Changed statements in one function that run one after another."""

    key: str  # names it in what a run observes
    function: str
    start: int
    end: int
    joint: Joint


@dataclass(frozen=True)
class Fault:
    block: Block
    kind: Literal["negate", "boundary", "drop"]
    edit: Edit
    what: str  # follows "No test fails if"


@dataclass(frozen=True)
class SourceFile:
    path: str
    language: str = ""  # "" if it is not supported, or cannot be read
    text: str = field(default="", repr=False)
    blocks: tuple[Block, ...] = ()
    faults: tuple[Fault, ...] = ()
    changes_function: bool = True  # also by a signature or a deletion, which is no block
    changes_outside: bool = False  # it alters or removes code outside functions
    left_out: bool = False  # it has changed statements that cannot be observed

    def line_at(self, index: int) -> int:
        return self.text.count("\n", 0, index) + 1

    def before(self, index: int) -> str:
        """Return the part of the line that comes before the index."""
        return self.text[self.text.rfind("\n", 0, index) + 1 : index]

    def excerpt(self, start: int, end: int) -> str:
        """Return the first few of the lines that hold this range."""
        rest = self.text[end:].partition("\n")[0]
        lines = (self.before(start) + self.text[start:end] + rest).splitlines()
        return "\n".join(lines[:_SHOWN_LINES] + ["…"] * (len(lines) > _SHOWN_LINES))

    def edited(self, edits: Iterable[Edit]) -> bytes:
        """Return the file with edits that do not overlap. Those at one place keep their order."""
        pieces, done = [], 0
        for edit in sorted(edits, key=lambda each: each.start):
            pieces += [self.text[done : edit.start], edit.text]
            done = edit.end
        return "".join([*pieces, self.text[done:]]).encode()
