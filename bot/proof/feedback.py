"""Describes test runs and verdicts to the model."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from bot.outcome import Outcome
from bot.proof.evidence import old_test_failures
from bot.proof.findings import named_tests
from bot.proof.headline import most_telling_first
from bot.proof.runs import Run
from bot.proof.verdict import Proof

_NAMES = 40
_GAPS = 20
_DETAILS = 5
_OUTPUT_LENGTH = 6_000
_FRESH_COPY = (
    "The copy holds only the patch: no file that git ignores, nothing outside the repository, "
    "and nothing that you installed or left running. Fix the cause; do not remove or skip tests."
)


def describe_base(runs: Iterable[tuple[str, Run]]) -> str:
    parts = ["Glovebox ran the tests on the unchanged code."]
    for command, run in runs:
        parts.append(f"$ {command}\n{run.tally()}")
        if python := run.observed.interpreter:
            parts.append(f"These tests start Python as {python}. Use that one to import the project.")
        if run.failed_without_report:
            parts.append(_tail(run))
        elif run.failures:
            parts.append(
                f"These fail already. Fix only those that the task is about:\n{_list(run, run.failures)}"
            )
    return "\n\n".join(parts)


def describe_failures(proof: Proof) -> str:
    """Say what failed, for the model's next try."""
    parts = [f"Glovebox tested your patch on a fresh copy of the repository. {proof.reason}"]
    for results in proof.commands:
        broken = named_tests(proof.findings, "broken", results.command)
        if broken or results.full_runs.failure:
            parts.append(_failure(results.command, results.full_runs.after, broken))
    for title, id in (("Removed", "removed"), ("Newly skipped", "skipped")):
        if names := proof.tests(id):
            parts.append(f"{title}: {', '.join(names[:20])}")
    return "\n\n".join([*parts, *proof.doubts, _FRESH_COPY])


def _failure(command: str, run: Run, broken: Sequence[str]) -> str:
    """`broken` are the new failures; with none, it is the command as a whole that failed."""
    parts = [f"$ {command}\n{run.tally()}"]
    if broken:
        parts.append(f"These did not fail before your change:\n{_list(run, broken)}")
        parts += [f"--- {name}\n{run.tests[name].detail}" for name in broken[:_DETAILS]]
    # Node puts the reason why a file did not load in its output, and not in its report.
    if not broken or any(run.tests[name].opaque or not run.tests[name].detail for name in broken):
        parts.append(_tail(run))
    return "\n\n".join(parts)


def describe_weakness(proof: Proof) -> str:
    """Say what kept a patch from `proven`, if the model could change that."""
    subject = proof.subject
    if proof.outcome.failed or proof.outcome is Outcome.PROVEN:
        return ""
    if not subject.parts.code or subject.prepared or proof.found("not_installed", "stale_code"):
        return ""
    return "\n\n".join(_weaknesses(proof))


def describe_gaps(proof: Proof, paths: Collection[str]) -> str:
    """List the unreached blocks and unnoticed faults in these files. A pull request may change others."""
    gaps = most_telling_first([each for each in proof.found("unreached", "unnoticed") if each.path in paths])[
        :_GAPS
    ]
    return "\n\n".join(f"{each.path}:{each.line}: {each.text}\n{each.code}" for each in gaps)


def _weaknesses(proof: Proof) -> Iterator[str]:
    if failures := old_test_failures(proof):
        yield "These existing tests, as they were before your patch, do not pass on your new code:"
        yield from (f"--- {each.test}\n{each.text}".strip() for each in failures[:_DETAILS])
    if not_run := [each.test or each.path for each in proof.found("not_run", "uncollected")]:
        yield f"These new tests were skipped, expected to fail or not collected:\n{_bullets(not_run)}"
    if proof.found("shown", "weakly_shown"):
        return
    if unrepeated := proof.tests("unrepeated"):
        yield (
            "Run alone, these did not both fail without your change to the code and pass with it, "
            f"so they depend on chance or on other tests:\n{_bullets(unrepeated)}"
        )
    elif only_reads := proof.tests("only_reads"):
        yield f"These pass even if your changed code cannot run, so they show no fix:\n{_bullets(only_reads)}"
    elif proof.subject.parts.tests and any(results.at("without_fix") for results in proof.commands):
        if flaky := proof.tests("flaky"):
            yield f"With your patch, these passed in only one of two runs:\n{_bullets(flaky)}"
        elif not not_run:
            yield "Your new and changed tests also pass without your fix, so they do not show the bug."


def _list(run: Run, names: Sequence[str]) -> str:
    offline = " (it needs a network, and the sandbox has none)"
    return _bullets([name + offline if run.tests[name].wants_network else name for name in names])


def _bullets(names: Sequence[str]) -> str:
    lines = [f"- {name}" for name in names[:_NAMES]]
    if len(names) > _NAMES:
        lines.append(f"- and {len(names) - _NAMES:,} more")
    return "\n".join(lines)


def _tail(run: Run) -> str:
    return f"The end of its output:\n{run.output[-_OUTPUT_LENGTH:].strip() or '(none)'}"
