"""Remove the parts of a Markdown text that its rendered page does not show."""

import heapq
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from markdown_it.common.utils import normalizeReference

from bot.guard import blocks

# A tag or an autolink binds tighter than a code span, so a backtick inside one opens nothing.
_TAG = r"""<[A-Za-z][\w-]*+(?>\s++[\w:.-]++(?:\s*+=\s*+(?:[^\s"'=<>`]++|'[^'<]*+'|"[^"<]*+"))?)*+\s*+/?>"""
_INLINE_MARK = re.compile(rf"\\[\\`<]|`+|<!--|{_TAG}|<[A-Za-z][\w+.-]++:[^\s<>]*+>")
_LABEL = re.compile(r"\[([^\[\]]++)\]")
_COMMENT = re.compile(r"<!(?=--).*?(?:-->|\Z)", re.DOTALL)
_DEFINITION = re.compile(
    r"""(?<![^\r\n]) [ \t>*+\d.)-]*+                      # the marks of lists and quotations
    ( \[ (?>[^\[\]\\]|\\.){1,999}+ \]: [\s>]*+            # the label
      (?: <(?>[^<>\r\n\\]|\\.)*+> | \S++ )                # the address
      (?: [\s>]++ (?: "(?>[^"\\]|\\.)*+" | '(?>[^'\\]|\\.)*+' | \((?>[^()\\]|\\.)*+\) ) )?  # the title
    ) [ \t]*+ (?![^\r\n])""",
    re.VERBOSE | re.DOTALL,
)
_PIECE = 1 << 16
_UNPARSED = "(even in code, as the text is too large or complex to parse)"


class _Cut(NamedTuple):
    start: int
    end: int
    kind: str
    replacement: str = ""


def without_hidden_markup(text: str, steps: int = blocks.MAX_STEPS) -> tuple[str, tuple[str, ...]]:
    """Remove comments and unused link definitions, except in code. Return the text and the kinds removed.

    If parsing takes over `steps` steps, code cannot be told from prose, so they are removed from both.
    """
    if "<!--" not in text and "]:" not in text:
        return text, ()
    try:
        return _without(text, sorted(_cuts(text, steps)))
    except blocks.TooComplex:
        pass  # leaving this block frees the parser's state
    return _without(text, heapq.merge(_all_comments(text), _all_definitions(text)))


def _without(text: str, cuts: Iterable[_Cut]) -> tuple[str, tuple[str, ...]]:
    """Apply the cuts, which come in order and may overlap."""
    kept, position = bytearray(), 0  # as UTF-8, since one emoji makes a str four times as large
    kinds: dict[str, None] = {}

    def keep(start: int, end: int) -> None:
        for piece in range(start, end, _PIECE):
            kept.extend(text[piece : min(end, piece + _PIECE)].encode(errors="surrogatepass"))

    for cut in cuts:
        if cut.end > position:
            keep(position, cut.start)
            kept += cut.replacement.encode(errors="surrogatepass")
            kinds[cut.kind] = None
            position = cut.end
    if not kinds:
        return text, ()
    keep(position, len(text))
    return kept.decode(errors="surrogatepass"), tuple(kinds)


def _all_comments(text: str) -> Iterator[_Cut]:
    for comment in _COMMENT.finditer(text):
        yield _Cut(*comment.span(), f"HTML comments {_UNPARSED}")


def _all_definitions(text: str) -> Iterator[_Cut]:
    for definition in _DEFINITION.finditer(text):
        yield _Cut(*definition.span(1), f"link definitions {_UNPARSED}")


def _cuts(text: str, steps: int) -> Iterator[_Cut]:
    spans, definitions = blocks.parse(text, steps)
    labels: set[str] = set()
    position = 0
    for start, end, kind in spans:
        if kind == "inline":
            labels.update(normalizeReference(label) for label in _LABEL.findall(text, start, end))
            yield from _inline_comments(text, start, end)
        while kind == "html_block" and (opening := text.find("<!--", max(start, position), end)) >= 0:
            closing = text.find("-->", opening + 2)  # in raw HTML, one that never closes hides all the rest
            position = closing + 3 if closing >= 0 else len(text)
            yield _Cut(opening, position, "HTML comments")
    for link in definitions:
        if link.label is None or link.label not in labels:
            yield _Cut(link.start, link.end, "hidden link definitions")
        elif link.titled:
            yield _Cut(
                link.start, link.end, "hidden link definitions", f"[{link.label.lower()}]: {link.address}\n"
            )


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
