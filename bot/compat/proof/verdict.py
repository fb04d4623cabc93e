"""The first release's verdict: a pure function of the runs and of what the patch does to the tests."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from bot.compat.proof.compare import Comparison, compare
from bot.compat.proof.edits import Edits, same_test
from bot.outcome import Outcome
from bot.proof.runs import Trial
from bot.proof.verdict import Names, Proof
from bot.proof.wording import describe_failure
from bot.words import count

Found = Sequence[tuple[Trial, Comparison]]


def judge(
    trials: Sequence[Trial], edits: Edits, uninstalled: Sequence[str] = (), stale_code: Sequence[str] = ()
) -> Proof:
    """Each command is judged alone. Any failure or doubt decides; one command is enough to show the fix."""
    found = [(trial, compare(trial, edits)) for trial in trials]
    proof = _gather(found, edits)
    if not trials:
        return proof
    failures = list(_failures(proof, found))
    old_dependencies = "The patch changes `{}`, but the tests ran with the old dependencies."
    doubts = [*_doubts(proof, found), *map(old_dependencies.format, uninstalled), *stale_code]
    if not failures:
        doubts += _still_red(found)
    caveats = [
        f"{_subject(trial, found, 'The')} wrote no test report, so it was judged by its exit status alone."
        for trial in trials
        if all(run.cases is None and not run.crash for run in (trial.before, trial.with_fix))
    ]
    if failures or doubts:
        outcome = Outcome.TESTS_FAILED if failures else Outcome.INCONCLUSIVE
        reason, *rest = *failures, *doubts
        return replace(proof, outcome=outcome, reason=reason, caveats=(*rest, *caveats))
    outcome = Outcome.PROVEN if proof.shown or proof.weakly_shown else Outcome.TESTS_PASSED
    return replace(proof, outcome=outcome, reason=_success(proof), caveats=tuple(caveats))


def _subject(trial: Trial, found: Found, article: str = "the") -> str:
    return f"`{trial.command}`" if len(found) > 1 else f"{article} test command"


def _failures(proof: Proof, found: Found) -> Iterator[str]:
    if proof.broken:
        yield f"{count(len(proof.broken), 'test newly fails', 'tests newly fail')} with the patch."
    for trial, comparison in found:
        if comparison.failure:
            yield f"With the patch, {_subject(trial, found)} {comparison.failure}."


def _doubts(proof: Proof, found: Found) -> Iterator[str]:
    if proof.removed:
        yield f"{count(len(proof.removed), 'existing test was', 'existing tests were')} removed or renamed."
    if proof.skipped:
        yield f"{count(len(proof.skipped), 'existing test is', 'existing tests are')} now skipped."
    for trial, comparison in found:
        if comparison.doubt:
            yield f"With the patch, {_subject(trial, found)} {comparison.doubt}."


def _still_red(found: Found) -> Iterator[str]:
    for trial, each in found:
        if each.already_failing and not (each.shown or each.weakly_shown or each.doubt):
            yield f"{_subject(trial, found, 'The')} was failing before, and no test shows the fix."


def _unique(groups: Iterable[Iterable[str]]) -> Names:
    return tuple(dict.fromkeys(chain.from_iterable(groups)))


def _gather(found: Found, edits: Edits) -> Proof:
    """All the names, with the outcome that applies if there are no runs."""
    trials = tuple(trial for trial, _ in found)
    each = [comparison for _, comparison in found]
    reported = _unique(run.tests for trial in trials for run in (trial.before, trial.with_fix))
    files = {case.file for trial in trials for case in trial.before.tests.values()}

    def unreported(declared: Iterable[str]) -> list[str]:
        """Return the declared tests that no report mentions."""
        return [
            name
            for name in declared
            if name not in files and not any(same_test(other, name) for other in reported)
        ]

    offline = _unique((name for name in c.already_failing if c.run.tests[name].wants_network) for c in each)
    excerpts = [c.run.cause(c.broken[0]) for c in each if c.broken]
    excerpts += [c.run.output for c in each if c.failure]
    # A skip that is new outside any one test shows in the report, where there is one.
    declared_skips = [name for name in unreported(edits.skipped) if "::" in name or not reported]
    skipped = _unique([*(c.skipped for c in each), declared_skips])
    edited = (name for name in edits.edited if not any(n == name or same_test(n, name) for n in skipped))
    return Proof(
        outcome=Outcome.UNTESTED,
        reason="No test was run, as `test-command` is not set.",
        trials=trials,
        changes_tests=bool(edits.changed),
        shown=_unique(c.shown for c in each),
        weakly_shown=_unique(c.weakly_shown for c in each),
        broken=_unique(c.broken for c in each),
        already_failing=_unique((name for name in c.already_failing if name not in offline) for c in each),
        offline=offline,
        flaky=_unique(c.flaky for c in each),
        removed=_unique([*(c.removed for c in each), unreported(edits.removed)]),
        skipped=skipped,
        edited=_unique([edited, *(c.renamed for c in each)]),
        setup=edits.setup,
        excerpt=next(filter(None, excerpts), ""),
        failures=tuple(
            describe_failure(t.command, c.run, c.broken) for t, c in found if c.broken or c.failure
        ),
    )


def _success(proof: Proof) -> str:
    commands = {trial.command for trial in proof.trials}
    tests = [name for name in proof.shown if name not in commands]
    old = len(proof.already_failing) + len(proof.offline)
    rest = f" {count(old, 'other test fails', 'other tests fail')} as before." if old else ""
    if tests:
        verbs = ("fails", "passes") if len(tests) == 1 else ("fail", "pass")
        return f"{count(len(tests), 'test')} {verbs[0]} without the fix and {verbs[1]} with it.{rest}"
    if proof.weakly_shown:
        first = proof.weakly_shown[0]
        passing = (
            f"`{first}` passes"
            if first in commands
            else count(len(proof.weakly_shown), "test passes", "tests pass")
        )
        return f"{passing} with the fix and could not even run without it, which is weaker evidence.{rest}"
    if proof.shown:
        return f"`{proof.shown[0]}` fails without the fix and passes with it.{rest}"
    if proof.flaky:
        return "The tests pass with the patch, some in only one of two runs, and none shows the fix."
    return "Every test passes with the patch, but none was seen to fail without it."
