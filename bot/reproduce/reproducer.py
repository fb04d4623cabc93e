"""Decides what a test shows about a bug. docs/reproduce.md has the table of outcomes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from textwrap import dedent

from bot.audit import events
from bot.context.run_context import Record, RunContext
from bot.guard.rules import Rule
from bot.job import Job
from bot.outcome import LimitReached, Outcome
from bot.proof.missing import check_started
from bot.proof.parts import Parts, divide_in
from bot.proof.prover import Prover
from bot.proof.scheduler import OutOfTime
from bot.reproduce import candidates
from bot.reproduce.bisection import Bisection, Found
from bot.reproduce.exam import Candidate, Exam, Today
from bot.reproduce.only_tests import changes_to_code, changes_to_old_tests
from bot.reproduce.trials import Trial, Trials
from bot.reproduce.versions import versions_of
from bot.result import Result
from bot.words import count, last_lines, short
from sandbox.errors import BadInput
from sandbox.patch import Patch
from sandbox.workspace.workspace import Workspace

_RUNS = 3  # of a test alone, which must all agree
_MOST_TESTS = 5
_MOST_SOURCE = 4_000
_PULL_REQUEST = re.compile(r"^Merge pull request #(\d{1,9}) |\(#(\d{1,9})\)$")


@dataclass(frozen=True)
class _Answer:
    outcome: Outcome
    reason: str
    shown: events.Reproduction | None = None


class Reproducer:
    def __init__(
        self, job: Job, workspace: Workspace, prover: Prover, context: RunContext, record: Record
    ) -> None:
        """Raises `BadInput` for a version that does not exist, before any model is paid."""
        if not context.settings.commands:
            raise BadInput(
                "There is no test command, so no test can show a bug.",
                "Set `test-command`, such as `--test-command pytest`.",
            )
        if job.has_author and context.settings.permission_mode == "read-only":
            raise BadInput(
                "The model cannot write a test in read-only mode.", "Choose another `permission-mode`."
            )
        self._inquiry = job.inquiry
        self._workspace = workspace
        self._prover = prover
        self._settings = context.settings
        self._record = record
        self._trials = Trials(workspace, context, record)
        self.versions = context.switch.wait(lambda: versions_of(job.inquiry, workspace))
        record(
            events.InquiryOpened(test=job.inquiry.test, own_test=job.inquiry.own_test, versions=self.versions)
        )

    def judge(self, result: Result, patch: Patch) -> Result:
        """Add the outcome to the result of a patch that has passed the gate."""
        try:
            answer = self._answer(patch)
        except OutOfTime:
            raise LimitReached(
                Rule.LIMIT_MINUTES, f"The time ran out: max-minutes is {self._settings.max_minutes:g}"
            ) from None
        return replace(result, outcome=answer.outcome, reason=answer.reason, reproduction=answer.shown)

    def _answer(self, patch: Patch) -> _Answer:
        found = self._named(patch) if self._inquiry.test else self._added(patch)
        if isinstance(found, str):
            return _Answer(Outcome.NOT_REPRODUCED, found)
        today, answers = Today(self._workspace, patch), []
        found.sort(key=lambda each: (each[1] == "passes", each[1] != "fails"))
        for candidate, state, first in found[:_MOST_TESTS]:
            # A pass cannot mean "already fixed" while another test may show that the bug is still there.
            if state == "passes" and found[0][1] != "passes":
                break
            answers.append(self._of_test(today, candidate, first))
            if answers[-1].outcome.has_evidence:
                return answers[-1]
        if len(found) > len(answers):
            return replace(
                answers[0],
                reason=f"Of {count(len(found), 'test')}, {len(answers)} had a trial. {answers[0].reason}",
            )
        return answers[0]

    def _named(self, patch: Patch) -> list[tuple[Candidate, str, Trial]]:
        test, commands = self._inquiry.test, self._settings.commands
        select = None if test in commands else candidates.located(self._workspace, patch, [test])
        trials = []
        for command in [test] if test in commands else commands:
            trials.append(trial := self._trials.first_run(command, patch, select))
            found = candidates.named(test, trial, select)
            if not found and select and trial.run.ran_nothing:  # the id may lack its class
                file = (
                    candidates.located(self._workspace, patch, [test.partition("::")[0]])
                    if "::" in test
                    else None
                )
                trials[-1] = trial = self._trials.first_run(command, patch, file)
                found = candidates.named(test, trial, None)
            if found:
                self._objection(patch, trials)
                return list(_with_states(found, trial))
            check_started(command, trial.run)
        why = [
            each.failure(name)
            for each in trials
            for name, case in each.run.tests.items()
            if case.group and case.failed
        ]
        if crash := trial.run.crash:
            raise BadInput(
                f"The test command {crash} before it has a result for `{test}`.",
                "Give the test as FILE::NAME.",
            )
        raise BadInput(
            f"No test command runs `{test}`.\n{last_lines(why[0]) if why else trial.run.last_words}".strip(),
            "Give its id as the runner prints it, such as `tests/test_sum.py::test_zero` or `TestSum`. "
            "Only commits are tested: give a test that is not committed with --patch.",
        )

    def _added(self, patch: Patch) -> list[tuple[Candidate, str, Trial]] | str:
        """Return the patch's tests, or why it has none that may count."""
        if not patch:
            return "The model wrote no test."
        self._prover.start_baseline()
        if self._settings.network != "none":
            self._prover.base_runs()
        trials = [self._trials.first_run(command, patch, None) for command in self._settings.commands]
        before = self._prover.base_runs()
        if objection := self._objection(patch, trials):
            return objection
        found: list[tuple[Candidate, str, Trial]] = []
        for trial in trials:
            self._trials.pace_by(trial.command, before[trial.command])
            added = candidates.added(before[trial.command], trial, patch, edited_too=self._inquiry.own_test)
            found += _with_states(added, trial)
        parts = self._parts(patch, trials)
        linters = parts.checks.union(parts.mixed)  # one may object to the test, and shows no bug
        for trial in () if found else (each for each in trials if each.command not in linters):
            select = candidates.located(self._workspace, patch, patch.paths) if trial.run.crash else None
            whole = [*_with_states(candidates.as_a_whole(before[trial.command], trial, select), trial)]
            fails = any(state == "fails" for _, state, _ in whole)
            found += () if fails and self._trials.only_reads(trial, patch) else whole
        if found:
            return found
        for trial in trials:
            for name in trial.run.failures:
                if name not in before[trial.command].failures:
                    return (
                        f"The patch adds no test that runs, and makes `{name}` fail.\n{trial.failure(name)}"
                    )
        return (
            "The patch adds no test that a test command runs."
            + " Name one with --test." * self._inquiry.own_test
        )

    def _parts(self, patch: Patch, trials: Sequence[Trial]) -> Parts:
        before = {} if self._inquiry.test else self._prover.base_runs()
        runs = {each.command: (each.run, before.get(each.command, each.run)) for each in trials}
        return divide_in(self._workspace, patch, runs, self._settings.test_paths)

    def _objection(self, patch: Patch, trials: Sequence[Trial]) -> str:
        """Say what the model's patch holds besides new tests. A person's may hold anything but code."""
        if not patch:
            return ""
        parts = self._parts(patch, trials)
        faults = list(changes_to_code(parts))
        if self._inquiry.own_test and faults:
            raise BadInput(
                f"The patch {faults[0]}, and may hold only tests.",
                "Take the code out of it, or judge it with `glovebox prove`. `test-paths` names the tests.",
            )
        faults += () if self._inquiry.own_test else changes_to_old_tests(parts)
        return f"The patch may only add tests, and it {'; it '.join(faults[:_MOST_TESTS])}." if faults else ""

    def _of_test(self, today: Today, candidate: Candidate, first: Trial) -> _Answer:
        name = first.first_failing(candidate.cases) or candidate.name
        pruned, state = today.pruned(candidate.stands_for or name, candidate.case), first.state(name)
        source = dedent(pruned.test or today.added_to(candidate.case.file))[:_MOST_SOURCE]
        shown = events.Reproduction(
            test=name, command=candidate.command, path=candidate.case.file or "", source=source
        )
        if state not in ("passes", "fails"):
            why = (
                "fails only for a missing name" if state == "lacks a name" else "is skipped, or does not load"
            )
            return _Answer(Outcome.NOT_REPRODUCED, f"`{name}` {why}.", _failing(shown, first))
        # The file is cut down to the test, unless that changes what the test does.
        for texts in (pruned.texts, {}) if pruned.texts != today.texts(pruned.texts) else ({},):
            exam = today.exam(candidate, texts, self._settings.test_paths)
            alone = self._trials.repeated(exam, [first] * _RUNS)
            expected = replace(first, text=alone[0].text)
            if all(each.agrees_with(expected, name) for each in alone):
                return (self._of_failing if state == "fails" else self._of_passing)(exam, alone[0], shown)
        failing = next((each for each in (first, *alone) if each.state(name) == "fails"), first)
        reason = f"`{name}` does not give the same result each time that it runs alone."
        return _Answer(Outcome.NOT_REPRODUCED, reason, _failing(shown, failing))

    def _of_failing(self, exam: Exam, today: Trial, shown: events.Reproduction) -> _Answer:
        found = self._bisection(exam, shown.test, today, today).run([each.commit for each in self.versions])
        reason = f"`{shown.test}` fails each time at {short(today.commit)}."
        return self._concluded(Outcome.REPRODUCED, reason, _failing(shown, today), found, "It first fails")

    def _of_passing(self, exam: Exam, today: Trial, shown: events.Reproduction) -> _Answer:
        reason = f"`{shown.test}` passes at {short(today.commit)}."
        for version in self.versions:
            if version.commit == today.commit:
                reason += f" The version of the report, {version}, is this same commit."
                continue
            trial = self._trials.at(exam, version.commit)
            name = trial.first_failing(exam.candidate.cases) or shown.test
            result: str = trial.state(name)
            again = self._trials.repeated(exam, [trial] * (_RUNS - 1)) if result == "fails" else []
            if not all(each.agrees_with(trial, name) for each in again):
                result = "does not fail each time"
            self._record(events.CommitTried(commit=trial.commit, result=result))
            if result == "fails":
                found = self._bisection(exam, name, today, trial).run([version.commit], [trial])
                return self._fixed(shown.model_copy(update={"test": name}), today, trial, str(version), found)
            reason += f" At {version} it {result}."
            shown = _failing(shown, trial) if result != "passes" else shown
        if self.versions:
            return _Answer(Outcome.NOT_REPRODUCED, reason, shown)
        if not self._inquiry.own_test:  # an old failure of the model's test need not be the reported one
            return _Answer(
                Outcome.NOT_REPRODUCED, f"{reason} No version of the report was given, to try it on.", shown
            )
        found = (search := self._bisection(exam, shown.test, today, None)).run()
        if not found.older:
            return _Answer(
                Outcome.NOT_REPRODUCED,
                f"{reason} {found.sentence} If it failed at one commit, give that with --at.",
                shown,
            )
        shown = shown.model_copy(update={"test": search.name})
        return self._fixed(shown, today, found.older, short(found.older.commit), found)

    def _fixed(
        self, shown: events.Reproduction, today: Trial, failing: Trial, version: str, found: Found
    ) -> _Answer:
        reason = f"`{shown.test}` fails at {version}, and passes at {short(today.commit)}."
        return self._concluded(Outcome.ALREADY_FIXED, reason, _failing(shown, failing), found, "It was fixed")

    def _bisection(self, exam: Exam, name: str, today: Trial, failing: Trial | None) -> Bisection:
        return Bisection(self._trials, self._workspace.history(), self._record, exam, name, today, failing)

    def _concluded(
        self, outcome: Outcome, reason: str, shown: events.Reproduction, found: Found, change: str
    ) -> _Answer:
        commit = self._described(found.commit) if found.commit else None
        if commit:
            reason += f" {change} with {short(commit.id)}."
        elif span := found.range:
            among = count(span.commits, "commit")
            reason += f" {change} after {short(span.older)}, and no later than {short(span.newer)} ({among})."
        shown = shown.model_copy(update={"commit": commit, "range": found.range})
        return _Answer(outcome, f"{reason} {found.sentence}".strip(), shown)

    def _described(self, commit: str) -> events.FoundCommit:
        """A merge's subject names a person's fork, so its title is the next line."""
        history = self._workspace.history()
        subject, *body = list(filter(None, history.message(commit).splitlines())) or [""]
        number = _PULL_REQUEST.search(subject)
        title = _PULL_REQUEST.sub("", subject).strip()
        if subject.startswith("Merge "):
            title = "".join(body[:1]) if number else ""
        return events.FoundCommit(
            id=commit,
            title=title,
            pull_request=int(number[1] or number[2]) if number else None,
            tag=history.first_tag(commit),
        )


def _with_states(found: Sequence[Candidate], trial: Trial) -> Iterator[tuple[Candidate, str, Trial]]:
    for candidate in found:
        states = set(map(trial.state, candidate.cases))
        yield candidate, "fails" if "fails" in states else trial.state(candidate.name), trial


def _failing(shown: events.Reproduction, trial: Trial) -> events.Reproduction:
    return shown.model_copy(update={"failure": trial.failure(shown.test), "failed_at": trial.commit})
