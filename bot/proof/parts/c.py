"""C and C++ source: the blocks that only a build of the tests compiles."""

import re
from collections import Counter

from bot.proof.parts.slots import Key, Slot

ENDINGS = (".c", ".h", ".cc", ".cpp", ".cxx", ".hpp")

_DIRECTIVE = re.compile(r"(?m)^[ \t]*#[ \t]*(if|el|endif)(.*)\n?")
_FOR_TESTS = re.compile(
    r"(?:def| +defined)? *\(? *(TEST(?:S|ING)?|\w*(?:UNIT_?TESTS?|SELF_?TEST|TEST_MAIN)) *\)?\s*(?:/[/*].*)?"
)


def slots(text: str) -> dict[Key, Slot]:
    """The first branch of each `#ifdef TEST`, by its macro and its number."""
    found: dict[Key, Slot] = {}
    seen = Counter[str]()
    depth, macro, start = 0, "", 0
    for line in _DIRECTIVE.finditer(text):
        if not macro:
            if line[1] == "if" and (condition := _FOR_TESTS.fullmatch(line[2])):
                depth, macro, start = 0, condition[1], line.end()
        elif depth or line[1] == "if":
            depth += {"if": 1, "el": 0, "endif": -1}[line[1]]
        else:
            seen[macro] += 1
            found[macro, str(seen[macro])] = Slot(((start, line.start()),), start, True)
            macro = ""
    return found
