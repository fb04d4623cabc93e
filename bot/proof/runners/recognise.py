"""Recognises files of tests, and runners' configuration."""

import re
from collections import Counter

from bot.proof.runners.registry import RUNNERS

_LONGEST_NAME = 200
# Minitest, Cucumber and Bats give no results by test, so only their files show that one is lost.
_OF_OTHER_RUNNERS = {
    ".rb": r"""^[ \t]+(?:def test_\w+$|test ["'].* do$)""",
    ".feature": r"^[ \t]*(?:Scenario(?: Outline)?|Example):.*",
    ".bats": r"^@test .*",
}


def declared_tests(path: str, text: str) -> Counter[str]:
    """Count the declarations of tests that a known runner would find in this file."""
    patterns = {runner.declaration for runner in RUNNERS.values() if path.endswith(runner.suffixes)}
    patterns |= {pattern for suffix, pattern in _OF_OTHER_RUNNERS.items() if path.endswith(suffix)}
    found = {each.end(): each[0] for pattern in patterns for each in re.finditer(pattern, text, re.M)}
    # A title, or a function's name, may follow what the pattern finds.
    named = (start + re.split(r"[(),]", text[end : end + _LONGEST_NAME])[0] for end, start in found.items())
    return Counter(" ".join(each.split()) for each in named)


def declares_tests(path: str, text: str) -> bool:
    return bool(declared_tests(path, text))


def is_runner_config(path: str) -> bool:
    return any(runner.is_config(path) for runner in RUNNERS.values())
