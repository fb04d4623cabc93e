"""The verdict: a pure function of the runs and of what the patch does to the tests."""

from dataclasses import dataclass

from bot.outcome import Outcome


@dataclass(frozen=True)
class Proof:
    outcome: Outcome
    reason: str

    def feedback(self) -> str:
        """What failed, for the model's next try."""
        return self.reason
