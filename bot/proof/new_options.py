"""Tells a test that may fail only because a command line lacks a new option or subcommand."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from ast_grep_py import SgNode

from bot.proof.blocks.syntax import parse
from bot.proof.parts import Parts
from bot.proof.parts.lines import text_of
from bot.proof.runs import Case
from bot.proof.seen import function_of

# For argparse, Click and Typer: a call with the names that it declares, and the two ways to make a command.
_DECLARATION = re.compile(
    r"[\w.]*?\b(?:add_argument|add_parser|add_option|[oO]ption|command)\(\s*(?:[\w.]+, *|name=)?"
    r"""((?:\s*["'][^"'\n]*["'],?)+)"""
)
_COMMAND = re.compile(r"(?m)^\s*@[\w.]+\.(?:command|group|callback)\b")
_REGISTERED = re.compile(r"(?:\.command\([^()]{0,200}\)|\.command|typer\.run|\bFire)\((\w+)[,)]")
_QUOTED = re.compile(r""""[^"\n]*"|'[^'\n]*'""")
_DOCSTRING = re.compile(r'(?ms)^[ \t]*r?""".*?"""')


def needs_a_new_option(name: str, case: Case, parts: Parts) -> bool:
    """Whether the test passes an argument that the patch declares."""
    wanted: set[str] = set()
    for change in (parts.changes[path] for path in parts.code if path in parts.changes):
        if change.path.endswith(".py"):
            wanted.update(_declared(change.content) - _declared(change.before))
    if not (wanted and case.file):
        return False
    text, own = parts.read(case.file), function_of(name).rpartition("::")[2]
    for other, function in _test_functions(text) if case.file.endswith(".py") else ():
        text = text if other == own else text.replace(function, "")
    return not wanted.isdisjoint(_quoted_words(text))


def _quoted_words(text: str) -> list[str]:
    return re.findall(r"[\w-]+", " ".join(_QUOTED.findall(_DOCSTRING.sub("", text))))


@lru_cache(maxsize=256)
def _declared(content: bytes) -> Counter[str]:
    """Count the names, since a second command may gain an option that the first has."""
    tree = _tree(text_of(content))
    calls = (_DECLARATION.match(call.text()) for call in tree.find_all(kind="call"))
    names = Counter(word for call in calls if call for word in _quoted_words(call[1]))
    registered = {"main", *_REGISTERED.findall(tree.text())}
    for name, function, whole in _functions(tree):
        if name in registered or _COMMAND.search(whole.partition("def ")[0]):
            names.update(_implied_names(name, function))
    return names


def _implied_names(name: str, command: SgNode) -> Iterator[str]:
    """Click and Typer name a command after its function, and Typer an option after its parameter."""
    yield re.sub(r"_(command|cmd|group|grp)$", "", name).replace("_", "-")
    parameters = command.field("parameters")
    for word in re.findall(r"[(,]\s*(\w+)", parameters.text() if parameters else ""):
        yield from (start + word.replace("_", "-") for start in ("--", "--no-"))


@lru_cache(maxsize=16)
def _test_functions(text: str) -> list[tuple[str, str]]:
    return [(name, whole) for name, _, whole in _functions(_tree(text)) if name.startswith("test")]


def _functions(tree: SgNode) -> Iterator[tuple[str, SgNode, str]]:
    """Yield each function's name, its node, and its text with its decorators."""
    for function in tree.find_all(kind="function_definition"):
        name, outer = function.field("name"), function.parent()
        whole = outer if outer and outer.kind() == "decorated_definition" else function
        yield name.text() if name else "", function, whole.text()


def _tree(text: str) -> SgNode:
    return parse("any.py", text.encode(errors="replace").decode())[1]
