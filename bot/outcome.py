"""The names of a run's endings."""

from enum import StrEnum


class Outcome(StrEnum):
    PROVEN = "proven"
    TESTS_PASSED = "tests_passed"
    INCONCLUSIVE = "inconclusive"
    UNTESTED = "untested"
    NO_CHANGE = "no_change"
    REPRODUCED = "reproduced"
    ALREADY_FIXED = "already_fixed"
    NOT_REPRODUCED = "not_reproduced"
    NEEDS_INPUT = "needs_input"
    TESTS_FAILED = "tests_failed"
    BLOCKED = "blocked"
    LIMIT = "limit"
    STOPPED = "stopped"
    ERROR = "error"

    @property
    def passed(self) -> bool:
        """The patch may open a ready pull request, or join a person's."""
        return self in (Outcome.PROVEN, Outcome.TESTS_PASSED)

    @property
    def publishable(self) -> bool:
        """The patch may open at least a draft."""
        return self.passed or self in (Outcome.INCONCLUSIVE, Outcome.UNTESTED, Outcome.TESTS_FAILED)

    @property
    def has_evidence(self) -> bool:
        """A test showed that the bug is there, or that it was."""
        return self in (Outcome.REPRODUCED, Outcome.ALREADY_FIXED)

    @property
    def judged(self) -> bool:
        """Only a verdict gives this outcome: no early ending and no publisher can."""
        return self.publishable or self.has_evidence or self is Outcome.NOT_REPRODUCED

    @property
    def failed(self) -> bool:
        """The run did its job but ends with exit status 1."""
        return self in (Outcome.TESTS_FAILED, Outcome.BLOCKED, Outcome.LIMIT, Outcome.STOPPED)


HEADINGS = {
    Outcome.PROVEN: "Proven",
    Outcome.TESTS_PASSED: "Tests passed",
    Outcome.INCONCLUSIVE: "Inconclusive",
    Outcome.UNTESTED: "Untested",
    Outcome.NO_CHANGE: "No change",
    Outcome.REPRODUCED: "Reproduced",
    Outcome.ALREADY_FIXED: "Already fixed",
    Outcome.NOT_REPRODUCED: "Not reproduced",
    Outcome.NEEDS_INPUT: "Needs your answer",
    Outcome.TESTS_FAILED: "Tests failed",
    Outcome.BLOCKED: "Blocked",
    Outcome.LIMIT: "Stopped at a limit",
    Outcome.STOPPED: "Stopped",
    Outcome.ERROR: "Error",
}


class RunEnded(Exception):
    """The run ends here, early, with this outcome."""

    def __init__(self, outcome: Outcome, reason: str) -> None:
        super().__init__(reason)
        self.outcome = outcome
        self.reason = reason


class LimitReached(RunEnded):
    def __init__(self, rule: str, what: str) -> None:
        super().__init__(Outcome.LIMIT, f"{what} ({rule}).")
