"""Tell from a run's output that a coverage tool failed it. No tool gives this in its results by test."""

import re

from bot.proof.runners.text import plain

_MISSED = (
    r"Coverage failure: total of",  # coverage.py, pytest-cov
    r"Required test coverage of \S+ not reached",  # pytest-cov
    r"coverage threshold for .{1,40} not met",  # Jest before 30
    r"Coverage for .{1,40} does not meet .{0,200}threshold",  # Jest, Vitest, nyc, c8
    r"coverage does not meet threshold of",  # node --test
    r"is below the expected minimum coverage",  # SimpleCov
    r"coverage is below the (?:specified|failure threshold)",  # Coverlet, Tarpaulin
    r"Rule violated for .{1,300} but expected m",  # JaCoCo
    r"failed minimum \w+ coverage",  # gcovr
)
_ANY_MISSED = re.compile("|".join(_MISSED), re.IGNORECASE)


def misses_threshold(output: str) -> bool:
    return bool(_ANY_MISSED.search(plain(output)))
