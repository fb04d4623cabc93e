"""The figures of a backtest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist

from bot.backtest.task import Plan, Row
from bot.outcome import Outcome
from bot.words import count

_Z = NormalDist().inv_cdf(0.975)


def interval(solved: int, graded: int) -> tuple[float, float]:
    """Wilson's 95% interval, which holds for few tasks and for shares near 0 and 1."""
    share, pull = solved / graded, _Z**2 / graded
    middle, spread = share + pull / 2, _Z * sqrt(share * (1 - share) / graded + pull / (4 * graded))
    return max(0.0, (middle - spread) / (1 + pull)), min(1.0, (middle + spread) / (1 + pull))


@dataclass(frozen=True)
class Share:
    part: int
    whole: int

    @property
    def value(self) -> float:
        return self.part / self.whole

    @property
    def interval(self) -> tuple[float, float]:
        return interval(self.part, self.whole)

    def __bool__(self) -> bool:
        return bool(self.whole)

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.part} of {self.whole} ({self.value:.0%}; 95% interval {low:.0%} to {high:.0%})"


@dataclass(frozen=True)
class Score:
    plan: Plan
    rows: Sequence[Row]

    @property
    def solved(self) -> Share:
        return _share(self.rows)

    @property
    def proven(self) -> Share:
        """Of the patches that Glovebox called `proven`, those that passed the hidden tests."""
        return _share([row for row in self.rows if row.outcome is Outcome.PROVEN])

    @property
    def cost_usd(self) -> float:
        return sum(row.cost_usd for row in self.rows)

    @property
    def for_each_fix(self) -> tuple[float, float] | None:
        """Dollars and seconds. What the unsolved tasks took is counted too."""
        graded, fixes = [row for row in self.rows if row.solved is not None], self.solved.part
        if not fixes:
            return None
        return sum(row.cost_usd for row in graded) / fixes, sum(row.seconds for row in graded) / fixes

    @property
    def failed(self) -> bool:
        """Whether errors kept every task from being graded."""
        return not self.solved and any(row.outcome is Outcome.ERROR for row in self.rows)

    @property
    def from_messages(self) -> int:
        return sum(row.source == "commit message" for row in self.rows)

    def sentences(self) -> Iterator[str]:
        yield f"Solved: {self.solved}." if self.solved else "No task was graded."
        if self.proven:
            yield f"Proven patches that passed the hidden tests: {self.proven}."
        if each := self.for_each_fix:
            yield f"Each fix took ${each[0]:,.2f} and {each[1] / 60:,.1f} min, counting the unsolved tasks."
        yield f"In all: ${self.cost_usd:,.2f}, with {self.plan.model}."
        if ungraded := len(self.rows) - self.solved.whole:
            yield f"{count(ungraded, 'task was', 'tasks were')} not graded, and not counted."
        yield from self.cautions()

    def cautions(self) -> Iterator[str]:
        if self.from_messages:
            tasks = count(self.from_messages, "task came", "tasks came")
            yield f"{tasks} from a commit message, which often gives the answer away."
        for reason, number in self.plan.skipped.items():
            yield f"Skipped {number:,}: {reason}."

    def as_json(self) -> dict[str, object]:
        cost, seconds = self.for_each_fix or (None, None)
        return {
            "model": self.plan.model,
            "tasks": len(self.rows),
            "graded": self.solved.whole,
            "solved": self.solved.part,
            "share": self.solved.value if self.solved else None,
            "interval": self.solved.interval if self.solved else None,
            "proven": self.proven.whole,
            "proven_solved": self.proven.part,
            "cost_usd": round(self.cost_usd, 6),
            "cost_usd_per_fix": cost,
            "seconds_per_fix": seconds,
            "from_commit_messages": self.from_messages,
            "skipped": self.plan.skipped,
            "rows": [row.model_dump(mode="json") for row in self.rows],
        }


def _share(rows: Sequence[Row]) -> Share:
    return Share(sum(row.solved is True for row in rows), sum(row.solved is not None for row in rows))
