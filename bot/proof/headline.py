"""The one sentence that follows the outcome, and the order of the findings."""

from collections import Counter
from collections.abc import Sequence

from bot.proof import rules
from bot.proof.findings import BLOCK_MISSED, BLOCK_RAN, FAULT_NOTICED, Finding, with_id
from bot.proof.parts.kinds import is_program
from bot.proof.verdict import Proof
from bot.words import count

_LONG = 3  # lines; so long an unreached block tells more than a small fault does


def headline_of(proof: Proof) -> str:
    """Where a test shows the fix, something fails or a rule objects, the reason says most."""
    if proof.rule not in (rules.NEW_NAME, rules.NO_EVIDENCE):
        return proof.reason
    return advice_of(proof) or proof.reason


def advice_of(proof: Proof) -> str:
    """Say what the tests reach and notice. It never says that behaviour is preserved."""
    subject, counts = proof.subject, Counter(each.id for each in proof.findings)
    ran, blocks = counts[BLOCK_RAN], counts[BLOCK_RAN] + counts[BLOCK_MISSED]
    if not subject.has_code and any(map(is_program, subject.parts.shipped)):
        return ""  # it counts as a helper of the tests, and may be code
    if not subject.has_code:
        return "No function changed." if subject.parts.shipped else "No code changed."
    if not blocks:
        if not any(file.changes_function for file in subject.files):
            return "No function changed."
        is_known = all(file.language and not (file.blocks or file.left_out) for file in subject.files)
        return "No statement in a function was added or changed." if is_known else ""
    if not ran:
        is_known = all(
            file.language and not (file.left_out or file.changes_outside) for file in subject.files
        )
        is_known &= len(subject.files) == len(subject.parts.code)
        return (
            "No test runs this change."
            if is_known
            else f"The tests run 0 of {count(blocks, 'changed block')}."
        )
    runs = f"run {ran:,} of {count(blocks, 'changed block')}"
    if ran == blocks:
        runs = {1: "run the changed block", 2: "run both changed blocks"}.get(
            ran, f"run all {ran:,} changed blocks"
        )
    faults = counts[FAULT_NOTICED] + counts["unnoticed"]
    notice = f", and notice {counts[FAULT_NOTICED]} of {count(faults, 'small fault')}" if faults else ""
    if subject.parts.tests or subject.parts.support or proof.found("already_failing", "offline"):
        return f"The tests {runs}{notice}."
    return f"The old tests pass{',' if notice else ', and'} {runs}{notice}."


def most_telling_first(findings: Sequence[Finding]) -> list[Finding]:
    """A hunk that no test runs is unneeded too, and is named once."""
    unreached = with_id(findings, "unreached")

    def is_repeated(hunk: Finding) -> bool:
        own = (each for each in unreached if each.path == hunk.path)
        return any(each.line <= hunk.line and hunk.last_line <= each.last_line for each in own)

    def rank(finding: Finding) -> int:
        is_long = finding.id == "unreached" and finding.last_line - finding.line + 1 >= _LONG
        return 0 if is_long else {"unnoticed": 1, "unreached": 2, "unneeded": 3}.get(finding.id, 0)

    return sorted((each for each in findings if each.id != "unneeded" or not is_repeated(each)), key=rank)
