"""Recognises files of tests, and runners' configuration."""

import re

from bot.proof.runners.registry import RUNNERS


def declared_tests(path: str, text: str) -> int:
    """Return how many tests a supported runner would find declared in this file."""
    patterns = {runner.declaration for runner in RUNNERS.values() if path.endswith(runner.suffixes)}
    return max((len(re.findall(pattern, text, re.MULTILINE)) for pattern in patterns), default=0)


def declares_tests(path: str, text: str) -> bool:
    return declared_tests(path, text) > 0


def is_runner_config(path: str) -> bool:
    return any(runner.is_config(path) for runner in RUNNERS.values())
