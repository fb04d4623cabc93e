"""Wording that the terminal, the report and the audit viewer share."""

# The commit trailer that holds the audit log's head.
HEAD_TRAILER = "Glovebox-Audit-Head"

# The test runs, in the order in which a reader compares them.
STAGES = {
    "before": "before the patch",
    "without_fix": "without the fix",
    "with_fix": "with the patch",
    "again": "once more",
}

# The lists of tests in a verdict, in the order in which reports show them.
TEST_LISTS = {
    "broken": "Newly failing",
    "removed": "Removed or renamed",
    "skipped": "Newly skipped",
    "shown": "Fails without the fix, passes with it",
    "weakly_shown": "Could not be imported, built or run without the fix (weaker evidence)",
    "edited": "Existing tests edited",
    "setup": "Test set-up changed",
    "flaky": "Flaky (passed in one of two runs)",
    "already_failing": "Already failing",
    "offline": "Already failing, because there is no network",
}


def count(number: int, singular: str, plural: str = "") -> str:
    if number == 1:
        return f"1 {singular}"
    return f"{number:,} {plural or singular + 's'}"


def last_lines(output: str) -> str:
    """Return the end of a command's output, where its error usually is."""
    return "\n".join(output.strip("\n").splitlines()[-15:])
