"""Globs over a repository's paths, as people know them from .gitignore, with `{a,b}` as well."""

import re
from functools import lru_cache

_PIECE = re.compile(r"(?:(?<=/)|^)\*\*/|\*+|\{[^{}]*\}|\[[!^]?[\w.-]+\]|.", re.DOTALL)


@lru_cache
def compile_globs(globs: tuple[str, ...]) -> re.Pattern[str]:
    """One pattern to `match` paths against.

    A glob with no inner slash applies at any depth, and one that names a folder covers all below it.
    """
    return re.compile("|".join(f"(?:{_whole(glob)})" for glob in globs) or "(?!)", re.DOTALL)


def _whole(glob: str) -> str:
    anywhere = "" if "/" in glob.rstrip("/") else "(?:.*/)?"
    return anywhere + _translate(glob.removeprefix("./").strip("/")) + r"(?:/|\Z)"


def _translate(glob: str) -> str:
    return "".join(_piece(piece) for piece in _PIECE.findall(glob))


def _piece(piece: str) -> str:
    if piece == "**/":
        return "(?:.*/)?"
    if piece.startswith("*"):
        return "[^/]*" if piece == "*" else ".*"
    if piece == "?":
        return "[^/]"
    if len(piece) == 1:
        return re.escape(piece)
    if piece.startswith("{"):
        return f"(?:{'|'.join(_translate(choice) for choice in piece[1:-1].split(','))})"
    try:  # brackets also match themselves, since web frameworks name folders [id]
        return re.compile(f"(?:{re.escape(piece)}|{piece.replace('[!', '[^')})").pattern
    except re.error:  # a backward range, as in [user-id]
        return re.escape(piece)
