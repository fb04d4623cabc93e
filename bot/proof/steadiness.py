"""Decides from repeated runs whether a patch makes an old test fail more often."""

from dataclasses import dataclass
from math import comb

MOST_RUNS = 20  # on each side
_SIGNIFICANCE = 0.01


@dataclass(frozen=True)
class Failures:
    """How often one test failed with the patch and without it."""

    with_patch: int
    runs_with: int
    without: int
    runs_without: int
    out_of_time: bool = False

    @property
    def p_value(self) -> float:
        """One-sided Fisher's exact test: the chance of so many failures with a harmless patch."""
        failures, runs = self.with_patch + self.without, self.runs_with + self.runs_without
        splits = (
            comb(self.runs_with, count) * comb(self.runs_without, failures - count)
            for count in range(self.with_patch, failures + 1)
        )
        return sum(splits) / comb(runs, failures)

    @property
    def is_worse(self) -> bool:
        return self.p_value < _SIGNIFICANCE

    @property
    def may_be_worse(self) -> bool:
        return self.out_of_time and self.with_patch >= 2 and not self.without

    def __str__(self) -> str:
        return (
            f"failed {self.with_patch} of {self.runs_with} runs with the patch, "
            f"and {self.without} of {self.runs_without} without it"
        )
