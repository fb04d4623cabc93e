"""Python source: its statements, and the docstrings that may hold doctests.

It uses the tokenizer and not the parser, so that syntax newer than the harness's Python still reads.
"""

import io
import re
import tokenize
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from tokenize import TokenInfo

from bot.proof.parts.slots import Key, Slot

Statement = tuple[int, list[TokenInfo]]  # its depth of indentation, and its tokens

# The tokenizer takes neither a byte order mark nor bytes that are not UTF-8. These keep every position.
_READABLE = {0xFEFF: "\f", **{0xDC80 + byte: chr(0x100 + byte) for byte in range(128)}}
_TEST_SETTINGS = re.compile(
    r"(?m)^class (Test(?:ing)?(?:Config|Configuration|Settings)|(?:Config|Settings)Test(?:ing)?)\b.*\n"
    r"(?:\s*^[ \t]+\S.*\n?)+"
)
_IGNORED = (tokenize.COMMENT, tokenize.NL, tokenize.ENDMARKER)


def statements(text: str) -> list[tuple[int, list[str]]] | None:
    """The program without comments and docstrings, or None if it cannot be read."""
    try:
        found = list(_statements(text))
    except (tokenize.TokenError, SyntaxError, ValueError):
        return None
    return [(depth, [token.string for token in tokens]) for depth, tokens in found if not _is_text(tokens)]


def slots(text: str) -> dict[Key, Slot]:
    """The docstring of the module and of each class and function, by qualified name; and `__test__`."""
    try:
        found = list(_statements(text))
    except (tokenize.TokenError, SyntaxError, ValueError):
        return {}
    starts = [0, 0, *accumulate(map(len, io.StringIO(text)))]  # by line number
    result: dict[Key, Slot] = {}
    owners: list[tuple[int, str]] = []
    seen = Counter[Key]()  # overloads and property setters share a name
    opens_body = True
    for depth, tokens in found:
        while owners and owners[-1][0] >= depth:
            owners.pop()
        if opens_body:
            names = tuple(name for _, name in owners)
            seen[names] += 1
            result[(*names, str(seen[names]))] = _slot(text, tokens, starts)
        if not depth and tokens[0].string == "__test__":  # more doctests, by name
            start, end = (starts[row] + column for row, column in (tokens[0].start, tokens[-1].end))
            result["__test__",] = Slot(((start, end),), start, True)
        words = [token.string for token in tokens if token.string != "async"]
        opens_body = len(words) > 2 and words[0] in ("def", "class") and words[-1] == ":"
        if opens_body:
            owners.append((depth, words[1]))
    return result


def settings_slots(path: str, text: str) -> dict[Key, Slot]:
    """The classes that hold an application's settings for its tests, such as Flask's `TestingConfig`."""
    classes = _TEST_SETTINGS.finditer(text) if re.search("config|settings", path) else ()
    return {(found[1],): Slot((found.span(),), found.start(), True) for found in classes}


def test_settings(path: str, text: str) -> list[str]:
    return [text[start:end] for slot in settings_slots(path, text).values() for start, end in slot.spans]


def _slot(text: str, first: list[TokenInfo], starts: list[int]) -> Slot:
    """The slot at a body's first statement."""
    (row, column), (last_row, last_column) = first[0].start, first[-1].end
    start, end = starts[row] + column, starts[last_row] + last_column
    if _is_text(first):
        return Slot(((start, end),), start, ">>>" in text[start:end], empty='""')
    return Slot((), start, False, end="\n" + text[starts[row] : start])


def _statements(text: str) -> Iterator[Statement]:
    depth, tokens = 0, list[TokenInfo]()
    for token in tokenize.generate_tokens(io.StringIO(text.translate(_READABLE)).readline):
        if token.type == tokenize.INDENT:
            depth += 1
        elif token.type == tokenize.DEDENT:
            depth -= 1
        elif token.type == tokenize.NEWLINE:
            if tokens:
                yield depth, tokens
            tokens = []
        elif token.type not in _IGNORED:
            tokens.append(token)


def _is_text(tokens: list[TokenInfo]) -> bool:
    """Whether the statement is only a string, which does nothing. An f-string can."""
    return all(token.type == tokenize.STRING and token.string.lstrip("rRuU")[0] in "'\"" for token in tokens)
