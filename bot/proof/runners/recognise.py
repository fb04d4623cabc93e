"""Recognises files of tests, and runners' configuration."""

import re
from collections import Counter

from bot.proof.runners.registry import RUNNERS

_LONGEST_NAME = 200


def declared_tests(path: str, text: str) -> Counter[str]:
    """Count the declarations of tests that a supported runner would find in this file."""
    patterns = {runner.declaration for runner in RUNNERS.values() if path.endswith(runner.suffixes)}
    found = {each.end(): each[0] for pattern in patterns for each in re.finditer(pattern, text, re.M)}
    # A title, or a function's name, may follow what the pattern finds.
    named = (start + re.split(r"[(),]", text[end : end + _LONGEST_NAME])[0] for end, start in found.items())
    return Counter(" ".join(each.split()) for each in named)


def declares_tests(path: str, text: str) -> bool:
    return bool(declared_tests(path, text))


def is_runner_config(path: str) -> bool:
    return any(runner.is_config(path) for runner in RUNNERS.values())
