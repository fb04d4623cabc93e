"""A proof as a value: the outcome, and all that the test runs showed."""

from dataclasses import dataclass

from bot.audit import events
from bot.outcome import Outcome
from bot.proof.runs import Run, Trial
from bot.words import TEST_LISTS

RULES = 3  # which rules judge a patch. A bundle records this, so a replay can tell that they changed.

Names = tuple[str, ...]


@dataclass(frozen=True)
class Proof:
    """Every name and sentence here may hold the model's words or the sandbox's."""

    outcome: Outcome
    reason: str
    trials: tuple[Trial, ...] = ()
    changes_tests: bool = False
    shown: Names = ()  # tests that fail without the fix and pass with it
    weakly_shown: Names = ()  # tests that show only that a name is new
    broken: Names = ()
    peoples_lost: Names = ()  # people's commits added or changed them, and the patch loses them
    already_failing: Names = ()
    offline: Names = ()  # already failing, because there is no network
    flaky: Names = ()
    removed: Names = ()  # gone, and not shown to hold
    skipped: Names = ()  # newly skipped, and not shown to hold
    edited: Names = ()  # only the first release's rules fill this
    setup: Names = ()  # files that configure the tests
    caveats: tuple[str, ...] = ()  # sentences that `reason` leaves out
    excerpt: str = ""  # what the runner said of the first new failure
    failures: tuple[str, ...] = ()  # all of them, for the model
    heading: str = ""  # in place of the outcome's own
    draft_reasons: tuple[str, ...] = ()  # why a patch that passed is not ready
    moved: Names = ()  # gone or skipped, though the old tests still pass
    not_run: Names = ()  # new tests, or their files, that were skipped or not collected
    named: Names = ()  # still failing, though the task names them
    unrepeated: Names = ()  # seemed to show the fix, but not when run alone
    without_fix: tuple[events.Failure, ...] = ()  # how the first of `shown` fail
    expectations: tuple[events.Failure, ...] = ()  # the old tests that fail on the new code
    unneeded: tuple[events.Hunk, ...] = ()
    lacks_dependencies: bool = False  # the change asks for some that were not installed
    weakness: str = ""  # for the model: why this is not `proven`, if it could change that

    @property
    def evidence(self) -> events.Evidence:
        """What the log records and the reports show."""
        lists = [{"kind": kind, "names": getattr(self, kind)} for kind in TEST_LISTS if getattr(self, kind)]
        return events.Evidence(
            tallies=[self._tally(trial) for trial in self.trials],
            tests=[events.NamedTests.model_validate(each) for each in lists],
            first_failure=self.excerpt,
            without_fix=list(self.without_fix),
            expectations=list(self.expectations),
            unneeded=list(self.unneeded),
        )

    def _tally(self, trial: Trial) -> events.Tally:
        without_fix = "not run" if self.changes_tests else "same as before"
        with_fix = trial.with_fix.tally()
        if trial.again and trial.again.tally() != with_fix:
            with_fix += f"; then {trial.again.tally()}"
        return events.Tally(
            command=trial.command,
            before=trial.before.tally(),
            without_fix=_counted(trial.without_fix) or without_fix,
            with_fix=with_fix,
            old_tests=_counted(trial.old_tests),
        )

    def feedback(self) -> str:
        """What failed, for the model's next try."""
        opening = f"Glovebox tested your patch on a fresh copy of the repository. {self.reason}"
        fresh = (
            "The copy holds only the patch: no file that git ignores, nothing outside the repository, "
            "and nothing that you installed or left running. Fix the cause; do not remove or skip tests."
        )
        lists = (("Removed", self.removed), ("Newly skipped", self.skipped))
        named = [f"{title}: {', '.join(names[:20])}" for title, names in lists if names]
        return "\n\n".join([opening, *self.failures, *named, *self.caveats, fresh])


def _counted(run: Run | None) -> str:
    if not run:
        return ""
    return f"{run.tally()} (selected tests)" if run.narrowed else run.tally()
