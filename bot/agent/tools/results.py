"""A test run on the working copy, described for the model."""

from bot.agent.shorten import shorten
from bot.proof.runs import Case, Run

_IN_FULL = 5  # further failures give only the few lines that say what went wrong
_MOST_FIXED = 10
_LONGEST_MESSAGE = 3_000
_OUTPUT_TAIL = 6_000


def describe_run(run: Run, before: Run | None, limit: int) -> str:
    """Return the counts and the failures in about `limit` characters. `before` is of the unchanged code."""
    failed_before = set(before.failures) if before else set()
    if not run.cases:
        parts = [shorten(run.output, limit).removesuffix("\n")]
        if run.cases is not None and not run.status:
            parts.append("No test ran.")
    else:
        parts = _by_test(run, failed_before, limit)
    if run.crash and run.status is not None:
        parts.append(f"The command {run.crash}.")
    if before and before.failed_without_report and run.failed_without_report:
        parts.append("The command failed before any change too.")
    return "\n".join(filter(None, parts))


def _by_test(run: Run, failed_before: set[str], limit: int) -> list[str]:
    cases = run.cases or {}
    parts = [Run(0, cases).tally()]
    fixed = [name for name, case in cases.items() if case.passed and name in failed_before]
    parts += [f"Passes now, and failed before: {name}" for name in fixed[:_MOST_FIXED]]
    tail = ""
    # Node says why a file did not load only in its output, as a compiler or a crash does.
    if run.failed_without_report or any(
        cases[name].opaque or not cases[name].detail for name in run.failures
    ):
        tail = f"\nThe end of the output:\n{run.output[-min(_OUTPUT_TAIL, limit // 3) :].strip()}"
    room = limit - len(tail) - sum(map(len, parts))
    failures = sorted(run.failures, key=failed_before.__contains__)
    for shown, name in enumerate(failures):
        text = _failure(name, cases[name], name in failed_before, in_full=shown < _IN_FULL)
        room -= len(text) + 1
        if room < 0:
            parts.append(f"\n[{len(failures) - shown:,} more failed.]")
            break
        parts.append(text)
    return [*parts, tail]


def _failure(name: str, case: Case, failed_before: bool, *, in_full: bool) -> str:
    heading = f"FAILED {name}"
    if failed_before:
        heading += " (it failed before any change too)"
    if case.wants_network:
        heading += " (it needs a network, and the sandbox has none)"
    message = case.detail if in_full and not failed_before else case.gist
    return f"\n{heading}\n{shorten(message.strip(), _LONGEST_MESSAGE)}"
