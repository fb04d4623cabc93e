"""Which commits to try next. A position counts first parents back from today's commit, which is 0."""

from collections.abc import Mapping
from enum import Enum, auto
from itertools import pairwise

_STRIDES_AT_ONCE = 3
_AMONG_SKIPPED = 4  # tries between two skipped commits, before the search gives a range


class Mark(Enum):
    NEW = auto()  # the test does what it does today
    OLD = auto()  # it does the opposite
    SKIPPED = auto()  # it cannot run, or fails in another way


Marks = Mapping[int, Mark]


def bounds(marks: Marks) -> tuple[int, int | None]:
    """Return the oldest position known to be after the change, and the newest known to be before it."""
    old = min((position for position, mark in marks.items() if mark is Mark.OLD), default=None)
    new = (position for position, mark in marks.items() if mark is Mark.NEW and position < (old or 1e99))
    return max(new), old


def next_positions(marks: Marks, length: int, growth: int) -> list[int]:
    """Return the positions to try now, or none if the search is over. Strides back grow by `growth`."""
    new, old = bounds(marks)
    if old is None:
        return _strides(marks, new, length, growth) or _before_skipped(marks, new)
    gaps = list(pairwise(sorted(position for position in marks if new <= position <= old)))
    # Commits that cannot run mostly stand together, so the ends of their stretch are found first.
    if found := _middle_of_widest([gaps[0], gaps[-1]]):
        return found
    wide_enough = (old - new) / _AMONG_SKIPPED
    return _middle_of_widest([(start, end) for start, end in gaps if end - start > wide_enough])


def _strides(marks: Marks, new: int, length: int, growth: int) -> list[int]:
    strides = {min(growth**power, length - 1) for power in range(1, length.bit_length() + 1)}
    return sorted(each for each in strides if each > new and each not in marks)[:_STRIDES_AT_ONCE]


def _before_skipped(marks: Marks, new: int) -> list[int]:
    """The change may lie just after the commits that cannot run."""
    skipped = [position for position in marks if position > new]
    return _middle_of_widest([(new, min(skipped))]) if skipped else []


def _middle_of_widest(gaps: list[tuple[int, int]]) -> list[int]:
    start, end = max(gaps, key=lambda gap: gap[1] - gap[0], default=(0, 0))
    return [(start + end) // 2] if end - start > 1 else []
