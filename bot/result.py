"""What a run came to."""

from dataclasses import dataclass

from bot.guard.rules import Finding
from bot.outcome import Outcome
from bot.proof.verdict import Proof
from sandbox.errors import Problem
from sandbox.patch import Patch


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    reason: str  # the harness's own account; it may name files and tests, which the model chose
    summary: str = ""  # the model's words, unfiltered
    question: str = ""  # likewise
    patch: Patch | None = None  # less any file that holds a secret
    findings: tuple[Finding, ...] = ()  # the patch gate's
    proof: Proof | None = None
    problem: Problem | None = None

    @classmethod
    def of_problem(cls, problem: Problem) -> "Result":
        return cls(Outcome.ERROR, problem.what, problem=problem)

    @property
    def ready(self) -> bool:
        """The pull request need not be a draft."""
        return self.outcome.passed and not self.findings

    @property
    def exit_code(self) -> int:
        return self.problem.exit_code if self.problem else int(self.outcome.failed)
