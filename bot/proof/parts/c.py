"""C and C++ source: the blocks that only a build of the tests compiles."""

import re
from collections import Counter
from collections.abc import Iterator

from bot.proof.parts.slots import Key, Slot

_DIRECTIVE = re.compile(r"(?m)^[ \t]*#[ \t]*(if|el|endif)(.*)\n?")
_FOR_TESTS = re.compile(
    r"(?:def| +defined)? *\(? *"
    r"(?:TEST(?:S|ING)?|\w*(?:UNIT_?TESTS?|SELF_?TEST|TEST_MAIN))"
    r" *\)?\s*(?:/[/*].*)?"
)


def slots(text: str) -> dict[Key, Slot]:
    """The first branch of each `#ifdef TEST`, by whether it has `main`, and then by its number."""
    found: dict[Key, Slot] = {}
    seen = Counter[str]()
    directives = _DIRECTIVE.finditer(text)
    for line in directives:
        if line[1] == "if" and _FOR_TESTS.fullmatch(line[2]):
            start, end = line.end(), _end_of_branch(directives, len(text))
            kind = "main" if re.search(r"\bmain *\(", text[start:end]) else "other"
            seen[kind] += 1
            found[kind, str(seen[kind])] = Slot(((start, end),), start, True)
    return found


def _end_of_branch(directives: Iterator[re.Match[str]], end_of_text: int) -> int:
    depth = 0
    for line in directives:
        if not depth and line[1] != "if":
            return line.start()
        depth += {"if": 1, "el": 0, "endif": -1}[line[1]]
    return end_of_text
