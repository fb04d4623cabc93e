"""Parse Markdown and rewrite it in a subset that has no HTML, image, heading or disguised link.

Whatever is not known to be harmless is escaped, so safety does not rest on GitHub parsing the original as
we did.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from bot.guard.blocks import TooComplex, bounded
from bot.guard.triggers import BREAK, without_mentions, without_slash_commands

Clean = Callable[[str], str]

_MAX_STEPS = 50_000  # under a second: the report is also written in the few seconds after a signal
_URL = re.compile(r"(https?://[A-Za-z0-9](?:[^\s<>`|\\\"]*[^\s<>`|\\\"'.,;:!?*_~)\]])?)")
# GitHub's bare links run on over a backtick, which would turn the code after it into live text.
_SPECIAL = re.compile(r"[\\`*\[\]<|~$]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|:(?=//)|(?<=[wW]{3})\.")
_BLOCK_START = re.compile(r"^(?:\d{1,9}(?=[.)](?:\s|$))|(?=#+(?:\s|$)|[>=]|[+*]\s|[+*]$|:-|-++(?!\w)))")
_LONG_RUN = re.compile("`{32}")  # GitHub's parser stops counting backticks at 80
_LANGUAGE = re.compile(r"(?!mermaid|geojson|topojson|stl|math|suggestion)[a-z0-9+#-]{1,20}", re.IGNORECASE)


def escape(text: str) -> str:
    """Return Markdown that renders as this plain text. A web address stays a link to itself."""
    parts = _URL.split(text)  # text and addresses alternate
    parts[::2] = [_SPECIAL.sub(r"\\\g<0>", without_mentions(part)) for part in parts[::2]]
    parts[1::2] = [f"<{address}>" for address in parts[1::2]]
    return "".join(parts)


def as_line(markdown: str) -> str:
    """Keep a line of inline Markdown from opening a block."""
    return without_slash_commands(_BLOCK_START.sub(r"\g<0>\\", markdown.strip()))


def _fenced(text: str, shortest: int) -> tuple[str, str]:
    text = _LONG_RUN.sub(rf"\g<0>{BREAK}", text)
    return text, "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def span(code: str) -> str:
    if not code:
        return ""
    code, fence = _fenced(code, 1)
    padding = " " if code.strip(" ") and (code[0] in "` " or code[-1] in "` ") else ""
    return f"{fence}{padding}{code}{padding}{fence}"


def cell_span(code: str) -> str:
    """Return inline code that is safe in a table, with each bar escaped outside the code spans.

    A bar ends a table's cell even inside code, and `\\|` in code shows its backslash outside a table.
    """
    parts = re.split(r"( ?\| ?)", code)  # code and bars alternate
    parts[::2] = map(span, parts[::2])
    parts[1::2] = [bar.replace("|", "\\|") for bar in parts[1::2]]
    return "".join(parts)


def fence(code: str, language: str) -> str:
    """Return a fenced block. A language that GitHub draws is dropped, since a diagram can load an image."""
    code, marks = _fenced(code.removesuffix("\n"), 3)
    if not _LANGUAGE.fullmatch(language):
        language = ""
    return f"{marks}{language}\n{code}\n{marks}"


def prefixed(text: str, first: str, rest: str) -> str:
    """Put `first` before the first line, and `rest` before the others."""
    lines = []
    prefix = first
    for line in text.split("\n"):
        lines.append(prefix + line if line else rest.rstrip())
        prefix = rest
    return "\n".join(lines)


def rewrite(markdown: str, clean: Clean) -> str:
    """Rewrite Markdown in the safe subset. `clean` gets each text with its entities and escapes decoded."""
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("reference")
    try:
        tokens = bounded(parser, _MAX_STEPS).parse(markdown)
    except TooComplex:
        return fence(markdown, "")
    return "\n\n".join(_blocks(iter(tokens), clean))


def _blocks(tokens: Iterator[Token], clean: Clean, cell: bool = False) -> list[str]:
    """Write tokens up to the one that closes their container. The parser bounds the depth."""
    blocks = []
    for token in tokens:
        if token.nesting < 0:
            break
        if token.nesting > 0:
            blocks.append(_container(token, _blocks(tokens, clean, token.tag in ("th", "td"))))
        elif token.type == "inline":
            write_code = cell_span if cell else span
            lines = _inline(token.children or (), clean, write_code).split("\n")
            blocks.append("\n".join(as_line(line) for line in lines if line.strip()))
        elif token.type in ("fence", "code_block"):
            blocks.append(fence(token.content, token.info.strip()))
    return [block for block in blocks if block]


def _container(token: Token, blocks: list[str]) -> str:
    body = "\n\n".join(blocks)
    match token.type:
        case "heading_open":
            return body and "\n".join(f"**{line}**" for line in body.split("\n"))
        case "blockquote_open":
            return prefixed(body, "> ", "> ")
        case "list_item_open":
            marker = f"{token.info}. " if token.info else "- "
            if len(blocks) == 2 and blocks[1].startswith("- "):  # a list may follow a line without a gap
                body = "\n".join(blocks)
            return prefixed(body or BREAK, marker, " " * len(marker))
        case "th_open" | "td_open":
            return body or " "
        case "tr_open":
            return f"| {' | '.join(blocks)} |"
        case "thead_open":
            return f"{body}\n|{' --- |' * body.count(' |')}"
        case "paragraph_open":
            return body
        case _:
            return "\n".join(blocks)


def _inline(tokens: Sequence[Token], clean: Clean, write_code: Clean) -> str:
    parts = [""]
    # Neighbouring texts are escaped as one: apart, `@` and a link's `name` would each look harmless.
    for is_text, group in groupby(_without_links(tokens), key=lambda token: token.type == "text"):
        if is_text:
            parts.append(escape(clean("".join(token.content for token in group)).replace("\n", " ")))
            continue
        for token in group:
            if token.type == "code_inline":
                if next(filter(None, reversed(parts)), "").endswith("`"):
                    parts.append(BREAK)  # two spans that touch would be read as one
                parts.append(write_code(token.content))
            elif token.tag == "br":
                parts.append("\n")
            else:
                parts.append("*" * len(token.markup))
    return "".join(parts)


def _without_links(tokens: Sequence[Token]) -> Iterator[Token]:
    """Replace each link or image by its text, followed by its address."""
    target = ""
    for before, token in pairwise((Token("start", "", 0), *tokens)):
        if token.type == "link_open":
            target = "" if token.markup == "autolink" else str(token.attrs["href"])
        elif token.type == "link_close":
            address = "" if target in ("", before.content) else f" ({target})"
            yield Token("text", "", 0, content=address)
        elif token.type == "image":
            yield Token("text", "", 0, content=f"{token.content or 'image'} ({token.attrs['src']})")
        else:
            yield token
