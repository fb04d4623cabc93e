"""Recognises files of tests, and runners' configuration."""

import re

from bot.proof.runners.registry import RUNNERS


def declares_tests(path: str, text: str) -> bool:
    """Return whether a supported runner would find a test declared in this file."""
    patterns = {runner.declaration for runner in RUNNERS.values() if path.endswith(runner.suffixes)}
    return any(re.search(pattern, text, re.MULTILINE) for pattern in patterns)


def is_runner_config(path: str) -> bool:
    return any(runner.is_config(path) for runner in RUNNERS.values())
