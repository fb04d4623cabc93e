"""Applies the rules to the findings. The result is a `Proof`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from bot.outcome import Outcome
from bot.proof import rules
from bot.proof.findings import LIMIT, Finding, Names, named_tests, with_id
from bot.proof.results import CommandResults
from bot.proof.rules import Rule
from bot.proof.subject import Subject
from bot.words import count

_ACCEPTED = "The changes to the tests were accepted as intended."
_MOST_PARTS = 3
_NO_FIX = (rules.OLD_FAILURES, rules.STILL_FAILING, rules.NO_EVIDENCE)


@dataclass(frozen=True)
class Proof:
    """Every name and sentence here may hold the model's words or the sandbox's."""

    rule: Rule  # the one that decided
    reason: str
    doubts: tuple[str, ...] = ()  # sentences that `reason` leaves out
    findings: tuple[Finding, ...] = ()
    commands: tuple[CommandResults, ...] = ()
    subject: Subject = field(default_factory=Subject)

    @property
    def outcome(self) -> Outcome:
        return self.rule.outcome

    @property
    def lacks_dependencies(self) -> bool:
        """Whether the change asks for dependencies that were not installed."""
        return bool(self.found("not_installed", "old_dependencies"))

    @property
    def can_advise(self) -> bool:
        """Whether changed programs ran and passed, so that reach and small faults can say something."""
        unfit = self.found("not_installed", "stale_code", "incomplete_run")
        suites = (each.full_runs for each in self.commands if not each.full_runs.is_check)
        has_passes = any(case.passed for full in suites for case in full.tests.values())
        return has_passes and bool(self.subject.parts.code) and not (self.outcome.failed or unfit)

    def found(self, *ids: str) -> list[Finding]:
        return with_id(self.findings, *ids)

    def tests(self, id: str) -> Names:
        return named_tests(self.findings, id)


def decide(subject: Subject, commands: Sequence[CommandResults], findings: Sequence[Finding]) -> Proof:
    if not commands:
        return Proof(rules.NO_COMMAND, "No test was run, as `test-command` is not set.")
    if with_id(findings, "shown"):
        findings = [finding for finding in findings if finding.id != "weakly_shown"]
    said = [(rule, sentence) for rule in _objections(subject.accepted) for sentence in rule.says(findings)]
    (rule, reason), *others = said or [_by_evidence(subject, findings)]
    if said and rule.ready:
        reason += f" {_ACCEPTED}"
    limits = with_id(findings, "old_complaint", LIMIT)
    doubts = (*(sentence for _, sentence in others), *(each.text for each in limits))
    doubts += _deciding_parts(rule, subject)
    return Proof(rule, reason, doubts, tuple(findings), tuple(commands), subject)


def _deciding_parts(rule: Rule, subject: Subject) -> tuple[str, ...]:
    """Say which part a file was given and why, where another part could give another verdict."""
    parts = subject.parts
    if rule is rules.SHOWN:
        paths = [path for path in parts.reasons if path in parts.code]
    elif rule.finding in ("changed_expectation", "fixed_by_tests") or (
        rule in _NO_FIX and not subject.has_code
    ):
        paths = [path for path in parts.reasons if path not in parts.code]
    else:
        return ()
    said = [f"`{path}` counts as {parts.reasons[path]}." for path in paths[:_MOST_PARTS]]
    return (" ".join([*said, "`test-paths` says which files are the tests'."]),) if said else ()


def _objections(accepted: bool) -> Sequence[Rule]:
    """Return the rules in order. Those that a person has accepted come last, and leave the patch ready."""
    if not accepted:
        return rules.OBJECTIONS
    standing = [rule for rule in rules.OBJECTIONS if not rule.acceptable]
    waived = (rule for rule in rules.OBJECTIONS if rule.acceptable)
    ready = [
        replace(rule, outcome=Outcome.TESTS_PASSED, ready=True, heading="", draft_reason="")
        for rule in waived
    ]
    return standing + ready


def _by_evidence(subject: Subject, findings: Sequence[Finding]) -> tuple[Rule, str]:
    """Return the rule and its reason when no rule objected."""
    old = len(named_tests(findings, "already_failing")) + len(named_tests(findings, "offline"))
    rest = f" {count(old, 'other test fails', 'other tests fail')} as before." if old else ""
    if shown := with_id(findings, "shown"):
        said = rules.SHOWN.says(each for each in shown if each.test != each.command)
        reason = said[0] if said else f"`{shown[0].command}` fails without the fix and passes with it."
        if with_id(findings, "old_complaint"):
            return rules.OLD_FAILURES, f"{reason}{rest} It is not `proven`, since a linter fails."
        return rules.SHOWN, reason + rest
    if with_id(findings, "weakly_shown"):
        reason = "The tests pass, and show only that a name or a parameter is new, as is usual for a feature."
        return rules.NEW_NAME, reason + rest
    why = "no test was seen to fail without the fix"
    if with_id(findings, "unrepeated"):
        why = "the test that failed without the fix did not repeat that result when run alone"
    elif with_id(findings, "only_reads"):
        why = "the command that failed without the fix only reads the code: it passes if that cannot run"
    elif not subject.has_code:
        why = "it changes no code, so there is no fix to show"
    if old or with_id(findings, "old_complaint"):
        failing = count(old, "test fails", "tests fail") if old else "a linter fails"
        reason = f"With the patch, {failing} as before, and {why}."
        hiding = dict.fromkeys(rules.STILL_FAILING.says(findings))
        rule = rules.OLD_FAILURES if subject.given and not hiding else rules.STILL_FAILING
        return rule, " ".join([reason, *hiding])
    if with_id(findings, "flaky"):
        return rules.NO_EVIDENCE, f"The tests pass with the patch, some in only some runs, and {why}."
    return rules.NO_EVIDENCE, f"Every test passes with the patch, but {why}."
