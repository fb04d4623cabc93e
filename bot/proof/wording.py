"""Runs, told to the model."""

from collections.abc import Iterable, Sequence

from bot.proof.runs import Run

_NAMES = 40
_DETAILS = 5
_OUTPUT_LENGTH = 6_000


def describe_base(runs: Iterable[tuple[str, Run]]) -> str:
    parts = ["Glovebox ran the tests on the unchanged code."]
    for command, run in runs:
        parts.append(f"$ {command}\n{run.tally()}")
        if run.failed_without_report:
            parts.append(_tail(run))
        elif run.failures:
            parts.append(
                f"These fail already. Mend only those that the task is about:\n{_list(run, run.failures)}"
            )
    return "\n\n".join(parts)


def describe_failure(command: str, run: Run, broken: Sequence[str]) -> str:
    """`broken` are the new failures; with none, it is the command as a whole that failed."""
    parts = [f"$ {command}\n{run.tally()}"]
    if broken:
        parts.append(f"These did not fail before your change:\n{_list(run, broken)}")
        parts += [f"--- {name}\n{run.tests[name].detail}" for name in broken[:_DETAILS]]
    # Node puts the reason why a file did not load in its output, and not in its report.
    if not broken or any(run.tests[name].opaque or not run.tests[name].detail for name in broken):
        parts.append(_tail(run))
    return "\n\n".join(parts)


def _list(run: Run, names: Sequence[str]) -> str:
    lines = [
        f"- {name}" + (" (it needs a network, and the sandbox has none)" * run.tests[name].wants_network)
        for name in names[:_NAMES]
    ]
    return "\n".join(lines + [f"- and {len(names) - _NAMES:,} more"] * (len(names) > _NAMES))


def _tail(run: Run) -> str:
    return f"The end of its output:\n{run.output[-_OUTPUT_LENGTH:].strip() or '(none)'}"
