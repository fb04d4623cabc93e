"""Wording that the terminal, the report and the audit viewer share."""

# The commit trailer that holds the audit log's head.
HEAD_TRAILER = "Glovebox-Audit-Head"

# The test runs, in the order in which a reader compares them.
STAGES = {
    "before": "before the patch",
    "kept": "before the patch, in an earlier run",
    "before_again": "the failing tests, before the patch",
    "old_tests": "the old tests on the new code",
    "new_data": "the old tests on the new code, helpers and data",
    "without_fix": "without the fix",
    "with_fix": "with the patch",
    "again": "once more",
    "alone_without_fix": "alone, without the fix",
    "alone_with_fix": "alone, with the patch",
    "stopped": "with the changed programs stopped as they start",
    "less_hunk": "without one hunk",
    "reach": "with probes in the changed code",
    "small_fault": "with a small fault",
    "repeat_without_fix": "once more, without the fix",
    "repeat_before": "an unsteady test, before the patch",
    "repeat_with_fix": "an unsteady test, with the patch",
    "head": "the pull request's head",
    "peoples_tests": "people's tests on the new code",
    "today": "today's code",
    "today_alone": "today's code, with one test alone",
    "earlier": "an earlier commit",
}

# The lists of tests in a verdict, in the order in which reports show them.
TEST_LISTS = {
    "broken": "Newly failing",
    "peoples_lost": "Written by a person on this pull request, and lost",
    "reproduction_changed": "Reproduced the bug, and is changed by the fix",
    "removed": "Removed or deselected",
    "skipped": "Newly skipped",
    "changed_failure": "Failed before, and now fails in another way",
    "unsure": "Shares its name with other tests, and fails",
    "named": "Named by the task, and still failing",
    "not_run": "New, and skipped or not collected",
    "shown": "Fails without the fix, passes with it",
    "reproduction_kept": "Written before the fix to reproduce the bug, and unchanged",
    "weakly_shown": "Shows only that a name or a parameter is new",
    "unrepeated": "Did not repeat its result when run alone",
    "only_reads": "Fails without the fix, and does not run the changed programs",
    "moved": "Renamed, removed or skipped, and still passes on the new code",
    "edited": "Existing tests edited",
    "setup": "Test set-up changed",
    "flaky": "Flaky (passed in only some runs)",
    "already_failing": "Already failing",
    "offline": "Already failing, because there is no network",
}
EXPECTATIONS = "Existing tests that fail on the new code"
FINDINGS = "Findings"
UNNEEDED = "No new or changed test needs this change."


def stage_name(stage: str) -> str:
    return STAGES.get(stage, stage.replace("_", " "))


def list_heading(kind: str) -> str:
    return TEST_LISTS.get(kind, kind.replace("_", " ").capitalize())


def count(number: int, singular: str, plural: str = "") -> str:
    if number == 1:
        return f"1 {singular}"
    return f"{number:,} {plural or singular + 's'}"


def short(commit: str) -> str:
    return commit[:12]


def last_lines(output: str) -> str:
    """Return the end of a command's output, where its error usually is."""
    return "\n".join(output.strip("\n").splitlines()[-15:])
