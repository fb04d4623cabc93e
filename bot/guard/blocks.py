"""Find the blocks of a Markdown text that can hide something, with a bound on time and memory."""

import re
from array import array
from dataclasses import dataclass
from itertools import chain
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

MAX_STEPS = 300_000  # a step is one look at a line: a list item takes about four, a fenced block one
_MAX_MARKS = 400_000  # each costs the parser, or whoever reads its result, about 100 bytes
_MARKS = "\n\r|`[<"
_LONGEST_LINE = 100_000  # outside code
_CHARACTERS_A_STEP = 50
_DEFINITION_STEPS = 30  # for each line of a link definition, the parser copies all the earlier ones
_LINE_END = re.compile(r"\r\n?|\n")
_KEPT = ("inline", "html_block")


class TooComplex(Exception):
    """Parsing the text would take too much time or memory."""


@dataclass(frozen=True)
class Definition:
    start: int
    end: int
    label: str | None  # None if an earlier definition has the same label
    address: str
    titled: bool


class _Tokens(list[Token]):
    """Notes the lines of prose and HTML tokens, and stores no token."""

    def __init__(self) -> None:
        self.spans: set[tuple[int, int, str]] = set()
        self._last: Token | None = None

    def append(self, token: Token) -> None:
        last, self._last = self._last, token  # the parser fills a token in after it appends it
        if last and last.map and last.type in _KEPT:
            self.spans.add((last.map[0], last.map[1], last.type))


class _State(StateBlock):
    def getLines(self, begin: int, end: int, indent: int, keepLastLF: bool) -> str:
        """Copy no block's text, since only its position is used."""
        return ""


def bounded(parser: MarkdownIt, steps: int) -> MarkdownIt:
    """Make the parser raise `TooComplex` after `steps` steps, since it is quadratic on some texts."""

    def count_step(state: StateBlock, line: int, _end: int, is_lookahead: bool) -> bool:
        nonlocal steps
        length = state.eMarks[line] - state.bMarks[line]
        steps -= 1 + length // _CHARACTERS_A_STEP
        if is_lookahead and state.parentType == "reference":
            steps -= _DEFINITION_STEPS
        if steps < 0 or length > _LONGEST_LINE:
            raise TooComplex
        return False

    everywhere = ["paragraph", "reference", "blockquote", "list"]
    parser.block.ruler.before("table", "count_step", count_step, {"alt": everywhere})
    return parser


def parse(text: str, steps: int) -> tuple[list[tuple[int, int, str]], list[Definition]]:
    """Return the start, end and kind of each prose and HTML block, in order, and the link definitions."""
    if sum(map(text.count, _MARKS)) > _MAX_MARKS:
        raise TooComplex
    parser = bounded(MarkdownIt("commonmark").enable("table"), steps)
    tokens = _Tokens()
    found: dict[str, Any] = {}
    # Blocks only: the inline parser keeps no positions, and is quadratic on comments that never close.
    state = _State(text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "?"), parser, found, tokens)
    parser.block.tokenize(state, 0, state.lineMax)
    del state
    tokens.append(Token("end", "", 0))
    offsets = array("q", chain([0], (end.end() for end in _LINE_END.finditer(text)), [len(text)]))
    links = [
        *found.get("references", {}).items(),
        *((None, link) for link in found.get("duplicate_refs", ())),
    ]
    definitions = [
        Definition(offsets[link["map"][0]], offsets[link["map"][1]], label, link["href"], bool(link["title"]))
        for label, link in links
    ]
    return sorted((offsets[first], offsets[last], kind) for first, last, kind in tokens.spans), definitions
