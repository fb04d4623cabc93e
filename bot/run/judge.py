"""Judges the working copy: takes its patch, applies the patch gate, and runs the proof."""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict, replace

from bot.agent.working_copy import WorkingCopy
from bot.audit import events
from bot.context.run_context import RunContext
from bot.guard.patch import judge_patch, too_large
from bot.guard.rules import Finding, Rule
from bot.outcome import Outcome
from bot.proof.prover import Prover
from bot.proof.verdict import Proof
from bot.result import Result
from bot.run.autosave import Autosave
from bot.run.ending import cut_short
from bot.run.given import only_listed
from bot.run.scope import Scope
from sandbox.box import DiskFull
from sandbox.errors import Problem
from sandbox.patch import Patch, PatchTooLarge

_PARTLY_KEPT = "The patch is too large to keep whole, so the new files that commands made are left out."
_SEE_OUTPUT = "To see where a command hangs, set a shorter `test-timeout`: the report then has its output."
_LEFT_OUT = {
    Rule.PATCH_SECRET: "Files that hold a secret are left out of the bundle.",
    Rule.PATCH_FILTERED: "Files under a git filter are left out of the patch.",
}

Test = Callable[[Result, Patch], Result]  # adds the verdict to the result of a patch that has passed the gate


class Judge:
    def __init__(
        self, context: RunContext, copy: WorkingCopy, prover: Prover, scope: Scope, test: Test
    ) -> None:
        self._test = test
        self._scope = scope
        self._context = context
        self._copy = copy
        self._prover = prover
        self._proved: dict[str, Result] = {}  # by tree: an attempt that changed nothing is not tested again
        self._advised: set[str] = set()
        self._taken: dict[str, events.PatchTaken] = {}
        self._autosave = Autosave(context, copy.workspace)

    def saving(self) -> AbstractContextManager[None]:
        """Keep `changes.patch` current until the block ends."""
        return self._autosave.watching(lambda: self._copy.peek_patch(self._known_by_products()))

    def keeping_the_saved_patch(self) -> AbstractContextManager[None]:
        return self._autosave.paused()

    def note_ignored(self, patch: Patch) -> None:
        self._copy.note_ignored(patch)

    def judge(self) -> Result:
        wait = self._context.switch.wait
        with self.saving():
            by_products = wait(self._prover.by_products) if self._copy.unexplained_files() else ()
        result, taken = self._gate(by_products)
        self._context.log.append(taken)
        patch = result.patch
        self._taken[taken.tree] = taken
        if result.outcome is not Outcome.UNTESTED or patch is None:
            return result
        if patch.tree not in self._proved:
            self._proved[patch.tree] = wait(lambda: self._test(result, patch))
        return self._proved[patch.tree]

    def advise(self, result: Result) -> Result:
        """Show the outcome at once, and then add what the tests reach and notice."""
        if (
            not (result.patch and result.proof and result.proof.can_advise)
            or result.patch.tree in self._advised
        ):
            return result
        tree, verdict = result.patch.tree, result.verdict
        known = events.OutcomeKnown(outcome=result.outcome, heading=verdict.heading, reason=result.reason)
        self._context.log.append(known)
        self._advised.add(tree)
        proof = self._context.switch.wait(lambda: self._prover.advise(tree))
        self._proved[tree] = replace(result, proof=proof)
        return self._proved[tree]

    def did_more_than_add_tests(self, earlier: Proof, patch: Patch) -> str:
        return self._context.switch.wait(lambda: self._prover.did_more_than_add_tests(earlier, patch.tree))

    def go_back(self, patch: Patch, reason: str) -> None:
        """Drop the last attempt, so that this earlier patch stands."""
        self._autosave.save(patch)
        with suppress(Problem):  # the log may be what failed; `record_verdict` says so
            self._context.log.append(events.AttemptDropped(reason=reason))
            self._context.log.append(self._taken[patch.tree])

    def salvage(self, error: Exception) -> Result:
        """End every sandbox now, and keep the patch as it stands."""
        by_products, unfinished = self._known_by_products(), self._prover.unfinished_runs()
        self._copy.workspace.halt()
        ending = cut_short(error, self._context)
        if unfinished and self._scope.job.has_own_patch and not ending.problem:
            with suppress(Problem):  # the log may be what failed
                self._context.note(" ".join([*unfinished, _SEE_OUTPUT]))
        try:
            kept, taken = self._gate(by_products)
        except (Problem, OSError, DiskFull):
            return replace(ending, patch=self._autosave.last)
        with suppress(Problem):  # the log may be what failed, and the work is still worth keeping
            self._context.log.append(taken)
        return replace(ending, patch=kept.patch, findings=kept.findings)

    def _known_by_products(self) -> Collection[str]:
        with suppress(Exception):  # a base run that failed may be what ends the run
            if self._prover.finished:
                return self._prover.by_products()
        return ()

    def _gate(self, by_products: Collection[str]) -> tuple[Result, events.PatchTaken]:
        """`blocked`, `no_change`, or a patch that is `untested` so far; and the record of that."""
        context, copy = self._context, self._copy
        findings: tuple[Finding, ...] = ()
        held = "The patch gate held the patch back."
        try:
            patch, left_out = copy.take_patch(by_products)
        except PatchTooLarge as error:
            patch, left_out, findings = copy.take_edits(), [], (too_large(error),)
            held = _PARTLY_KEPT if patch else "The patch is too large to keep."
        patch = replace(patch, merge=self._scope.merge)
        findings += judge_patch(patch, context.settings, context.secrets, approved=self._scope.job.approved)
        if self._scope.job.has_own_patch:
            findings = only_listed(findings)
        for rule, sentence in _LEFT_OUT.items():
            if paths := {finding.path for finding in findings if finding.rule == rule and finding.blocks}:
                patch = replace(copy.workspace.subset(patch, set(patch.paths) - paths), merge=patch.merge)
                held += f" {sentence}"
        self._autosave.save(patch)
        if any(finding.blocks for finding in findings):
            outcome, reason = Outcome.BLOCKED, held
        elif patch or self._scope.job.mode == "reproduce":
            outcome, reason = Outcome.UNTESTED, "The patch has not been tested."
        else:
            outcome = Outcome.NO_CHANGE
            reason = "The run was read-only." if copy.read_only else "No file was changed."
        return Result(outcome, reason, patch=patch, findings=findings), _record_of(patch, left_out, findings)


def _record_of(patch: Patch, left_out: list[str], findings: tuple[Finding, ...]) -> events.PatchTaken:
    return events.PatchTaken(
        base_commit=patch.base,
        tree=patch.tree,
        files=[
            events.ChangedFile(path=each.path, status=each.status, mode=each.mode, blob=each.blob)
            for each in patch.changes
        ],
        left_out=left_out,
        findings=[events.GateFinding(**asdict(finding)) for finding in findings],
        merge_parents=list(patch.parents) if patch.merge else [],
    )
