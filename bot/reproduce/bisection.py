"""Finds the commit at which a test's result changed. It names one only after the results have repeated."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from bot.audit import events
from bot.context.run_context import Record
from bot.proof.parts import kinds
from bot.proof.scheduler import OutOfTime
from bot.reproduce.exam import Exam, Way
from bot.reproduce.search import Mark, bounds, next_positions
from bot.reproduce.trials import Trial, Trials
from bot.words import short
from sandbox.repo.history import History

# A flaky failure passes now and then, so a pass needs more repeats.
_REPEATS = {"passes": 3, "fails": 2}
# A bug that was fixed lived for a stretch, which long strides could miss.
_GROWTH = {"passes": 2, "fails": 3}
_WORD = re.compile(r"[A-Za-z_]\w*")
_MOST_WORDS = 30


@dataclass(frozen=True)
class Found:
    """What the search came to. `sentence` says why there is no commit."""

    sentence: str = ""
    commit: str = ""
    range: events.CommitRange | None = None
    older: Trial | None = None  # the newest trial whose result is the opposite of today's


class Bisection:
    """`failing` is the failure to look for. If there is none, any failure by wrong behaviour counts."""

    def __init__(
        self,
        trials: Trials,
        history: History,
        record: Record,
        exam: Exam,
        name: str,
        today: Trial,
        failing: Trial | None,
    ) -> None:
        self._trials = trials
        self._history = history
        self._record = record
        self._exam = exam
        self.name = name
        self._failing = failing
        self._today = today.state(name)
        self._line = history.first_parents(today.commit)
        self._tried = {0: today}

    def run(self, first: Sequence[str] = (), known: Sequence[Trial] = ()) -> Found:
        """Search, starting where the commits in `first` left today's line."""
        places = {commit: position for position, commit in enumerate(self._line)}
        self._tried |= {places[each.commit]: each for each in known if places.get(each.commit)}
        try:
            for commit in first:
                if bounds(self._marks)[1] is None and (fork := self._history.fork_of(commit, self._line)):
                    self._try([fork, fork // 2] if self._today == "fails" else [fork])  # the next step too
            if first and self._today == "passes" and bounds(self._marks)[1] is None:
                return Found(
                    "That version is on another branch, and the test did not fail in that way where it began."
                )
            while positions := next_positions(self._marks, len(self._line), _GROWTH[self._today]):
                self._try(positions)
            return self._concluded()
        except OutOfTime:
            return self._unfinished()

    @property
    def _marks(self) -> dict[int, Mark]:
        return {position: self._mark(trial) for position, trial in self._tried.items()}

    def _mark(self, trial: Trial) -> Mark:
        state = trial.state(self.name)
        if state not in _REPEATS or self._fails_otherwise(trial):
            return Mark.SKIPPED
        return Mark.NEW if state == self._today else Mark.OLD

    def _is_the_failure(self, trial: Trial) -> bool:
        return self._failing is not None and trial.agrees_with(self._failing, self.name)

    def _fails_otherwise(self, trial: Trial) -> bool:
        return bool(self._failing) and trial.state(self.name) == "fails" and not self._is_the_failure(trial)

    def _result(self, trial: Trial) -> str:
        if self._fails_otherwise(trial):
            return "fails in another way"
        return state if (state := trial.state(self.name)) in _REPEATS else "cannot run"

    def _try(self, positions: Sequence[int]) -> None:
        new = [each for each in positions if each not in self._tried]
        jobs = [partial(self._trials.at, self._exam, self._line[each], self._is_the_failure) for each in new]
        for position, trial in zip(new, self._trials.each(jobs), strict=True):
            if not self._failing and bounds(self._marks)[1] is None:  # any row of the test may be the one
                self.name = trial.first_failing(self._exam.candidate.cases) or self.name
            self._tried[position] = trial
            newer, older = bounds(self._marks)
            left = None if older is None else older - newer
            self._record(events.CommitTried(commit=trial.commit, result=self._result(trial), left=left))

    def _concluded(self) -> Found:
        new, old = bounds(self._marks)
        if old is None:
            return Found(self._as_far_back(new))
        newer, older = self._tried[new], self._tried[old]
        if old - new > 1:
            if not self._repeats(older, newer):
                return Found(_unsteady(older, newer))
            between = [self._result(self._tried[each]) for each in sorted(self._tried) if new < each < old]
            why = " or ".join(dict.fromkeys(between))
            return self._range(f"Between them the test {why}, so no one commit can be named.")
        # The two runs must differ in nothing but the commit.
        ways = [way for way in dict.fromkeys((older.way, newer.way)) if self._is_fair(way, older, newer)]
        if any(self._repeats(replace(older, way=way), replace(newer, way=way)) for way in ways):
            return Found(commit=newer.commit, older=older)
        if ways and older.way == newer.way:
            return Found(_unsteady(older, newer))
        return Found(
            f"Its result differs between {short(older.commit)} and its child, but the test needs other "
            "helpers, tests or dependencies on each, so no commit is named.",
            older=older,
        )

    def _is_fair(self, way: Way, older: Trial, newer: Trial) -> bool:
        changed = self._history.changed(older.commit, newer.commit)
        other_tests = filter(kinds.is_named_as_tests, set(changed) - self._exam.own - self._exam.helpers)
        if self._exam.candidate.is_whole_command and any(other_tests):
            return False
        return Way.HELPERS in way or self._exam.helpers.isdisjoint(changed)

    def _repeats(self, *ends: Trial) -> bool:
        asked = [end for end in ends for _ in range(_REPEATS[end.state(self.name)])]
        again = self._trials.repeated(self._exam, asked)
        return all(one.agrees_with(other, self.name) for one, other in zip(asked, again, strict=True))

    def _range(self, why: str) -> Found:
        new, old = bounds(self._marks)
        assert old is not None
        span = events.CommitRange(older=self._line[old], newer=self._line[new], commits=old - new)
        return Found(why, range=span, older=self._tried[old])

    def _unfinished(self) -> Found:
        new, old = bounds(self._marks)
        if old is None:
            return Found(f"`max-minutes` ended the search, which had come back to {short(self._line[new])}.")
        return self._range("`max-minutes` ended the search before these results were repeated.")

    def _as_far_back(self, new: int) -> str:
        oldest, before = short(self._line[new]), self._tried.get(new + 1)
        if not before:
            if self._history.is_cut_at(self._line[new]):
                return (
                    f"It also {self._today} at {oldest}, where the clone's history ends. "
                    "No more could be fetched: run `git fetch --unshallow` to search further."
                )
            return f"It also {self._today} at the first commit, {oldest}, and at each that was tried since."
        if self._today == "fails" and (name := self._new_name(before, self._tried[new])):
            return (
                f"It fails as far back as {oldest}, where `{name}` first appears. "
                "So the bug came with that name, unless the commit only renamed older code."
            )
        if not new:
            return f"One commit earlier it {self._result(before)}."
        return f"It also {self._today} as far back as {oldest}. Before that it {self._result(before)}."

    def _new_name(self, before: Trial, first: Trial) -> str:
        """Return a name that the test uses and missed at one commit, and that its child brought."""
        if before.state(self.name) != "lacks a name":
            return ""
        missed = set(_WORD.findall(before.failure(self.name))).intersection(_WORD.findall(first.text))
        files_with = self._history.files_with
        new = (word for word in sorted(missed)[:_MOST_WORDS] if not files_with(before.commit, word))
        return next((word for word in new if files_with(first.commit, word)), "")


def _unsteady(older: Trial, newer: Trial) -> str:
    return f"At {short(older.commit)} and {short(newer.commit)} it did not repeat: no commit is named."
