"""Tells a change to a program from a change to its comments, docstrings or trailing space."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.token import Comment, String, _TokenType, is_token_subtype
from pygments.util import ClassNotFound

from bot.proof.parts import python

MAX_BYTES = 500_000  # lexing takes about a second for each 300 KB; a larger file counts as code

# Comments that a compiler or a framework reads.
_DIRECTIVE = re.compile(
    r"//go:|// ?\+build|//(?:export|line|extern) |/// ?<reference|@jsx|@(?:jest|vitest)-environment|^#\["
    r"|frozen_string_literal|coding[:=]|\b(?:cython|distutils): |@[A-Z]\w*[\\(]"
)
_CODE_IN_COMMENTS = (Comment.Preproc, Comment.PreprocFile, Comment.Hashbang)


def same_program(path: str, one: str, other: str) -> bool:
    """Whether the two texts differ only in comments, docstrings, blank lines and trailing space."""
    if one == other:
        return True
    if max(len(one), len(other)) > MAX_BYTES or 'import "C"' in one + other:  # cgo compiles comments
        return False
    if path.endswith((".py", ".pyi")):
        statements = python.statements(one)
        return statements is not None and statements == python.statements(other)
    lexer = _lexer_for(path)
    return lexer is not None and _code_lines(lexer, one) == _code_lines(lexer, other)


def without_comments(path: str, text: str) -> str:
    """Return the text less its comments and docstrings, or all of it if it cannot be lexed."""
    lexer = _lexer_for(path)
    return text if lexer is None or len(text) > MAX_BYTES else "".join(_code(lexer, text))


def header_length(path: str, text: str) -> int:
    """Return the length of the comments and docstrings with which the text starts."""
    lexer = _lexer_for(path) or get_lexer_by_name("sh")
    for index, kind, piece in lexer.get_tokens_unprocessed(text[:MAX_BYTES] + "\n"):
        is_header = is_comment(kind) or kind in (Comment.Hashbang, String.Affix)
        if not is_header and piece.strip("\ufeff \t\r\n") not in ("", "<?php"):
            return index
    return len(text)


def is_comment(kind: _TokenType) -> bool:
    """Pygments also calls directives and attributes comments, and they are code."""
    if kind in _CODE_IN_COMMENTS:
        return False
    return is_token_subtype(kind, Comment) or kind is String.Doc


def _lexer_for(path: str) -> Lexer | None:
    try:
        return get_lexer_for_filename(PurePosixPath(path).name)
    except ClassNotFound:
        return None


def _code_lines(lexer: Lexer, text: str) -> list[str]:
    lines = (line.rstrip() for line in "".join(_code(lexer, text)).split("\n"))
    return [line for line in lines if line]


def _code(lexer: Lexer, text: str) -> Iterator[str]:
    for _, kind, piece in lexer.get_tokens_unprocessed(text + "\n"):
        if is_comment(kind) and not _DIRECTIVE.search(piece):
            yield "\n" * piece.count("\n")
        elif is_token_subtype(kind, String):
            yield piece.replace("\n", "\\n").replace(" ", "\\s")  # space inside a string is never trailing
        else:
            yield piece
