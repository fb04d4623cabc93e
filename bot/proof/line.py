"""One line of `test-command`: the runs of its experiments, and what they show."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from bot.audit import events
from bot.proof.comparison import Comparison
from bot.proof.runners.coverage import misses_threshold
from bot.proof.runs import Run
from bot.proof.seen import RED, WRONG_BEHAVIOUR, Seen, function_of
from bot.proof.steadiness import Failures
from bot.proof.verdict import Names

REPEATS = 2  # of a test on each side, before it counts


@dataclass(frozen=True)
class Asked:
    """A run, and the tests that it was to answer for. It may have run more."""

    names: Names
    run: Run


@dataclass(frozen=True)
class Sides:
    """The same selection of tests, run with the fix and without it."""

    with_fix: tuple[Run, ...] = ()
    without_fix: tuple[Run, ...] = ()

    @property
    def complete(self) -> bool:
        return min(len(self.with_fix), len(self.without_fix)) >= REPEATS


@dataclass(frozen=True)
class Line:
    whole: Comparison
    old_tests: tuple[Asked, ...] = ()  # the second repeats what failed in the first
    without_fix: tuple[Asked, ...] = ()
    old_failures: Sides = Sides()  # of `recovered`
    alone: Mapping[str, Sides] = field(default_factory=dict)
    repeated: Mapping[str, Failures] = field(default_factory=dict)  # of `unsteady`
    peoples_lost: tuple[events.Failure, ...] = ()

    @cached_property
    def unsteady(self) -> Names:
        """The old tests that both failed and passed on the new code."""
        whole = self.whole
        failing = (name for run in self.runs_with_patch for name in (*run.failures, whole.command))
        return tuple(
            name
            for name in dict.fromkeys(failing)
            if name in whole.before.tests or name == whole.command
            if any(self._fails_and_passes(name, runs) for runs in self._runs_by_copy)
        )

    @property
    def runs_with_patch(self) -> list[Run]:
        return [run for runs in self._runs_by_copy for run in runs]

    @property
    def _runs_by_copy(self) -> tuple[list[Run], list[Run]]:
        """The runs of the whole patch, and those of its code with the old tests."""
        whole = self.whole
        alone = (run for sides in self.alone.values() for run in sides.with_fix if run is not whole.after)
        patched = [whole.with_fix, *filter(None, [whole.again]), *self.old_failures.with_fix, *alone]
        return patched, [asked.run for asked in self.old_tests]

    def is_unsteady_with_whole_patch(self, name: str) -> bool:
        return self._fails_and_passes(name, self._runs_by_copy[0])

    def _fails_and_passes(self, name: str, runs: Iterable[Run]) -> bool:
        seen = {self.whole.seen(run, name) for run in runs}
        return Seen.PASSED in seen and (Seen.FAILED in seen or (name == self.whole.command and len(seen) > 1))

    # The old tests

    @cached_property
    def not_holding(self) -> Names:
        """The old tests that passed in no old-tests run."""
        if not self.old_tests:
            return ()
        first = self.old_tests[0]
        names = tuple(dict.fromkeys((*first.names, *self._first_seen_failing(first.run))))
        for asked in self.old_tests:
            functions = _passing_functions(asked.run)
            names = tuple(name for name in names if not self._holds(name, asked.run, functions))
        return _without(names, [self.whole.command]) or names

    @cached_property
    def lost(self) -> Names:
        """The old tests that do not hold, and that the patch removed, skipped or deselected."""
        whole, silenced = self.whole, set(self.whole.silenced)
        new_rows = {function_of(name) for name in whole.newly_passing if "[" in name}

        def is_lost(name: str) -> bool:
            seen, was = whole.seen(self.old_tests[-1].run, name), whole.before.tests[name]
            name_removed = was.passed and (seen is Seen.LACKS_NAME or (seen is Seen.ABSENT and was.inline))
            row_edited = name not in whole.tests and function_of(name) in new_rows
            return not (name_removed or row_edited)

        return tuple(name for name in self.not_holding if name in silenced and is_lost(name))

    @cached_property
    def expectations(self) -> Names:
        """The other old tests that do not hold: the patch changed what they expect."""
        return _without(self.not_holding, self.lost)

    @cached_property
    def moved(self) -> Names:
        """The old tests that are gone or skipped, and that still pass on the new code."""
        tests = (name for name in self.whole.silenced if not self.whole.before.tests[name].group)
        return _without(tests, self.not_holding) if self.old_tests else ()

    def _first_seen_failing(self, run: Run) -> Names:
        """The old tests that only the new code lets run, and that fail unless the patch changes them too."""
        whole = self.whole
        failing = filter(whole.could_not_run_before, run.failures)
        return _without((name for name in failing if whole.seen(whole.after, name) not in RED), whole.flaky)

    def _holds(self, name: str, run: Run, passing_functions: set[str]) -> bool:
        seen, was = self.whole.seen(run, name), self.whole.before.tests.get(name)
        if was and was.expected_failure:
            # Its old marker may fail it for passing, or keep it from running at all.
            passes_anyway = self.seen_without_fix.get(name, Seen.PASSED) is Seen.PASSED
            return not (seen is Seen.EXPECTED_FAILURE and passes_anyway)
        if name == self.whole.command and self._only_lacks_coverage(run):
            return True  # the old tests cannot be expected to cover the new code
        if seen is not Seen.ABSENT:
            return seen is Seen.PASSED
        if was and was.group:  # a file that did not load, and now does
            return run.reported
        # A parameter that holds a time or a random value gives a case another name in every run.
        return "[" in name and function_of(name) in passing_functions

    def _only_lacks_coverage(self, run: Run) -> bool:
        """Whether the run missed a coverage threshold, and that can have kept no edited step from running."""
        is_edited = self.whole.command in self.whole.parts.edited_commands
        return run.reported and misses_threshold(run.output) and not is_edited

    # Without the fix

    @cached_property
    def seen_without_fix(self) -> dict[str, Seen]:
        return {name: self.whole.seen(asked.run, name) for asked in self.without_fix for name in asked.names}

    @cached_property
    def candidates(self) -> Names:
        """The tests that pass with the fix and behaved wrongly without it. Those with a result come first."""
        return tuple(name for seen in WRONG_BEHAVIOUR for name in self._passing_now(seen))

    @cached_property
    def new_names(self) -> Names:
        """The new and changed tests that could not run without the fix."""
        whole, new = self.whole, set(self.whole.newly_passing)
        names = (*self._passing_now(Seen.LACKS_NAME), *self._passing_now(Seen.ABSENT))
        if found := tuple(name for name in names if name in new):
            return found
        return tuple(name for name in names if name == whole.command or whole.touched(whole.tests[name]))

    @cached_property
    def recovered(self) -> Names:
        """The old failures that still fail with the fix, and passed without it."""
        return tuple(
            name for name in self.whole.still_failing if self.seen_without_fix.get(name) is Seen.PASSED
        )

    @cached_property
    def broken(self) -> Names:
        """The tests that newly fail, and the old failures that fail only with the fix."""
        seen, sides = self.whole.seen, self.old_failures
        hidden = (
            name
            for name in self.recovered
            if all(seen(run, name) is Seen.PASSED for run in sides.without_fix)
            and not any(seen(run, name) is Seen.PASSED for run in sides.with_fix)
        )
        return (*self.whole.broken, *hidden)

    def run_without_fix(self, name: str) -> Run:
        """The run that best shows how this test fails without the fix."""
        if (sides := self.alone.get(name)) and sides.without_fix:
            return sides.without_fix[0]
        return next(asked.run for asked in reversed(self.without_fix) if name in asked.names)

    def _passing_now(self, without_fix: Seen) -> Iterable[str]:
        tests = self.whole.tests
        return (
            name for name, seen in self.seen_without_fix.items() if seen is without_fix and tests[name].passed
        )

    # Alone

    def repeats(self, name: str, sides: Sides) -> bool:
        """Whether each run so far has the test passing with the fix, and behaving wrongly without it."""
        seen = self.whole.seen
        passes = all(seen(run, name) is Seen.PASSED and not run.crash for run in sides.with_fix)
        return passes and all(seen(run, name) in WRONG_BEHAVIOUR for run in sides.without_fix)

    @cached_property
    def confirmed(self) -> Names:
        return tuple(
            name for name, sides in self.alone.items() if sides.complete and self.repeats(name, sides)
        )

    @cached_property
    def unrepeated(self) -> Names:
        """The candidates whose result, when run alone, came of chance or of order."""
        return tuple(name for name, sides in self.alone.items() if not self.repeats(name, sides))

    @cached_property
    def shown(self) -> Names:
        """The evidence. One test must have repeated its result, and a crashed run speaks for no other."""
        if not self.confirmed:
            return ()
        whole_command = self.whole.command
        others = (
            name
            for name in self.candidates
            if self.seen_without_fix[name] is not Seen.CRASHED or name == whole_command
        )
        return (*self.confirmed, *_without(others, (*self.confirmed, *self.unrepeated)))


def _passing_functions(run: Run) -> set[str]:
    """The parametrised tests that have a passing case and no failing one."""
    passing = {function_of(name) for name, case in run.tests.items() if case.passed}
    return passing - set(map(function_of, run.failures))


def _without(names: Iterable[str], unwanted: Iterable[str]) -> Names:
    left_out = set(unwanted)
    return tuple(name for name in names if name not in left_out)
