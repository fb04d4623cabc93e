"""Decides a script's `if` where the leg's values do, as in `if [ "3.12" != "pypy" ]`."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase

from bot.init.ci.statements import Statement, statements
from bot.init.ci.variables import expand
from bot.lexer import split

_KEYWORD = re.compile(r"(?:^|; )(if|then|elif|else|fi)(?: |$)")
_ONE_BLOCK = re.compile(r"if then (elif then )*(else )?fi")
_OPERAND = r"""("[^"$`\\]*"|'[^'$]*'|[\w.*/:+-]+)"""
_EMPTINESS = re.compile(rf"(\[\[?|test) -([nz]) {_OPERAND}( \]\]?)?")
_COMPARISON = re.compile(rf"(\[\[?|test) {_OPERAND} (==?|!=) {_OPERAND}( \]\]?)?")


def branches(statement: Statement, known: Mapping[str, str]) -> tuple[list[Statement], list[Statement]]:
    """Return the statements that an `if` runs, and its others. It stays whole if only a run can tell."""
    text = statement.text
    before, *parts = _KEYWORD.split(text)
    keywords, texts = parts[::2], parts[1::2]
    if before or "\n" in text or not _ONE_BLOCK.fullmatch(" ".join(keywords)) or texts[-1]:
        return [statement], []
    if keywords[:-1] != [keyword for command in split(text) for keyword in command.keywords]:
        return [statement], []  # it has an inner block, or a quoted keyword
    bodies = [index for index, keyword in enumerate(keywords) if keyword in ("then", "else")]
    taken = None
    for index in bodies:
        holds = keywords[index] == "else" or _holds(texts[index - 1], known)
        if holds is None:
            return [statement], []
        if holds:
            taken = index
            break
    others = [each for index in bodies if index != taken for each in statements(texts[index])]
    return statements(texts[taken]) if taken else [], others


def _holds(condition: str, known: Mapping[str, str]) -> bool | None:
    if "'" not in condition:
        condition = expand(condition, known)
    if empty := _EMPTINESS.fullmatch(condition.strip()):
        return bool(empty[3].strip("\"'")) == (empty[2] == "n")
    if not (found := _COMPARISON.fullmatch(condition.strip())):
        return None
    left, right = found[2].strip("\"'"), found[4].strip("\"'")
    is_pattern = found[1] == "[[" and right == found[4]
    return (fnmatchcase(left, right) if is_pattern else left == right) != (found[3] == "!=")
