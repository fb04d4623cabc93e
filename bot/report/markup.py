"""Markdown that fits a size, from text that may hold anything. All of it passes the outbound filter."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from bot import manual
from bot.guard.outbound import Outbound

_CODE_SPAN = re.compile(r"`([^`]+)`")
_EXCERPT_LINES = 15


@dataclass(frozen=True)
class Room:
    """How much of each kind of thing fits."""

    items: int
    steps: int
    prose: int
    line: int = 1_000


# The steps are cut first and the names of tests last.
_ROOMS = (
    Room(items=1_000, steps=400, prose=40_000),
    Room(items=1_000, steps=40, prose=30_000),
    Room(items=400, steps=20, prose=8_000),
    Room(items=100, steps=20, prose=8_000, line=400),
    Room(items=20, steps=0, prose=3_000, line=200),
    Room(items=3, steps=0, prose=500, line=100),
)


def fitted(render: Callable[[Room], Iterable[str]], limit: int) -> str:
    for room in _ROOMS:
        blocks = [block for block in render(room) if block]
        if len(_join(blocks).encode()) <= limit:
            break
    while len(_join(blocks).encode()) > limit:
        blocks.pop()
    return _join(blocks)


def _join(blocks: Sequence[str]) -> str:
    return "\n".join(f"{block}\n" for block in blocks)


@dataclass(frozen=True)
class Markup:
    outbound: Outbound
    room: Room
    terminal: bool = False

    def entry(self, id: str) -> str:
        return f"({self.code(id) if self.terminal else self.link(id)})"

    def link(self, id: str) -> str:
        return f"[{self.code(id)}]({manual.address(self.outbound.exact(id)[:60])})"

    def section(self, title: str, body: str) -> Iterator[str]:
        if body:
            yield f"### {title}\n\n{body}"

    def names(self, title: str, names: Sequence[str], most: int | None = None) -> str:
        if len(names) <= 1:
            return f"- **{title}:** {self.code(names[0])}" if names else ""
        shown = [self.code(name) for name in names[: self.room.items]]
        return f"- **{title}:**\n{self.bullets(shown, most, indent='  ', total=len(names))}"

    def bullets(self, items: Iterable[str], most: int | None = None, indent: str = "", total: int = 0) -> str:
        every = list(items)
        lines = every[: min(self.room.items, most or self.room.items)]
        if more := (total or len(every)) - len(lines):
            lines.append(f"and {more:,} more")
        return "\n".join(f"{indent}- {line}" for line in lines)

    def sentence(self, text: str) -> str:
        """The harness's own words, in which backticks mark the names, and nothing else is markup."""
        parts = _CODE_SPAN.split(" ".join(self.cut(text).split()))
        parts[::2] = map(self.prose, parts[::2])
        parts[1::2] = map(self.outbound.code, parts[1::2])
        return "".join(parts)

    def prose(self, text: str) -> str:
        """Filtered text that keeps a space at either end."""
        start = " " if text.startswith(" ") else ""
        end = " " if text[1:].endswith(" ") else ""
        return start + self.outbound.inline(text) + end

    def code(self, name: str) -> str:
        return self.outbound.code(self.cut(name))

    def quote(self, text: str) -> str:
        quoted = self.outbound.quote(self.cut(text.strip(), self.room.prose))
        if len(text.strip()) > self.room.prose:
            return f"{quoted}\n\nThe audit log has the rest."
        return quoted

    def excerpt(self, text: str) -> str:
        lines = self.outbound.exact(text).strip("\n").splitlines()[-_EXCERPT_LINES:]
        return self.outbound.block("\n".join(self.cut(line, 200) for line in lines)) if text.strip() else ""

    def cut(self, text: str, length: int = 0) -> str:
        length = length or self.room.line
        if len(text) <= length:
            return text
        # Filtered first, since the filter would not recognise half of a secret.
        return self.outbound.exact(text[: length + 10_000])[: length - 1] + "…"
