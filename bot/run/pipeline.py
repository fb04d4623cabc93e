"""The pipeline, from a Job to a Result. It knows nothing of GitHub."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Protocol

from bot.agent import prompts
from bot.agent.documents import Documents
from bot.agent.loop import Agent
from bot.agent.working_copy import WorkingCopy
from bot.context.run_context import RunContext
from bot.job import Job
from bot.outcome import Outcome
from bot.proof.proving import Prover
from bot.result import Result
from bot.run import opening
from bot.run.ending import cut_short, record_verdict
from bot.run.judge import Judge
from bot.run.scope import scope_of


class Author(Protocol):
    """Whoever edits the working copy: the model, or the replay of one."""

    @property
    def spent(self) -> bool:
        """No further attempt can be afforded."""

    def work(self, feedback: str | None) -> str:
        """Make one attempt and return its summary."""


def run(
    job: Job,
    context: RunContext,
    stand_in: Callable[[WorkingCopy], Author] | None = None,
    *,
    make_prover: type[Prover] = Prover,
) -> Result:
    """Run a job. The result always holds the work so far, and nothing is left running."""
    try:
        with ExitStack() as stack:
            record = stack.enter_context(context.recorder())
            model = opening.connect(context, record, stack) if job.has_author and not stand_in else None
            workspace = stack.enter_context(opening.new_workspace(job, context, record))
            prepared = opening.open_workspace(workspace, job, context)
            scope = scope_of(job, workspace, prepared, context)
            job = scope.job
            documents = Documents(job.documents, context)
            copy = opening.working_copy(workspace, job, context, prepared, documents.files)
            prover = make_prover(
                scope.workspace,
                context.settings,
                record,
                prepared=scope.prepared,
                task=job.all_text,
                seconds_left=lambda: context.switch.seconds_left,
            )
            if not copy.read_only:
                prover.start_baseline()
            make_agent = (
                partial(Agent, job, context, model, documents, prover.baseline_summary) if model else stand_in
            )
            result = _attempts(make_agent, copy, Judge(job, context, copy, prover, scope), job)
    except Exception as error:
        result = cut_short(error, context)
    return record_verdict(result, context)


def _attempts(
    make_agent: Callable[[WorkingCopy], Author] | None, copy: WorkingCopy, judge: Judge, job: Job
) -> Result:
    """A blocked patch gets one more attempt and failing tests get two, on the same copy."""
    chances = {Outcome.BLOCKED: 1, Outcome.TESTS_FAILED: 2}
    summary = job.earlier.summary if job.earlier else ""
    author, feedback = None, None
    try:
        while True:
            if make_agent:
                with copy.attempt(), judge.saving():
                    author = author or make_agent(copy)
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
