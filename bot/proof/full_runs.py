"""One command's full runs, before the patch and with it, compared test by test in linear time."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from posixpath import dirname

from bot.proof.complaints import finds_nothing_new
from bot.proof.findings import Names, without
from bot.proof.parts import Parts
from bot.proof.runners import names, reaches_every_step
from bot.proof.runners.compiled import TYPESCRIPT
from bot.proof.runners.text import plain
from bot.proof.runs import SUBTEST, Case, Run, parts_from_tests
from bot.proof.seen import RED, Seen, seen_in
from bot.proof.varying import Varying


@dataclass(frozen=True)
class FullRuns:
    command: str
    parts: Parts
    before: Run
    with_fix: Run
    again: Run | None = None  # `with_fix` once more, after a new failure or an id that may vary
    varying: Varying = field(default_factory=Varying)

    def repeated(self, again: Run) -> "FullRuns":
        """Add a second run with the fix. It shows which failures are flaky, and which ids vary."""
        varying = Varying.between(self.with_fix, again)
        before, with_fix, again = map(varying.aligned, (self.before, self.with_fix, again))
        return FullRuns(self.command, self.parts, before, with_fix, again, varying)

    @property
    def after(self) -> Run:
        """The run with the fix, less the failures that did not happen twice."""
        return self._settled[0]

    @property
    def flaky(self) -> Names:
        return self._settled[1]

    @property
    def is_check(self) -> bool:
        """A linter, formatter or type checker can fail a patch, and is never evidence."""
        return self.command in self.parts.checks

    @cached_property
    def tests(self) -> Mapping[str, Case]:
        """The results with the fix. A command with no results by test counts as one test."""
        if self.after.cases is None and self.after.green:
            return {self.command: Case("passed", seconds=self.after.seconds)}
        return self.after.tests

    def seen(self, run: Run, name: str) -> Seen:
        if name == self.command and run.lacks_name and run.long_output:
            run = replace(run, lacks_name=names.in_output(self.own_output(run)))
        return seen_in(run, name, self.command)

    def own_output(self, run: Run) -> str:
        """The lines that a passing run with the fix does not print. The others say nothing of a failure."""
        usual = set(plain(self.with_fix.output).splitlines() if self.with_fix.green else ())
        return "\n".join(
            line for line in plain(run.long_output or run.output).splitlines() if line not in usual
        )

    def touched(self, case: Case) -> bool:
        """Whether the patch changed the tests of this test's file, or may have."""
        return case.file in self.parts.tests if case.file else bool(self.parts.tests)

    def may_affect(self, case: Case) -> bool:
        """Whether the patch's tests and data could change this test's result."""
        if self.parts.support or self.touched(case):
            return True
        return bool(case.file) and dirname(str(case.file)) in self._go_packages

    @cached_property
    def _go_packages(self) -> set[str]:
        """The Go packages whose tests change. The test files of one package share their helpers."""
        return {dirname(path) for path in self.parts.tests if path.endswith(".go")}

    @property
    def fails(self) -> bool:
        return bool(self.broken or self.failure)

    @cached_property
    def failure(self) -> str:
        """How the command newly fails in a way that no test accounts for. It follows "The command"."""
        return _failure(self.before, self.after)

    @cached_property
    def doubt(self) -> str:
        """Why the command's result cannot count as a pass. It follows "The command"."""
        before, after = self.before, self.after
        if self.failure:
            return ""
        if after.ran_nothing:
            return "runs no test"
        if after.failed_without_report:
            return f"{after.crash or f'exits with status {after.status}'}, and it failed before too"
        if before.reported and not after.reported:
            return "no longer gives results by test"
        if after.failures and not before.tests:
            return "gave no results before the patch, so nothing says whether its failures are new"
        if after.incomplete or (after.status and self._has_unreached_part):
            return "stops early, so the rest of it did not run"
        return ""

    @cached_property
    def complains_as_before(self) -> bool:
        """Whether it is a linter that fails on the base too, and finds nothing new."""
        is_old = self.is_check and finds_nothing_new(self.before, self.after)
        return is_old and reaches_every_step(self.command, self.parts.read)

    @cached_property
    def broken(self) -> Names:
        """The tests that newly fail. A subtest is named only where its test was failing already."""
        new = {name: 0 for name, case in self.tests.items() if case.failed and not self._was_red(name, case)}
        return tuple(name for name in new if SUBTEST not in name or name.partition(SUBTEST)[0] not in new)

    @cached_property
    def still_failing(self) -> Names:
        """The tests that failed before too. A test's failing subtests stand in for it."""
        old = [name for name, case in self.tests.items() if case.failed and self._was_red(name, case)]
        return without(old, (name.partition(SUBTEST)[0] for name in old if SUBTEST in name))

    @cached_property
    def newly_passing(self) -> Names:
        """The tests that pass, and that are new, or failed or were skipped before."""
        flaky = set(self.flaky)
        passing = (name for name, case in self.tests.items() if case.passed and name not in flaky)
        return tuple(name for name in passing if self.seen(self.before, name) is not Seen.PASSED)

    @cached_property
    def silenced(self) -> Names:
        """The tests that passed or failed before, and are now gone or skipped."""
        if not self.after.reported:
            return ()
        ran = (name for name, case in self.before.tests.items() if case.state != "skipped")
        return tuple(name for name in ran if not (now := self.after.find(name)) or now.state == "skipped")

    def _was_red(self, name: str, case: Case) -> bool:
        if name in self.before.tests:
            return self.before.tests[name].failed and not self._came_with_the_build(case)
        nothing_ran = self.before.failed_without_report and not self.before.tests
        return (nothing_ran or self.seen(self.before, name) in RED) and not self.touched(case)

    def _came_with_the_build(self, case: Case) -> bool:
        """Whether the base had a new test only because the clone's ignored output came along."""
        change = self.parts.changes.get(case.file or "")
        return bool(change and change.status == "added" and change.path.endswith(TYPESCRIPT))

    @property
    def _has_unreached_part(self) -> bool:
        """Whether `&&` puts something after the tests, which a failure keeps from running."""
        return parts_from_tests(self.command) > self.after.reports

    @cached_property
    def _settled(self) -> tuple[Run, Names]:
        first, again = self.with_fix, self.again
        if again is None or _failure(self.before, again):
            return first, ()
        if _failure(self.before, first):
            return again, (self.command,)
        cases, flaky = dict(first.tests), []
        for name in dict.fromkeys((*first.failures, *again.failures)):
            one, other = first.find(name), again.find(name)
            if passed := next((case for case in (one, other) if case and case.passed), None):
                cases[name] = passed
                flaky.append(name)
            elif one and one.group and not other:  # a file that loaded the second time
                cases.pop(name, None)
                flaky.append(name)
        if not flaky:
            return first, ()
        cases = {name: case for name, case in again.tests.items() if not case.group} | cases
        red = any(case.failed for case in cases.values())
        return replace(first, status=first.status if red else 0, cases=cases), tuple(flaky)


def _failure(before: Run, after: Run) -> str:
    if not after.failed_without_report or after.ran_nothing:
        return ""
    newly_crashes = bool(after.crash and not before.crash)
    lost_results = before.reported and not after.reported
    if before.failed_without_report and not newly_crashes and not lost_results:
        return ""
    if after.crash:
        return after.crash
    if after.build_failed:
        return "does not build"
    if after.reported:
        return f"exits with status {after.status}, though no test in its report fails"
    if lost_results:
        return f"exits with status {after.status} and gives no results"
    return f"exits with status {after.status}"
