"""Runs one test on today's commit and on earlier ones, within `max-minutes`."""

import re
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, TypeVar

from bot.context.run_context import Record, RunContext
from bot.context.switch import background
from bot.proof.copies import Copies, Copy
from bot.proof.failures import is_same_failure
from bot.proof.observed import NO_THRESHOLD
from bot.proof.parts import Parts
from bot.proof.parts.lines import bytes_of, text_of
from bot.proof.parts.stopped import stopped_programs
from bot.proof.runs import Case, Run
from bot.proof.scheduler import OutOfTime
from bot.proof.seen import WRONG_BEHAVIOUR, Seen, failure_in, seen_in
from bot.reproduce.exam import WAYS, Exam, Way
from sandbox.errors import BadInput
from sandbox.patch import Change, Patch
from sandbox.workspace.checkout import Checkout
from sandbox.workspace.workspace import Workspace

T = TypeVar("T")
State = Literal["passes", "fails", "lacks a name", "cannot run"]

_AT_ONCE = 3
_SHORT_AT_ONCE, _SHORT_SECONDS = 5, 10  # such runs mostly wait for their sandbox to start
_SECONDS_TO_FINISH = 30  # of `max-minutes`, kept for the report
_SLOWDOWN, _LEAST_SECONDS = 10, 30
_NO_FIXTURE = re.compile(r"^E +fixture '\w+' not found", re.MULTILINE)
_VARYING = re.compile(r"\S*[/\d]\S*")


@dataclass(frozen=True)
class Trial:
    """One run of a test at one commit."""

    commit: str
    command: str
    run: Run
    way: Way = WAYS[0]
    text: str = ""  # of the test's file there

    def state(self, name: str) -> State:
        run, case = self.run, self._case(name)
        seen = seen_in(run, name, self.command)
        if name == self.command and run.ran_nothing:
            return "cannot run"
        if name == self.command and seen is Seen.PASSED and not run.green:
            seen = Seen.FAILED
        if seen is Seen.LACKS_NAME or _NO_FIXTURE.search(case.detail):
            return "lacks a name"
        if seen is Seen.PASSED:
            return "passes"
        loaded = not (case.group or (name == self.command and run.status in (126, 127)))
        return "fails" if seen in WRONG_BEHAVIOUR and loaded else "cannot run"

    def first_failing(self, names: Iterable[str]) -> str:
        return next((name for name in names if self.state(name) == "fails"), "")

    def failure(self, name: str) -> str:
        return failure_in(self.run, name)

    def agrees_with(self, other: "Trial", name: str) -> bool:
        """Whether both pass, or both fail in the same way and at the same line of the test."""
        if self.state(name) != other.state(name):
            return False
        if self.state(name) != "fails":
            return True
        return self._is_like(other, name) and other._is_like(self, name)

    def _is_like(self, other: "Trial", name: str) -> bool:
        ours, theirs = self._case(name), other._case(name)
        if ours.runner == "cargo" and _panic(ours) != _panic(theirs):
            return False
        path = theirs.file or ""
        change = Change(path, "modified", None, None, None, bytes_of(self.text), bytes_of(other.text))
        return is_same_failure(ours, theirs, Parts(changes={path: change}, read=lambda _: other.text))

    def _case(self, name: str) -> Case:
        """Return the test's result, or one that stands for the whole run."""
        run = self.run
        ending = (
            "times out" if run.status is None else run.crash or " ".join(run.last_words.splitlines()[-3:])
        )
        return (run.cases or {}).get(name) or run.find(name) or Case("failed", summary=ending)


def _panic(case: Case) -> str:
    """Rust's message follows the line with its place."""
    return "".join(_VARYING.sub("", line).partition(":")[0] for line in case.gist.splitlines()[1:2])


class Trials:
    def __init__(self, workspace: Workspace, context: RunContext, record: Record) -> None:
        self._context = context
        self._record = record
        self._today = workspace
        self._copies = Copies(workspace, context.settings, record)
        self._views = {workspace.base_commit: workspace}
        self._viewing = threading.Lock()
        self._first: dict[str, tuple[Run, Checkout | None]] = {}  # by command: its pace, and its build
        self._way = WAYS[0]  # the last one in which the test ran

    def first_run(self, command: str, patch: Patch, select: Mapping[str, Case] | None) -> Trial:
        """Run the command today, with the test's files whole. Later runs start from its build."""
        done = self._copies.run("today", command, patch, Copy(requests=NO_THRESHOLD), select, keep_build=True)
        self._first[command] = done.run, done.checkout
        return Trial(self._today.base_commit, command, done.run)

    def only_reads(self, trial: Trial, patch: Patch) -> bool:
        """Whether a command as a whole fails just the same when the new tests pass at once."""
        if not (programs := stopped_programs(patch.changes, status=0)):
            return False
        stopped = self._today.rewrite(patch, programs)
        run = self._copies.run("stopped", trial.command, stopped, Copy(requests=NO_THRESHOLD)).run
        return replace(trial, run=run).agrees_with(trial, trial.command)

    def pace_by(self, command: str, before: Run) -> None:
        """If the patch makes the command hang, the run without it says how long to wait."""
        first, built = self._first[command]
        self._first[command] = before if first.status is None else first, built

    def at(self, exam: Exam, commit: str, expected: Callable[[Trial], bool] = lambda _: False) -> Trial:
        """Try each way of carrying the test to the commit, until it passes or fails as `expected`.

        Today's helpers may themselves fail on old code, so any other failure must be one with the commit's
        own helpers, if the test can run with those. Raises `OutOfTime`.
        """
        tried: dict[str, Trial] = {}
        failing: dict[bool, Trial] = {}  # by whether it has today's helpers
        for way in dict.fromkeys((self._way, *WAYS)):
            if (Way.HELPERS in way) in failing:
                continue
            trial = self._in_way(exam, commit, way, tried)
            if trial.first_failing(exam.candidate.cases) and not expected(trial):
                failing[Way.HELPERS in way] = trial
            elif not {"passes", "fails"}.isdisjoint(map(trial.state, exam.candidate.cases)):
                self._way = trial.way
                return trial
        return failing.get(False) or failing.get(True) or next(iter(tried.values()))

    def repeated(self, exam: Exam, trials: Sequence[Trial]) -> list[Trial]:
        return self.each([partial(self._in_way, exam, trial.commit, trial.way, {}) for trial in trials])

    def _in_way(self, exam: Exam, commit: str, way: Way, tried: dict[str, Trial]) -> Trial:
        """`tried` has the trials by tree, since two ways often give the same one."""
        command = exam.candidate.command
        try:
            view = self._view(commit)
            patch = exam.carried_to(view, way)
            if patch.tree not in tried:
                run, text = self._run(exam, view, patch), _text_of_test(exam, view, patch)
                tried[patch.tree] = Trial(commit, command, run, way, text)
            return tried[patch.tree]
        except BadInput as problem:  # a partial clone lacks the commit's files
            return tried.setdefault("", Trial(commit, command, Run(126, output=problem.what)))

    def each(self, jobs: Sequence[Callable[[], T]]) -> list[T]:
        """Do the jobs a few at a time. Runs that can reach the same database may not overlap."""
        is_short = all(run.seconds < _SHORT_SECONDS for run, _ in self._first.values())
        at_once = _SHORT_AT_ONCE if is_short else _AT_ONCE
        if self._context.settings.network != "none":
            at_once = 1
        results = []
        for start in range(0, len(jobs), at_once):
            futures = [background(job) for job in jobs[start : start + at_once]]
            for future in futures:
                future.exception()
            results += [future.result() for future in futures]
        return results

    def _run(self, exam: Exam, view: Workspace, patch: Patch) -> Run:
        settings, candidate = self._context.settings, exam.candidate
        first, built = self._first[candidate.command]
        timeout = min(settings.test_timeout, _LEAST_SECONDS + _SLOWDOWN * first.seconds)
        left = self._context.switch.seconds_left - min(_SECONDS_TO_FINISH, settings.max_minutes * 60 / 5)
        if left < 1:
            raise OutOfTime
        stage = "today_alone" if view is self._today else "earlier"
        copies = Copies(view, settings, self._record)
        run_from = partial(
            copies.run,
            stage,
            candidate.command,
            patch,
            Copy(requests=NO_THRESHOLD),
            candidate.select,
            min(timeout, left),
        )
        run = run_from(built).run
        if built and run.failed_without_report and not (run.crash or run.lacks_name):
            run = run_from(None).run  # the command may need an empty folder, as `mkdir build && ...` does
        if run.status is None and left < timeout:
            raise OutOfTime
        return run

    def _view(self, commit: str) -> Workspace:
        with self._viewing:
            if commit not in self._views:
                self._views[commit] = self._today.at(commit)
            return self._views[commit]


def _text_of_test(exam: Exam, view: Workspace, patch: Patch) -> str:
    file = exam.candidate.case.file or ""
    changed = {change.path: change.content for change in patch.changes}
    return text_of(changed.get(file) or view.base_contents([file]).get(file, b""))
