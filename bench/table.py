"""Formats figures as rows of a Markdown table."""

from dataclasses import dataclass, replace

HEADER = "| | Glovebox | Beside it | Ratio | Target | Met |\n|---|---|---|---|---|---|"


@dataclass(frozen=True)
class Row:
    name: str
    ours: str
    beside: str = ""
    ratio: str = ""
    target: str = ""
    met: bool | None = None

    def __str__(self) -> str:
        met = {True: "yes", False: "**no**", None: ""}[self.met]
        return f"| {' | '.join((self.name, self.ours, self.beside, self.ratio, self.target, met))} |"


def duration(seconds: float) -> str:
    if abs(seconds) >= 1:
        return f"{seconds:.2f} s"
    if abs(seconds) >= 0.02:
        return f"{seconds * 1000:.0f} ms"
    return f"{seconds * 1000:.1f} ms"


def megabytes(size: int) -> str:
    return f"{size / 1e6:.0f} MB"


def faster(name: str, ours: float, other: str, theirs: float, times: float | None = None) -> Row:
    beside, ratio = f"{other}: {duration(theirs)}", theirs / ours
    row = Row(name, duration(ours), beside, f"{ratio:.1f}× faster")
    return replace(row, target=f"{times:g}×", met=ratio >= times) if times else row
