"""`prove` as a check that passes or fails: its exit code, and the way through for an intended change."""

from dataclasses import dataclass

from bot.context.run_context import RunContext
from bot.job import Job
from bot.proof.rules import OBJECTIONS, STILL_FAILING
from bot.result import Result
from bot.settings import Settings
from sandbox.errors import BadInput


@dataclass(frozen=True)
class Check(Result):
    """A result whose exit code is 0 exactly when it is green, unless `fail_on` chooses the verdicts."""

    fail_on: tuple[str, ...] = ()
    advice: str = ""  # how to accept the patch's changes to the tests, if they keep it from green
    in_hook: bool = False

    @property
    def exit_code(self) -> int:
        if self.fail_on and self.outcome.publishable:
            return int(self.outcome in self.fail_on)
        return super().exit_code or int(not (self.green or (self.in_hook and self._is_blameless)))

    @property
    def _is_blameless(self) -> bool:
        """Only old failures or uninstalled dependencies keep it from green, and no edit would help."""
        proof = self.proof
        if not proof or proof.outcome is not self.outcome:
            return False
        objections = {rule.finding for rule in OBJECTIONS if rule.says(proof.findings)}
        return proof.rule is STILL_FAILING or objections == {"not_installed"}


def require_tests(settings: Settings, how_to_set: str) -> None:
    if not settings.commands:
        raise BadInput("There is no test command, so nothing can be proved.", how_to_set)


def as_check(
    result: Result, job: Job, context: RunContext, how_to_accept: str, fail_on: tuple[str, ...] = ()
) -> Check:
    """Return the result as a check. Its advice goes in the report too."""
    advice = ""
    if _waits_for_acceptance(result) and not job.accepts_changed_tests:
        advice = f"If the changes to the existing tests are intended, {how_to_accept}."
        context.note(advice)
    return Check(**vars(result), fail_on=fail_on, advice=advice)


def _waits_for_acceptance(result: Result) -> bool:
    return bool(result.proof and result.proof.rule.acceptable and not result.green)
