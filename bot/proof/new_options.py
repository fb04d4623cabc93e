"""Tells a test that may fail only because a command line lacks a new option or subcommand."""

import re
from collections import Counter

from bot.proof.parts import Parts
from bot.proof.parts.comments import without_comments
from bot.proof.parts.lines import text_of
from bot.proof.runs import Case

_ARGUMENT = re.compile(r"""(?<![\w-])--?[a-zA-Z][\w-]*|(?<=["'])[a-z][\w-]*(?=["'])""")
_REFUSED = re.compile(
    r"(?i)(?:unexpected argument|unrecognized (?:arguments|option)|(?:unknown|no such) (?:flag|option)"
    r"|flag provided but not defined):? '?(--?[a-z][\w-]*)"
)
# The names at the start of a call that declares an option or a subcommand, for argparse, Click and Typer.
_DECLARATION = re.compile(
    r"\b(?:add_argument|add_parser|add_option|[oO]ption|command)\("
    r"""(?:[\w.]+, *)?((?:\s*["'][^"'\n]*["'],?)+)"""
)
_COMMAND = re.compile(r"\.(?:command|group)\b(?:.*\n){1,20}?\s*(?:async )?def (\w+)")
_SIGNATURE = re.compile(r"\bdef \w+\((?s:.{0,2000}?):\n")
_OPTIONS_ARE_PARAMETERS = re.compile(r"(?m)^(?:import|from) (?:typer|cyclopts|fire)\b")


def needs_a_new_option(case: Case, parts: Parts) -> bool:
    """Whether the test's file gains an argument that the code newly declares, or that the base refused."""
    if not (test := parts.changes.get(case.file or "")):
        return False
    old, new = Counter[str](), Counter[str]()
    for change in (parts.changes[path] for path in parts.code if path.endswith(".py")):
        old += _declared(without_comments(change.path, text_of(change.before)))
        new += _declared(without_comments(change.path, text_of(change.content)))
    passed = _arguments(text_of(test.content)) - _arguments(text_of(test.before))
    return not passed.keys().isdisjoint({*(new - old), *_REFUSED.findall(case.detail)})


def _arguments(text: str) -> Counter[str]:
    return Counter(_ARGUMENT.findall(text))


def _declared(code: str) -> Counter[str]:
    names = [*_arguments(" ".join(_DECLARATION.findall(code))).elements()]
    names += (name.replace("_", "-") for name in _COMMAND.findall(code))
    if _OPTIONS_ARE_PARAMETERS.search(code):
        parameters = re.findall(r"[(,]\s*(\w+) *[:=]", " ".join(_SIGNATURE.findall(code)))
        names += (f"{start}{name.replace('_', '-')}" for name in parameters for start in ("--", "--no-"))
    return Counter(names)
