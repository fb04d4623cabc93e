"""A recorded verdict as plain text, for `audit show` and report.html."""

from collections.abc import Iterator
from textwrap import indent

from bot.audit import events
from bot.outcome import HEADINGS, Outcome
from bot.words import EXPECTATIONS, FINDINGS, list_heading

_MOST_NAMES = 200
_ITS_FAILURE = "Its failure"
_FIRST_FAILURE = "The first failure"


def heading_of(verdict: events.VerdictReached) -> str:
    return verdict.heading or HEADINGS[verdict.outcome]  # the first release recorded none


def commit_heading(outcome: Outcome) -> str:
    return "Fixed by" if outcome is Outcome.ALREADY_FIXED else "First bad commit"


def place_of(finding: events.Finding) -> str:
    if not finding.line:
        return finding.path
    place = f"{finding.path}:{finding.line}"
    return f"{place}-{finding.last_line}" if finding.last_line > finding.line else place


def verdict_parts(verdict: events.VerdictReached) -> list[tuple[str, str]]:
    """All that follows the verdict's reason, as headings with their text."""
    parts = [("Doubts", "\n".join(verdict.doubts)), ("Not ready to merge", "\n".join(verdict.draft_reasons))]
    if verdict.evidence:
        parts += _evidence(verdict.evidence, verdict.headline)
    if verdict.reproduction:
        parts += _reproduction(verdict.reproduction, verdict.outcome)
    return [(heading, text) for heading, text in parts if text]


def failure_headings(verdict: events.VerdictReached | None) -> list[str]:
    """The headings of `verdict_parts` whose text is a test's failure."""
    without_fix = verdict.evidence.without_fix if verdict and verdict.evidence else []
    return [*map(_without_fix, without_fix), EXPECTATIONS, _FIRST_FAILURE, _ITS_FAILURE]


def _without_fix(failure: events.Failure) -> str:
    return f"Without the fix, {failure.test} fails"


def _reproduction(shown: events.Reproduction, outcome: Outcome) -> Iterator[tuple[str, str]]:
    if commit := shown.commit:
        number = f" (#{commit.pull_request})" if commit.pull_request else ""
        yield commit_heading(outcome), f"{commit.id}{number}\n{commit.title}".strip()
        yield "The first tag that has it", commit.tag
    yield "The test", shown.test
    yield _ITS_FAILURE, shown.failure and f"At {shown.failed_at}:\n{shown.failure}"


def _evidence(evidence: events.Evidence, headline: str) -> Iterator[tuple[str, str]]:
    for failure in evidence.without_fix:
        yield _without_fix(failure), failure.text
    yield (
        EXPECTATIONS,
        "\n".join(f"{each.test}\n{indent(each.text, '    ')}".rstrip() for each in evidence.expectations),
    )
    yield "Reach and small faults", evidence.advice if evidence.advice != headline else ""
    yield (
        FINDINGS,
        "\n".join(f"{place_of(each)} {each.text} ({each.id})".strip() for each in evidence.all_findings),
    )
    for tally in evidence.tallies:
        lines = (
            f"Before: {tally.before}\nWithout the fix: {tally.without_fix}\nWith the fix: {tally.with_fix}"
        )
        if tally.old_tests:
            lines += f"\nOld tests, new code: {tally.old_tests}"
        yield tally.command, lines
    for each in evidence.tests:
        names = each.names[:_MOST_NAMES]
        if more := len(each.names) - len(names):
            names.append(f"and {more:,} more")
        yield list_heading(each.kind), "\n".join(names)
    yield _FIRST_FAILURE, evidence.first_failure
