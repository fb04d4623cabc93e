"""Tells a test that fails only because a command line lacks a new option or subcommand."""

import re

from bot.proof.parts import Parts
from bot.proof.parts.lines import text_of
from bot.proof.runs import Case

# argparse, Click and clap print their usage and exit with status 2. A test shows one or the other.
_REFUSED = re.compile(
    r"\b[Uu]sage:|SystemExit\W{1,3}2\b|\breturncode=2\b|exit status 2\b|\b2 [=!]= 0\b|\b0 [=!]= 2\b"
)
_ARGUMENT = re.compile(r"""(?<![\w-])--[a-z][\w-]*|(?<=["'])[a-z][\w-]*(?=["'])""")


def needs_a_new_option(case: Case, parts: Parts) -> bool:
    """Whether the test's program refused its arguments, and its file gains one that the code gains too."""
    test = parts.changes.get(case.file or "")
    if not test or not _REFUSED.search(case.detail):
        return False
    code = [parts.changes[path] for path in parts.code]
    old = "\n".join(text_of(each.before) for each in code)
    new = "\n".join(text_of(each.content) for each in code)
    passed = set(_ARGUMENT.findall(text_of(test.content))) - set(_ARGUMENT.findall(text_of(test.before)))
    return any(_has(new, word) and not _has(old, word) for each in passed for word in _spellings(each))


def _spellings(argument: str) -> tuple[str, str]:
    """Typer and clap make `--dry-run` of the name `dry_run`."""
    return argument, argument.removeprefix("--").replace("-", "_")


def _has(text: str, word: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text))
