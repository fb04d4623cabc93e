"""The verdict: a pure function of the experiments' results. docs/proof.md has the same table."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from bot.audit import events
from bot.outcome import Outcome
from bot.proof.evidence import gather
from bot.proof.line import Line
from bot.proof.parts import Parts
from bot.proof.seen import RED, Seen, function_of
from bot.proof.verdict import Proof
from bot.proof.wording import describe_weakness
from bot.words import count

EXPECTATIONS_HEADING = "Changes what existing tests expect"

_ACCEPTED = "The changes to the tests were accepted as intended."
_TASK_LENGTH = 200_000
_SHORTEST_TITLE = 16  # a shorter one, such as "works", is in many tasks by chance
_BETWEEN = ("::", ".", "#", " > ", " \u203a ")


@dataclass(frozen=True)
class Findings:
    """All that the verdict depends on."""

    lines: Sequence[Line]
    parts: Parts
    task: str = ""
    wrong_code: Sequence[str] = ()  # why the tests did not run the patched code with its own dependencies
    uninstalled: Sequence[str] = ()  # the manifests and lock files whose changes nothing installed
    unneeded: Sequence[events.Hunk] = ()
    left_out: Sequence[str] = ()  # what `proof-minutes` had no time for
    prepared: bool = False  # `prepare` started the patch
    accepted: bool = False  # a person said that changed and removed tests are intended


Row = Callable[[Findings, Proof], Iterable[str]]


def decide(found: Findings) -> Proof:
    """The first row that has something to say decides. What the other rows say becomes the doubts."""
    if not found.lines:
        return Proof(Outcome.UNTESTED, "No test was run, as `test-command` is not set.")
    proof = gather(found.lines, found.parts, found.unneeded)
    proof = replace(proof, named=tuple(_named_and_failing(found)))
    table: Sequence[tuple[Row, Outcome]] = (
        (_wrong_code, Outcome.INCONCLUSIVE),
        (_new_failures, Outcome.TESTS_FAILED),
        (_peoples_tests, Outcome.INCONCLUSIVE),
        (_lost_tests, Outcome.INCONCLUSIVE),
        (_open_questions, Outcome.INCONCLUSIVE),
        (_changed_expectations, Outcome.TESTS_PASSED),
    )
    if found.accepted:
        lost = (_peoples_tests, _lost_tests)
        table = [
            *(each for each in table if each[0] not in lost),
            *((row, Outcome.TESTS_PASSED) for row in lost),
        ]
        proof = replace(proof, peoples_lost=())
    said = [(sentence, outcome) for row, outcome in table for sentence in row(found, proof)]
    (reason, outcome), *rest = said or [_by_evidence(found, proof)]
    doubts = [sentence for sentence, _ in rest]
    proof = replace(proof, outcome=outcome, reason=reason, caveats=(*doubts, *_limits(found)))
    if said and outcome.passed:
        proof = replace(proof, reason=f"{reason} {_ACCEPTED}") if found.accepted else _as_draft(proof)
    if found.parts.code and not found.prepared and not found.wrong_code:
        proof = replace(proof, weakness=describe_weakness(proof, _tests_pass_anyway(found, proof)))
    return proof


def _wrong_code(found: Findings, proof: Proof) -> Iterable[str]:
    return found.wrong_code


def _new_failures(found: Findings, proof: Proof) -> Iterator[str]:
    if proof.broken:
        yield f"{count(len(proof.broken), 'test newly fails', 'tests newly fail')} with the patch."
    for line in found.lines:
        if line.whole.failure:
            yield f"With the patch, {_subject(line, found)} {line.whole.failure}."
        for name, failures in line.repeated.items():
            if failures.is_worse:
                yield f"The patch makes `{name}` unsteady: it {failures}."


def _peoples_tests(found: Findings, proof: Proof) -> Iterator[str]:
    if lost := sum(len(line.peoples_lost) for line in found.lines):
        yield f"The patch loses {count(lost, 'test')} that a person's commits added or changed."


def _lost_tests(found: Findings, proof: Proof) -> Iterator[str]:
    for names, action in ((proof.removed, "removes or deselects"), (proof.skipped, "skips")):
        if names:
            tests = count(len(names), "existing test that does", "existing tests that do")
            yield f"The patch {action} {tests} not pass on the new code."


def _open_questions(found: Findings, proof: Proof) -> Iterator[str]:
    if skipped := sum(len(line.whole.new_but_skipped) for line in found.lines):
        yield f"{count(skipped, 'new test is', 'new tests are')} skipped or expected to fail."
    for path in found.parts.uncollected:
        yield f"`{path}` declares tests, and the test command runs none of them."
    if proof.named:
        yield f"The task names {count(len(proof.named), 'test that still fails', 'tests that still fail')}."
    for path in found.uninstalled:
        yield f"The patch changes `{path}`, but the tests ran with the old dependencies."
    for line in found.lines:
        if line.whole.doubt:
            yield f"With the patch, {_subject(line, found)} {line.whole.doubt}."
        for name, failures in line.repeated.items():
            if failures.may_be_worse and not failures.is_worse:
                yield f"`{name}` {failures}, and `proof-minutes` left no time for more."


def _changed_expectations(found: Findings, proof: Proof) -> Iterator[str]:
    red, green = 0, 0
    for line in found.lines:
        before = [line.whole.seen(line.whole.before, name) for name in line.expectations]
        were_red = sum(seen in (*RED, Seen.EXPECTED_FAILURE) for seen in before)
        red, green = red + were_red, green + len(before) - were_red
    if green:
        tests = count(green, "test that passed fails", "tests that passed fail")
        yield f"{tests} on the new code, unless the patch's changes to the tests are applied too."
    if red:
        tests = count(red, "failing test")
        yield f"The patch makes {tests} pass by changing tests or their data, and not by changing the code."
    fewer = sum(line.whole.fewer_passing for line in found.lines if not line.whole.fails)
    if fewer and not (proof.removed or proof.skipped):
        yield f"The suite ends with {count(fewer, 'passing test')} fewer than it had."


def _by_evidence(found: Findings, proof: Proof) -> tuple[str, Outcome]:
    """The last three rows."""
    old = len(proof.already_failing) + len(proof.offline)
    rest = f" {count(old, 'other test fails', 'other tests fail')} as before." if old else ""
    if proof.shown:
        return _shown(found, proof) + rest, Outcome.PROVEN
    if proof.weakly_shown:
        reason = "The tests pass, and show only that a name or a parameter is new, as is usual for a feature."
        return reason + rest, Outcome.TESTS_PASSED
    why = "no test was seen to fail without the fix"
    if proof.unrepeated:
        why = "the test that failed without the fix did not repeat that result when run alone"
    elif not found.parts.code and not found.prepared:
        why = "it changes no code, so there is no fix to show"
    if old:
        return (
            f"With the patch, {count(old, 'test fails', 'tests fail')} as before, and {why}.",
            Outcome.INCONCLUSIVE,
        )
    if proof.flaky:
        return (
            f"The tests pass with the patch, some in only some runs, and {why}.",
            Outcome.TESTS_PASSED,
        )
    return f"Every test passes with the patch, but {why}.", Outcome.TESTS_PASSED


def _shown(found: Findings, proof: Proof) -> str:
    commands = {line.whole.command for line in found.lines}
    tests = [name for name in proof.shown if name not in commands]
    if len(tests) > 1:
        return f"{len(tests):,} tests fail without the fix and pass with it."
    subject = "1 test" if tests else f"`{proof.shown[0]}`"
    return f"{subject} fails without the fix and passes with it."


def _as_draft(proof: Proof) -> Proof:
    if proof.expectations:
        why = "A person must confirm that the old expectations were wrong."
        return replace(proof, heading=EXPECTATIONS_HEADING, draft_reasons=(why,))
    return replace(proof, draft_reasons=("A person must confirm that the lost tests are not needed.",))


def _limits(found: Findings) -> Iterator[str]:
    for line in found.lines:
        whole = line.whole
        if not whole.is_check and all(
            run.cases is None and not run.crash for run in (whole.before, whole.after)
        ):
            subject = _subject(line, found, article="The")
            yield f"{subject} gives no results by test, so it counts as one test."
    yield from found.left_out


def _named_and_failing(found: Findings) -> Iterator[str]:
    task = found.task[:_TASK_LENGTH]
    words = set(re.findall(r"\w+", task))
    for line in found.lines:
        whole, old = line.whole, set(line.whole.still_failing)
        for name, case in whole.tests.items():
            still_fails = name in old or (case.expected_failure and name in whole.before.tests)
            if still_fails and (_is_named(name, task, words) or (case.group and f"{name}::" in task)):
                yield name


def _is_named(name: str, task: str, words: set[str]) -> bool:
    """Whether the task has the test's id, or its own name where that could be nothing else."""
    outer, _, own = function_of(name).rpartition("::")
    if "[" in name and f"{own}[" in task:
        return name.rpartition("::")[2] in task
    if own not in (words if own.isidentifier() else task):
        return False
    if outer and name in task:
        return True
    # Runners print a test after its class, module or suite: `CalcTest.adds`, `tests::adds`, `calc > adds`.
    owner = re.split(r"::|[./]", outer)[-1]
    if owner and any(f"{owner}{between}{own}" in task for between in _BETWEEN):
        return True
    if own.isidentifier():
        looks_like_a_test = own.lower().startswith("test") or own.endswith(("_test", "Test"))
        return (looks_like_a_test and len(own) > len("tests")) or own.count("_") > 1
    return len(own) >= _SHORTEST_TITLE or f"`{own}`" in task


def _tests_pass_anyway(found: Findings, proof: Proof) -> bool:
    """Whether the patch has tests of its own, which pass without its code."""
    tried = any(line.without_fix for line in found.lines)
    return tried and bool(found.parts.tests) and not (proof.shown or proof.weakly_shown or proof.unrepeated)


def _subject(line: Line, found: Findings, article: str = "the") -> str:
    return f"`{line.whole.command}`" if len(found.lines) > 1 else f"{article} test command"
