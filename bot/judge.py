"""What the working copy has come to: its patch, the patch gate's findings, and the proof."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict, replace

from bot.audit import events
from bot.ending import cut_short
from bot.guard.patch import SECRET_RULE, judge_patch, too_large
from bot.harness import Harness
from bot.job import Job
from bot.outcome import Outcome
from bot.proof.prover import Prover
from bot.proof.verdict import Proof
from bot.result import Result
from bot.workcopy import WorkingCopy
from sandbox.errors import Problem
from sandbox.patch import PatchTooLarge


class Judge:
    def __init__(self, job: Job, harness: Harness, copy: WorkingCopy, prover: Prover) -> None:
        self._approved = job.approved
        self._harness = harness
        self._copy = copy
        self._prover = prover
        self._proofs: dict[str, Proof] = {}  # by tree: an attempt that changed nothing is not tested again

    def judge(self) -> Result:
        wait = self._harness.switch.wait
        result = self._gate(wait(self._prover.by_products) if self._copy.unexplained_files() else ())
        patch = result.patch
        if result.outcome is not Outcome.UNTESTED or patch is None:
            return result
        if patch.tree not in self._proofs:
            self._proofs[patch.tree] = wait(lambda: self._prover.prove(patch))
        proof = self._proofs[patch.tree]
        return replace(result, outcome=proof.outcome, reason=proof.reason, proof=proof)

    def salvage(self, error: Exception) -> Result:
        """End every sandbox now, and keep the patch as it stands."""
        by_products: Collection[str] = ()
        with suppress(Exception):  # a base run that failed may be the very error
            by_products = self._prover.by_products() if self._prover.finished else ()
        self._copy.workshop.halt()
        ending = cut_short(error, self._harness)
        try:
            kept = self._gate(by_products)
        except Problem:
            return ending
        return replace(ending, patch=kept.patch, findings=kept.findings)

    def _gate(self, by_products: Collection[str]) -> Result:
        """`blocked`, `no_change`, or a patch that is `untested` so far."""
        harness = self._harness
        try:
            patch, left_out = self._copy.take_patch(by_products)
        except PatchTooLarge as error:
            return Result(Outcome.BLOCKED, "The patch is too large to keep.", findings=(too_large(error),))
        findings = judge_patch(patch, harness.settings, harness.secrets, approved=self._approved)
        if leaking := {finding.path for finding in findings if finding.rule == SECRET_RULE}:
            patch = self._copy.workshop.subset(patch, set(patch.paths) - leaking)
        harness.log.append(
            events.PatchTaken(
                base_commit=patch.base,
                tree=patch.tree,
                files=[
                    events.ChangedFile(path=each.path, status=each.status, mode=each.mode, blob=each.blob)
                    for each in patch.changes
                ],
                left_out=left_out,
                findings=[events.GateFinding(**asdict(finding)) for finding in findings],
            )
        )
        if any(finding.blocks for finding in findings):
            return Result(
                Outcome.BLOCKED, "The patch gate held the patch back.", patch=patch, findings=findings
            )
        if not patch:
            why = "The run was read-only." if self._copy.read_only else "No file was changed."
            return Result(Outcome.NO_CHANGE, why, patch=patch)
        return Result(Outcome.UNTESTED, "The patch has not been tested.", patch=patch, findings=findings)
