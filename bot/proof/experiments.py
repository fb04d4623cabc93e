"""Carries out the experiments on one patch. docs/proof.md says what each one answers."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Protocol, TypeVar

from bot.audit import events
from bot.context.switch import background
from bot.proof import selection
from bot.proof.comparison import Comparison
from bot.proof.line import REPEATS, Asked, Line, Sides
from bot.proof.parts import Contents, Hunk, Parts
from bot.proof.runs import Case, Run
from bot.proof.seen import RED, Seen
from bot.proof.steadiness import MOST_RUNS, Failures
from bot.proof.verdict import Names
from bot.words import count

T = TypeVar("T")

_MOST_HUNKS = 10
_AT_ONCE = 3  # small runs mostly wait for their sandbox to start
_SLOWDOWN = 10
_LEAST_SECONDS = 10
_LONG_SUITE_SECONDS = 120


class RunTests(Protocol):
    """Runs a command on a fresh copy of the patch, with `contents` in place of its files."""

    def __call__(
        self,
        stage: events.Stage,
        command: str,
        contents: Contents,
        select: Mapping[str, Case] | None,
        timeout: float,
    ) -> Run: ...


class OutOfTime(Exception):
    """`proof-minutes` has no room for the run."""


class Experiments:
    """`prepared`: `prepare` installed something, which counts as code. `in_turn`: runs may not overlap."""

    def __init__(self, run: RunTests, parts: Parts, *, prepared: bool = False, in_turn: bool = False) -> None:
        self._run, self._parts = run, parts
        self._has_code = bool(parts.code) or prepared
        self._at_once = 1 if in_turn else _AT_ONCE
        self._deadline = float("inf")
        self.left_out: list[str] = []
        self.unneeded: list[events.Hunk] = []

    def carry_out(self, wholes: Sequence[Comparison], seconds: float) -> list[Line]:
        """`seconds` bounds all that follows the first repeat. A patch that newly fails gets none at all."""
        if any(whole.fails for whole in wholes):
            return [Line(whole) for whole in wholes]
        lines = [self._first_two(whole) for whole in wholes]
        if any(line.broken for line in lines):
            return lines
        lines = [self._alone(line, selection.alone(line)[:1]) for line in lines]
        self._deadline = time.monotonic() + seconds
        lines = [self._repeat_unsteady(line) for line in lines]
        lines = [self._alone(line, selection.alone(line)[1:]) for line in lines]
        self._hunk_by_hunk([line for line in lines if line.shown or line.new_names])
        return lines

    def _first_two(self, whole: Comparison) -> Line:
        if whole.is_check or not whole.tests:
            return Line(whole)
        old, line = self._each([partial(self._old_tests, whole), partial(self._without_fix, whole)])
        return replace(line, old_tests=old.old_tests)

    def _old_tests(self, whole: Comparison) -> Line:
        has_more = any(content is not None for content in self._parts.less_code.values())
        names = selection.old_tests(whole, has_code=self._has_code, has_more=has_more)
        if not names:
            return Line(whole)
        run = partial(self._some, "old_tests", whole, self._parts.only_code)
        first = Asked(names, run(names, whole.before.tests))
        failing = Line(whole, (first,)).not_holding
        if not failing:
            return Line(whole, (first,))
        # The second run is of everything, since a test may fail only for having run without the others.
        return Line(whole, (first, Asked(failing, run(None))))

    def _without_fix(self, whole: Comparison) -> Line:
        line = Line(whole)
        if not self._has_code:
            return line
        line = self._until_one_fails(line, (selection.new_tests(whole), selection.changed_tests(whole)))
        line = self._until_one_fails(line, selection.crate_by_crate(line))
        if not (names := line.recovered):
            return line
        with_fix = partial(self._some, "again", whole, {}, names)
        without_fix = partial(self._some, "without_fix", whole, self._parts.less_code, names)
        *runs, last = self._each([*[with_fix] * REPEATS, without_fix])
        return replace(line, old_failures=Sides(tuple(runs), (last,)))

    def _until_one_fails(self, line: Line, selections: Sequence[Names]) -> Line:
        """Run each selection without the fix, until a test behaves wrongly."""
        for names in selections:
            if names and not line.candidates:
                like = self._pace(line.whole, names)
                run = self._some("without_fix", line.whole, self._parts.less_code, names, like=like)
                line = replace(line, without_fix=(*line.without_fix, Asked(names, run)))
        return line

    def _pace(self, whole: Comparison, names: Names) -> Run | None:
        """Time a few tests of a long suite with the fix, so that a hang without it is soon cut off."""
        others = sum(case.seconds for case in whole.tests.values()) - sum(
            whole.tests[name].seconds for name in names
        )
        return self._some("alone_with_fix", whole, {}, names) if others > _LONG_SUITE_SECONDS else None

    def _alone(self, line: Line, names: Names) -> Line:
        """Rerun candidates alone until one repeats its result."""
        for name in names:
            if line.confirmed:
                break
            try:
                line = replace(line, alone={**line.alone, name: self._sides(line, name)})
            except OutOfTime:
                self.left_out.append(f"`proof-minutes` left no time to repeat `{name}` alone.")
                break
        return line

    def _repeat_unsteady(self, line: Line) -> Line:
        """Run the old tests that both failed and passed many times, with the patch and without it."""
        whole, names = line.whole, line.unsteady
        if not names:
            return line
        patched = {} if any(map(line.is_unsteady_with_whole_patch, names)) else self._parts.only_code
        base = dict.fromkeys(self._parts.only_code)
        with_patch, without, out_of_time = line.runs_with_patch, [whole.before], False
        try:
            for _ in range(MOST_RUNS):
                with_patch.append(self._some("repeat_with_fix", whole, patched, names, whole.before.tests))
                without.append(self._some("repeat_before", whole, base, names, whole.before.tests))
        except OutOfTime:
            out_of_time = True

        def tally(runs: Sequence[Run], name: str) -> tuple[int, int]:
            seen = [whole.seen(run, name) for run in runs]
            failed = sum(each in RED for each in seen)
            return failed, failed + seen.count(Seen.PASSED)

        counts = {
            name: Failures(*tally(with_patch, name), *tally(without, name), out_of_time) for name in names
        }
        return replace(line, repeated=counts)

    def _sides(self, line: Line, name: str) -> Sides:
        whole, earlier = line.whole, line.run_without_fix(name)
        names: Names | None = (name,)
        first = self._some("alone_with_fix", whole, {}, names)
        if first.narrowed and whole.seen(first, name) is Seen.ABSENT:  # the runner cannot select this one
            names, first = None, self._some("alone_with_fix", whole, {}, None)
        if not line.repeats(name, Sides((first,))):
            return Sides((first,))
        # A run of the same tests on the same copy has been made already, and counts.
        with_fix = [first] if first.narrowed else [first, whole.after]
        was_alone = any(asked.names == names for asked in line.without_fix)
        without_fix = [earlier] if was_alone or not (first.narrowed or earlier.narrowed) else []
        more_with = [partial(self._some, "alone_with_fix", whole, {}, names, like=first)]
        more_with *= REPEATS - len(with_fix)
        more_without = [
            partial(self._some, "alone_without_fix", whole, self._parts.less_code, names, like=first)
        ]
        runs = self._each(more_with + more_without * (REPEATS - len(without_fix)))
        return Sides((*with_fix, *runs[: len(more_with)]), (*without_fix, *runs[len(more_with) :]))

    def _hunk_by_hunk(self, lines: Sequence[Line]) -> None:
        hunks = list(islice(self._parts.hunks(), _MOST_HUNKS + 1)) if lines else []
        if len(hunks) < 2:  # the run without the fix was that experiment
            return
        tried = hunks[:_MOST_HUNKS]
        needed = self._each([partial(self._is_needed, hunk, lines) for hunk in tried])
        for hunk, answer in zip(tried, needed, strict=True):
            if answer is False:
                self.unneeded.append(events.Hunk(path=hunk.path, first=hunk.first, last=hunk.last))
        if untried := needed.count(None):
            self.left_out.append(
                f"`proof-minutes` left no time to try the patch without {count(untried, 'hunk')}."
            )
        if len(hunks) > _MOST_HUNKS:
            self.left_out.append(f"Only the first {_MOST_HUNKS} hunks of code were taken out in turn.")

    def _is_needed(self, hunk: Hunk, lines: Sequence[Line]) -> bool | None:
        """None if there was no time to find out."""
        for line in lines:
            names = selection.for_hunks(line)
            try:
                run = self._some("less_hunk", line.whole, {hunk.path: hunk.undone}, names)
            except OutOfTime:
                return None
            if any(line.whole.seen(run, name) is not Seen.PASSED for name in names):
                return True
        return False

    def _some(
        self,
        stage: events.Stage,
        whole: Comparison,
        contents: Contents,
        names: Names | None,
        known: Mapping[str, Case] | None = None,
        like: Run | None = None,
    ) -> Run:
        """Run these tests, or all. `like` is a run of the same tests with the fix, which shows their pace."""
        select = _selected(whole, names, whole.tests if known is None else known)
        pace = like or whole.after
        duration = pace.seconds if select is None else sum(case.seconds for case in select.values())
        # No runner says when its build ended, so twice a whole run with the fix stands in for the build.
        # `like` had the machine to itself, and this run may share it.
        build = 2 * pace.seconds * (self._at_once if like else 1)
        timeout = build + max(_LEAST_SECONDS, _SLOWDOWN * duration)
        left = self._deadline - time.monotonic()
        if left <= duration:
            raise OutOfTime
        run = self._run(stage, whole.command, contents, select, min(timeout, left))
        if run.status is None and left < timeout and time.monotonic() >= self._deadline:
            raise OutOfTime
        return run

    def _each(self, jobs: Sequence[Callable[[], T]]) -> list[T]:
        """Do the jobs a few at a time. All of a batch end before an error is raised."""
        results = []
        for start in range(0, len(jobs), self._at_once):
            futures = [background(job) for job in jobs[start : start + self._at_once]]
            for future in futures:
                future.exception()
            results += [future.result() for future in futures]
        return results


def _selected(whole: Comparison, names: Names | None, known: Mapping[str, Case]) -> dict[str, Case] | None:
    """The cases for a runner to select, or None for everything."""
    if names is None or whole.command in names or any(known[name].group for name in names):
        return None
    if len(names) > 1 and len(names) >= sum(case.state != "skipped" for case in known.values()):
        return None
    return {name: known[name] for name in names}
