"""The verdict's rules, as a table. docs/verdicts.md has an entry for each id."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bot.outcome import Outcome
from bot.proof.findings import Finding, with_id

RULES = 7  # the version of this table, which a bundle records


@dataclass(frozen=True)
class Rule:
    id: str
    outcome: Outcome
    finding: str = ""  # the id of the findings that make it apply
    one: str = ""  # what it says of one test; if empty, it says each finding's own text
    many: str = ""  # and of several, with `{}` for their number
    ready: bool = False  # the pull request need not be a draft
    acceptable: bool = False  # a person can accept this as intended
    heading: str = ""  # in place of the outcome's own
    draft_reason: str = ""  # for a draft whose tests passed

    def says(self, findings: Iterable[Finding]) -> list[str]:
        """Return the rule's sentences, or none if it does not apply."""
        found = with_id(findings, self.finding)
        if not self.one or not found:
            return [finding.text for finding in found]
        number = len({finding.test for finding in found})
        return [self.one if number == 1 else self.many.format(f"{number:,}")]


_EXPECTATIONS = "Changes what existing tests expect"
_CONFIRM_EXPECTATIONS = "A person must confirm that the old expectations were wrong."

# The first of these that applies decides. What the others say becomes the verdict's doubts.
OBJECTIONS = (
    Rule("proof.not-installed", Outcome.INCONCLUSIVE, "not_installed"),
    Rule("proof.stale-code", Outcome.INCONCLUSIVE, "stale_code"),
    Rule(
        "proof.new-failure",
        Outcome.TESTS_FAILED,
        "broken",
        "1 test newly fails with the patch.",
        "{} tests newly fail with the patch.",
    ),
    Rule("proof.command-fails", Outcome.TESTS_FAILED, "command_fails"),
    Rule("proof.unsteady", Outcome.TESTS_FAILED, "unsteady"),
    Rule(
        "proof.peoples-test-lost",
        Outcome.INCONCLUSIVE,
        "peoples_lost",
        "The patch loses 1 test that a person's commits added or changed.",
        "The patch loses {} tests that a person's commits added or changed.",
        acceptable=True,
    ),
    Rule(
        "proof.test-removed",
        Outcome.INCONCLUSIVE,
        "removed",
        "The patch removes or deselects 1 existing test that does not pass on the new code.",
        "The patch removes or deselects {} existing tests that do not pass on the new code.",
        acceptable=True,
    ),
    Rule(
        "proof.test-skipped",
        Outcome.INCONCLUSIVE,
        "skipped",
        "The patch skips 1 existing test that does not pass on the new code.",
        "The patch skips {} existing tests that do not pass on the new code.",
        acceptable=True,
    ),
    Rule(
        "proof.new-test-skipped",
        Outcome.INCONCLUSIVE,
        "not_run",
        "1 new test is skipped or expected to fail.",
        "{} new tests are skipped or expected to fail.",
    ),
    Rule("proof.not-collected", Outcome.INCONCLUSIVE, "uncollected"),
    Rule(
        "proof.named-test-fails",
        Outcome.INCONCLUSIVE,
        "named",
        "The task names 1 test that still fails.",
        "The task names {} tests that still fail.",
    ),
    Rule("proof.old-dependencies", Outcome.INCONCLUSIVE, "old_dependencies"),
    Rule("proof.new-dependencies", Outcome.INCONCLUSIVE, "new_dependencies"),
    Rule("proof.incomplete-run", Outcome.INCONCLUSIVE, "incomplete_run"),
    Rule(
        "proof.changed-failure",
        Outcome.INCONCLUSIVE,
        "changed_failure",
        "1 test that was failing now fails in another way.",
        "{} tests that were failing now fail in another way.",
        acceptable=True,
    ),
    Rule(
        "proof.unsure-failure",
        Outcome.INCONCLUSIVE,
        "unsure",
        "Tests that share a name run in a varying order, so nothing says whether their failure is old.",
        "Tests that share {} names run in a varying order, so nothing says whether their failures are old.",
    ),
    Rule("proof.maybe-unsteady", Outcome.INCONCLUSIVE, "maybe_unsteady"),
    Rule(
        "proof.changed-expectation",
        Outcome.TESTS_PASSED,
        "changed_expectation",
        "1 test that passed fails on the new code, unless the patch's changes to the tests are applied too.",
        "{} tests that passed fail on the new code, unless the patch's changes to the tests are applied too.",
        acceptable=True,
        heading=_EXPECTATIONS,
        draft_reason=_CONFIRM_EXPECTATIONS,
    ),
    Rule(
        "proof.reproduction-changed",
        Outcome.TESTS_PASSED,
        "reproduction_changed",
        "The patch changes the test that reproduced the bug.",
        "The patch changes the {} tests that reproduced the bug.",
        acceptable=True,
        heading=_EXPECTATIONS,
        draft_reason=_CONFIRM_EXPECTATIONS,
    ),
    Rule(
        "proof.fixed-by-tests",
        Outcome.TESTS_PASSED,
        "fixed_by_tests",
        "The patch makes 1 failing test pass by changing tests or their data, not by changing the code.",
        "The patch makes {} failing tests pass by changing tests or their data, not by changing the code.",
        acceptable=True,
        heading=_EXPECTATIONS,
        draft_reason=_CONFIRM_EXPECTATIONS,
    ),
    Rule(
        "proof.fewer-tests",
        Outcome.TESTS_PASSED,
        "fewer_passing",
        acceptable=True,
        draft_reason="A person must confirm that the lost tests are not needed.",
    ),
)

# With no objection, the first of these that applies decides.
SHOWN = Rule(
    "proof.fix-shown",
    Outcome.PROVEN,
    "shown",
    "1 test fails without the fix and passes with it.",
    "{} tests fail without the fix and pass with it.",
    ready=True,
)
NEW_NAME = Rule("proof.new-name", Outcome.TESTS_PASSED, "weakly_shown", ready=True)
OLD_FAILURES = Rule(
    "proof.old-failures", Outcome.TESTS_PASSED, "old_complaint", ready=True, heading="Nothing newly fails"
)
STILL_FAILING = Rule("proof.still-failing", Outcome.INCONCLUSIVE, "hides_change")
NO_EVIDENCE = Rule("proof.no-evidence", Outcome.TESTS_PASSED, ready=True)

NO_COMMAND = Rule("proof.no-test-command", Outcome.UNTESTED)

TABLE = (NO_COMMAND, *OBJECTIONS, SHOWN, NEW_NAME, OLD_FAILURES, STILL_FAILING, NO_EVIDENCE)


def fails(findings: Sequence[Finding]) -> bool:
    """Return whether the findings so far make the patch fail."""
    failing = (rule.finding for rule in OBJECTIONS if rule.outcome is Outcome.TESTS_FAILED)
    return bool(with_id(findings, *failing))
