"""Remove the parts of a Markdown text that its rendered page does not show."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
# A tag or an autolink binds tighter than a code span, so a backtick inside one opens nothing.
_TAG = r"""<[A-Za-z][\w-]*+(?:\s++[\w:.-]++(?:\s*+=\s*+(?:[^\s"'=<>`]++|'[^'<]*+'|"[^"<]*+"))?)*\s*+/?>"""
_INLINE_MARK = re.compile(rf"\\[\\`<]|`+|<!--|{_TAG}|<[A-Za-z][\w+.-]++:[^\s<>]*+>")
_LABEL = re.compile(r"\[([^\[\]]++)\]")


class _Cut(NamedTuple):
    start: int
    end: int
    kind: str
    replacement: str = ""


def without_hidden_markup(text: str) -> tuple[str, tuple[str, ...]]:
    """Remove comments and unused link definitions, except in code. Return the text and the kinds removed."""
    if "<!--" not in text and "]:" not in text:
        return text, ()
    kept, kinds, position = [], [], 0
    for cut in sorted(_cuts(text)):
        if cut.end > position:
            kept += [text[position : cut.start], cut.replacement]
            kinds.append(cut.kind)
            position = cut.end
    return "".join([*kept, text[position:]]), tuple(dict.fromkeys(kinds))


def _cuts(text: str) -> Iterator[_Cut]:
    # Blocks only: the inline parser keeps no positions, and is quadratic on comments that never close.
    found: dict[str, Any] = {}
    tokens = MarkdownIt("commonmark").enable("table").disable("inline").parse(text, found)
    offsets = [0, *accumulate(len(line) for line in _LINE.findall(text))]
    blocks = {(offsets[token.map[0]], offsets[token.map[1]], token.type) for token in tokens if token.map}
    labels: set[str] = set()
    position = 0
    for start, end, kind in sorted(blocks):
        if kind == "inline":
            labels.update(normalizeReference(label) for label in _LABEL.findall(text, start, end))
            yield from _inline_comments(text, start, end)
        while kind == "html_block" and (opening := text.find("<!--", max(start, position), end)) >= 0:
            closing = text.find("-->", opening + 2)  # in raw HTML, one that never closes hides all the rest
            position = closing + 3 if closing >= 0 else len(text)
            yield _Cut(opening, position, "HTML comments")
    definitions = [(label, link) for label, link in found.get("references", {}).items()]
    for label, link in definitions + [(None, link) for link in found.get("duplicate_refs", ())]:
        start, end = (offsets[line] for line in link["map"])
        if label not in labels:
            yield _Cut(start, end, "hidden link definitions")
        elif link["title"]:
            yield _Cut(start, end, "hidden link definitions", f"[{label.lower()}]: {link['href']}\n")


def _inline_comments(text: str, position: int, end: int) -> Iterator[_Cut]:
    backticks: dict[int, deque[int]] = defaultdict(deque)  # where each run ends, by its length
    for run in re.compile("`+").finditer(text, position, end):
        backticks[len(run[0])].append(run.end())
    last_closing = text.rfind("-->", position, end)
    while mark := _INLINE_MARK.search(text, position, end):
        position = mark.end()
        if mark[0].startswith("`"):
            closers = backticks[len(mark[0])]
            while closers and closers[0] <= position:
                closers.popleft()
            position = closers[0] if closers else position
        elif mark[0] == "<!--" and mark.start() + 2 <= last_closing:
            position = text.index("-->", mark.start() + 2) + 3
            yield _Cut(mark.start(), position, "HTML comments")
