"""Numbered lines that tell the model where an edit landed, or why it did not."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from difflib import get_close_matches

_CONTEXT = 2
_MOST_PLACES = 5
_MOST_LINES = 40  # of one place
_WIDEST_LINE = 300
_MOST_COMPARED = 20_000  # lines, so that a miss in a huge file stays quick
_MOST_VOTES = 50  # a line that appears more often, such as `}`, says nothing about the place


def line_numbers(text: str, starts: Sequence[int]) -> list[int]:
    """Return the line of each offset. The offsets must be in order."""
    numbers, line, position = [], 1, 0
    for start in starts:
        line += text.count("\n", position, start)
        numbers.append(line)
        position = start
    return numbers


def around(text: str, first_lines: Sequence[int], piece: str) -> str:
    """Return the first few places where `piece` is, each with some lines on either side."""
    lines, height = _lines(text), len(_lines(piece))
    places = list(dict.fromkeys(first_lines))
    wanted = {
        number
        for first in places[:_MOST_PLACES]
        for number in range(max(1, first - _CONTEXT), min(first + height + _CONTEXT, len(lines) + 1))
        if not first + _MOST_LINES // 2 <= number < first + height - _MOST_LINES // 2
    }
    shown: list[str] = []
    for number in sorted(wanted):
        if shown and number - 1 not in wanted:
            shown.append("...")
        line = lines[number - 1]
        if len(line) > _WIDEST_LINE:
            line = line[:_WIDEST_LINE] + " [...]"
        shown.append(f"{number}\t{line}")
    if len(places) > _MOST_PLACES:
        shown.append(f"[And {len(places) - _MOST_PLACES:,} more.]")
    return "\n".join(shown)


def nearest(text: str, wanted: str) -> int | None:
    """Return the line at which the text most like `wanted` starts, or None if nothing is like it."""
    places = defaultdict(list)
    for number, line in enumerate(_lines(text), 1):
        places[_squeezed(line)].append(number)
    sought = [(offset, _squeezed(line)) for offset, line in enumerate(_lines(wanted)) if line.strip()]
    if not sought:
        return None
    offset, longest = max(sought, key=lambda each: len(each[1]))
    if longest not in places:
        similar = get_close_matches(longest, list(places)[:_MOST_COMPARED], n=1, cutoff=0.5)
        sought += [(offset, line) for line in similar]
    votes: Counter[int] = Counter()
    for offset, line in sought:
        if len(places.get(line, ())) <= _MOST_VOTES:
            votes.update({max(1, number - offset): len(line) for number in places.get(line, ())})
    return max(votes, key=votes.__getitem__, default=None)


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n")


def _squeezed(line: str) -> str:
    return " ".join(line.split())[:_WIDEST_LINE]
