"""The hunks of a patch's code, each with its file as it would be without that hunk."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from bot.guard.kinds import is_lock_file
from bot.proof.parts.comments import MAX_BYTES, same_program
from bot.proof.parts.lines import bytes_of, lines_of, text_of
from bot.proof.parts.split import Split
from sandbox.patch import Change

_SHOWN = 4


@dataclass(frozen=True)
class Hunk:
    path: str
    first: int  # its lines in the patched file; 0 for a deleted file
    last: int
    undone: bytes | None = field(repr=False)  # None: the file as the base has it
    diff: str = ""  # its first few lines, each after `-` or `+`


def hunks_of(change: Change, split: Split) -> Iterator[Hunk]:
    """A new, deleted, binary or large file is one hunk. A lock file is none, as nothing is installed."""
    path, new = change.path, text_of(change.content)
    old = text_of(change.before if split.less_code is None else split.less_code)
    before, after = lines_of(old), lines_of(new)
    if is_lock_file(path):
        return
    if change.status != "modified" or old == new or "\0" in new or max(len(old), len(new)) > MAX_BYTES:
        yield Hunk(path, min(1, len(after)), len(after), None)
        return
    for old_start, old_end, start, end in _differences(before, after):
        undone = "".join([*after[:start], *before[old_start:old_end], *after[end:]])
        if not same_program(path, undone, new):
            first = min(start + 1, len(after))  # a hunk that only deletes is shown at the line after it
            yield Hunk(
                path,
                first,
                max(first, end),
                bytes_of(undone),
                _diff(before[old_start:old_end], after[start:end]),
            )


def _diff(removed: list[str], added: list[str]) -> str:
    lines = [*(f"-{line}" for line in removed[:_SHOWN]), *(f"+{line}" for line in added[:_SHOWN])]
    text = "\n".join(line.rstrip() for line in lines)
    return bytes_of(text).decode(errors="replace")


def _differences(before: list[str], after: list[str]) -> list[tuple[int, int, int, int]]:
    """The ranges that differ. Two with at most one line between them are one change."""
    found: list[tuple[int, int, int, int]] = []
    for tag, old_start, old_end, start, end in SequenceMatcher(None, before, after).get_opcodes():
        if tag == "equal":
            continue
        if found and start - found[-1][3] <= 1:
            found[-1] = (found[-1][0], old_end, found[-1][2], end)
        else:
            found.append((old_start, old_end, start, end))
    return found
