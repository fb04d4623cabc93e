"""The pipeline, from a Job to a Result. It knows nothing of GitHub."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Protocol

from bot import opening
from bot.agent import prompts
from bot.agent.documents import Documents
from bot.agent.loop import Agent
from bot.ending import cut_short, record_verdict
from bot.harness import Harness
from bot.job import Job
from bot.judge import Judge
from bot.outcome import Outcome
from bot.proof.prover import Prover
from bot.result import Result
from bot.workcopy import WorkingCopy


class Author(Protocol):
    """Whoever edits the working copy: the model, or the replay of one."""

    @property
    def spent(self) -> bool:
        """No further attempt can be afforded."""

    def work(self, feedback: str | None) -> str:
        """Make one attempt and return its summary."""


def run(job: Job, harness: Harness, stand_in: Callable[[WorkingCopy], Author] | None = None) -> Result:
    """Whatever happens, the result holds the work so far, and nothing is left running."""
    try:
        with ExitStack() as stack:
            record = stack.enter_context(harness.recorder())
            model = None if stand_in or job.mode == "test" else opening.connect(harness, record, stack)
            workshop = stack.enter_context(opening.new_workshop(job, harness, record))
            prepared = opening.open_workshop(workshop, job, harness)
            documents = Documents(job.documents, harness)
            copy = opening.working_copy(workshop, job, harness, prepared, documents.files)
            prover = Prover(workshop, harness.settings, record, prepared=prepared, task=job.all_text)
            if not copy.read_only:
                prover.start_baseline()
            hire = partial(Agent, job, harness, model, documents, prover.news) if model else stand_in
            result = _attempts(hire, copy, Judge(job, harness, copy, prover), job)
    except Exception as error:
        result = cut_short(error, harness)
    return record_verdict(result, harness)


def _attempts(
    hire: Callable[[WorkingCopy], Author] | None, copy: WorkingCopy, judge: Judge, job: Job
) -> Result:
    """A blocked patch gets one more attempt and failing tests get two, on the same copy."""
    chances = {Outcome.BLOCKED: 1, Outcome.TESTS_FAILED: 2}
    summary = job.earlier.summary if job.earlier else ""
    author, feedback = None, None
    try:
        while True:
            if hire:
                with copy.attempt():
                    author = author or hire(copy)
                    summary = author.work(feedback) or summary
            result = judge.judge()
            if not author or author.spent or not chances.get(result.outcome):
                break
            chances[result.outcome] -= 1
            feedback = prompts.feedback_message(result)
        if result.patch is not None and result.outcome is not Outcome.BLOCKED:
            copy.note_ignored(result.patch)
    except Exception as error:
        result = judge.salvage(error)
    return replace(result, summary=summary)
