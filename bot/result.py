"""The result of a run."""

from dataclasses import dataclass

from bot.audit import events
from bot.guard.rules import Finding
from bot.outcome import HEADINGS, Outcome
from bot.proof.evidence import evidence_of
from bot.proof.headline import headline_of
from bot.proof.rules import RULES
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
    whole: Patch | None = None  # the whole pull request with `patch` on it, if the verdict covers that
    reproduction: events.Reproduction | None = None

    @classmethod
    def of_problem(cls, problem: Problem) -> "Result":
        return cls(Outcome.ERROR, problem.what, problem=problem)

    @property
    def ready(self) -> bool:
        """The pull request need not be a draft."""
        return self.green and not self.findings

    @property
    def green(self) -> bool:
        """The commit status is a success: the patch is ready, or only the patch gate flagged it."""
        return self.outcome.passed and (not self.proof or self.proof.rule.ready)

    @property
    def loses_peoples_tests(self) -> bool:
        """The patch loses a test of a person's commits on the pull request, and nobody has accepted that."""
        return bool(self.proof and self.proof.found("peoples_lost") and not self.proof.subject.accepted)

    @property
    def draft_reasons(self) -> list[str]:
        """Why a pull request with this patch is a draft."""
        if not self.patch or not self.outcome.publishable:
            return []
        reasons = []
        if not self.outcome.passed:
            reasons.append(f"The outcome is `{self.outcome}`.")
        elif self.proof and not self.proof.rule.ready:
            reasons.append(self.proof.rule.draft_reason)
        if self.findings:
            reasons.append("The patch changes files that need a close look.")
        return reasons

    @property
    def headline(self) -> str:
        """The sentence that follows the outcome."""
        is_proofs = self.proof and self.reason == self.proof.reason  # a later step can give another reason
        return headline_of(self.proof) if self.proof and is_proofs else self.reason

    @property
    def verdict(self) -> events.VerdictReached:
        """The one value that the log records and every report shows."""
        patch, proof = self.patch, self.proof
        own_heading = proof.rule.heading if proof and self.outcome.passed else ""
        return events.VerdictReached(
            outcome=self.outcome,
            reason=self.reason,
            summary=self.summary,
            question=self.question,
            base_commit=patch.base if patch is not None else None,
            tree=patch.tree if patch is not None else None,
            heading=own_heading or HEADINGS[self.outcome],
            headline=self.headline,
            ready=self.ready,
            draft_reasons=self.draft_reasons,
            doubts=list(proof.doubts) if proof else [],
            evidence=evidence_of(proof) if proof else None,
            reproduction=self.reproduction,
            rule=proof.rule.id if proof else "",
            rules=RULES,
        )

    @property
    def exit_code(self) -> int:
        return self.problem.exit_code if self.problem else int(self.outcome.failed)
