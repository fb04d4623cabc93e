"""The syntax of a glob in a setting: its `{a,b}` choices, and the mistakes that make it match nothing."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

MAX_LENGTH = 2000
MAX_ALTERNATIVES = 1000

# An escape and a bracket expression are one token each, so a brace or a comma inside one is plain text.
_TOKEN = re.compile(r"\\.|\[[!^]?\]?[^]]*\]|.", re.DOTALL)
_MISTAKES = (
    (r"^!", "`!` is not supported (`allow-paths` makes exceptions)"),
    (r"\\(?:[\w*]|$)", "a backslash does not separate folders (write `/`, or `[*]` for a star)"),
    (r"(?<=\s)#", "a comment needs a line of its own"),
    (r"(?<=[/{,])\s|\s(?=[,}])", "this space would be part of a name (separate globs with commas)"),
    (r"(?<![^/{,])\.\.(?![^/},])", "`..` matches no path in the repository"),
    (r"(?<=/)(?:/|\.(?![^/]))", "a path has no empty or `.` part"),
    (r"^\.?/?$", "it names no file (`**` names all)"),
    (r"\[:\w+:\]", "named classes are not supported (write a range, such as `[0-9]`)"),
    (r"""^\[["']""", "a list is written without brackets, one glob a line"),
)


class GlobError(ValueError):
    def __init__(self, index: int, why: str) -> None:
        super().__init__(why)
        self.index = index


def check(glob: str) -> None:
    """Raise `GlobError` if the glob does not parse, or could not match what it seems to."""
    if len(glob) > MAX_LENGTH:
        raise GlobError(MAX_LENGTH, f"a glob has at most {MAX_LENGTH:,} characters")
    opened = []
    for token in _TOKEN.finditer(glob):
        if token[0] == "[":
            raise GlobError(token.start(), "this `[` is never closed")
        if token[0] == "{":
            opened.append(token.start())
        elif token[0] == "}" and not opened:
            raise GlobError(token.start(), "this `}` closes nothing")
        elif token[0] == "}":
            opened.pop()
    if opened:
        raise GlobError(opened[-1], "this `{` is never closed")
    for pattern, why in _MISTAKES:
        if found := re.search(pattern, glob):
            raise GlobError(found.start(), why)
    if next(islice(alternatives(glob), MAX_ALTERNATIVES, None), None) is not None:
        raise GlobError(glob.index("{"), f"its braces give over {MAX_ALTERNATIVES:,} choices")


def alternatives(glob: str) -> Iterator[str]:
    """Expand `a.{b,c}` into `a.b` and `a.c`. Braces with no comma, as in a template's folder, stay."""
    pending = [glob]
    while pending:
        text = pending.pop()
        marks = _first_choice(text)
        if not marks:
            yield text
            continue
        choices = [text[start + 1 : end] for start, end in pairwise(marks)]
        pending += [text[: marks[0]] + choice + text[marks[-1] + 1 :] for choice in reversed(choices)]


def _first_choice(glob: str) -> list[int]:
    """Return where the braces and commas of the first outermost choice are, or nothing."""
    opened: list[list[int]] = []
    choices = []
    for token in _TOKEN.finditer(glob):
        if token[0] == "{":
            opened.append([token.start()])
        elif opened and token[0] in (",", "}"):
            opened[-1].append(token.start())
            if token[0] == "}" and len(marks := opened.pop()) > 2:
                choices.append(marks)
    return min(choices, default=[])
