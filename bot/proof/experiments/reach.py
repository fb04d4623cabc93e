"""Which changed blocks do the tests run? Python was observed in the run with the fix; probes do the rest."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from textwrap import dedent

from bot.proof.blocks import Block, SourceFile
from bot.proof.blocks.faults import quoted
from bot.proof.blocks.probes import with_probes
from bot.proof.blocks.syntax import SUPPORTED
from bot.proof.copies import Copy
from bot.proof.findings import BLOCK_MISSED, BLOCK_RAN, LIMIT, Finding, without
from bot.proof.results import CommandResults
from bot.proof.runs import Run
from bot.proof.scheduler import Experiment, OutOfTime, Scheduler
from bot.proof.seen import Seen
from sandbox.workspace.notes import listed

_PASSES_ERROR_ON = re.compile(r"return\b.*\berr\b.*|return (?:NULL|-1|false|nullptr);|goto \w+;|raise")


def run(scheduler: Scheduler) -> Iterator[Finding]:
    files = scheduler.subject.files
    if others := [file.path for file in files if not file.language]:
        yield Finding(
            LIMIT,
            f"Reach and small faults were not run on {listed(others)}. They need {SUPPORTED}, in UTF-8.",
        )
    if partly := [file.path for file in files if file.left_out]:
        text = f"Reach and small faults leave out compile-time or unparsed functions in {listed(partly)}."
        yield Finding(LIMIT, text)
    if why := _run_probes(scheduler):
        yield Finding(LIMIT, why)
        return
    ran = reached(scheduler)
    for file in files:
        yield from (Finding(BLOCK_RAN if block.key in ran else BLOCK_MISSED) for block in file.blocks)
    missed = [
        (file, block)
        for file in files
        for block in _joined(file, [b for b in file.blocks if b.key not in ran])
    ]
    yield from (_unreached(*each) for each in sorted(missed, key=lambda each: -_weight(*each)))


def reached(scheduler: Scheduler) -> set[str]:
    """Return the keys of the blocks that some run has shown to run."""
    return {key for results in scheduler.test_commands for key in tests_by_block(results)}


def only_in_failing_tests(commands: Sequence[CommandResults]) -> set[str]:
    """Return the keys of the blocks that ran, and in no test that passes. Only Python's hook tells."""
    failing, others = set[str](), set[str]()
    for full in (results.full_runs for results in commands):
        failures = set(full.after.failures)
        for key, tests in full.with_fix.observed.ran.items():
            (failing if tests and failures.issuperset(tests) else others).add(key)
    return failing - others


def tests_by_block(results: CommandResults) -> Mapping[str, Sequence[str]]:
    """Return the blocks that the command ran, each with the tests that were seen to run it."""
    probed = {key: () for run in results.runs("reach") for key in run.observed.ran}
    return {**probed, **results.full_runs.with_fix.observed.ran}


def steady_tests(results: CommandResults) -> tuple[str, ...]:
    full = results.full_runs
    return without((name for name, case in full.tests.items() if case.passed), full.flaky)


def holds(results: CommandResults, run: Run) -> bool:
    """Whether a whole run went as the run with the fix did."""
    full = results.full_runs
    same_ending = not run.crash and bool(run.status) == bool(full.after.status)
    return same_ending and all(full.seen(run, name) is Seen.PASSED for name in steady_tests(results))


def _run_probes(scheduler: Scheduler) -> str:
    """Probe the blocks that were not seen to run. Return why that showed nothing, if it did not."""
    for results in scheduler.test_commands:
        ran = reached(scheduler)
        probed = {
            file.path: with_probes(file, blocks, scheduler.subject.results_folder)
            for file in scheduler.subject.files
            if (blocks := [block for block in file.blocks if block.key not in ran])
        }
        try:
            if probed and not holds(results, scheduler.run("reach", results, Copy(probed), None)):
                return "Reach and small faults were not run: the tests fail with probes in the code."
        except OutOfTime:
            return "`proof-minutes` left no time for reach and small faults."
    return ""


def _joined(file: SourceFile, blocks: Sequence[Block]) -> list[Block]:
    """Make one of blocks that hold or directly follow one another."""
    found: list[Block] = []
    for block in sorted(blocks, key=lambda each: each.start):
        if found and not file.text[found[-1].end : block.start].strip():
            found[-1] = replace(found[-1], end=max(found[-1].end, block.end))
        else:
            found.append(block)
    return found


def _weight(file: SourceFile, block: Block) -> int:
    """A long block tells a reviewer most, and one that only passes an error on tells least."""
    text = file.text[block.start : block.end]
    return 0 if _PASSES_ERROR_ON.fullmatch(text) else text.count("\n") + 1


def _unreached(file: SourceFile, block: Block) -> Finding:
    first, last = file.line_at(block.start), file.line_at(block.end)
    what = "this line" if first == last else "these lines"
    if file.before(block.start).strip():  # the start of the line may have run
        what = quoted(file.text[block.start : block.end])
    text = f"No test runs {what}" + (f" in `{block.function}`." if block.function else ".")
    return Finding(
        "unreached", text, file.path, first, last, code=dedent(file.excerpt(block.start, block.end))
    )


EXPERIMENT = Experiment(run)
