"""How many runs one sweep may start, by its budget and by GitHub's limits."""

import math
from dataclasses import dataclass
from decimal import Decimal

# What one run on an issue sends besides its progress. A test counts a real run against these.
RUN_WRITES = 12
RUN_READS = 18

WRITES_AN_HOUR = 500
WRITES_A_MINUTE = 80
MATRIX_JOBS = 256
SHARE = 0.8  # the rest is left to the repository's other workflows, and to retries
MAX_PARALLEL = WRITES_A_MINUTE // RUN_WRITES  # runs that start together may well publish together


@dataclass(frozen=True)
class Allowance:
    """The token's hourly limit."""

    limit: int
    remaining: int


@dataclass(frozen=True)
class Size:
    runs: int
    bound: str  # the limit that decided the number


def edits(minutes: float) -> int:
    """Return the most edits that a run makes to its progress comment in one hour."""
    return min(60, 3 + math.ceil(minutes))


def writes(minutes: float) -> int:
    return RUN_WRITES + edits(minutes)


def requests(minutes: float) -> int:
    """Return a run's requests. Polling for `stop` counts only when the thread changed: once an edit."""
    return writes(minutes) + RUN_READS + edits(minutes)


def size_sweep(budget: Decimal, each: Decimal, minutes: float, allowance: Allowance | None) -> Size:
    """Return how many runs fit, assuming that each reaches its limits and all run within one hour."""
    sizes = [Size(int(budget / each), "the budget"), Size(MATRIX_JOBS, "the size of a matrix")]
    if allowance:
        spare = max(0, allowance.remaining - allowance.limit + int(allowance.limit * SHARE))
        sizes += [
            Size(spare // requests(minutes), "GitHub's hourly limit on requests"),
            Size(int(WRITES_AN_HOUR * SHARE) // writes(minutes), "GitHub's hourly limit on writes"),
        ]
    return min(sizes, key=lambda size: size.runs)
