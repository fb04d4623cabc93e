"""The pipeline, from a Job to a Result. It knows nothing of GitHub."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import Any, Protocol, runtime_checkable

from bot.agent import prompts
from bot.agent.documents import Documents
from bot.agent.loop import Agent
from bot.agent.working_copy import WorkingCopy
from bot.context.run_context import RunContext
from bot.job import Job
from bot.outcome import Outcome
from bot.proof.prover import Prover
from bot.proof.runs import Run
from bot.reproduce.reproducer import Reproducer
from bot.result import Result
from bot.run import opening
from bot.run.ending import cut_short, record_verdict
from bot.run.judge import Judge, Test
from bot.run.more_tests import ask_for_tests
from bot.run.retries import Retries
from bot.run.scope import scope_of
from sandbox.errors import Problem
from sandbox.workspace.notes import about_local_settings


class Author(Protocol):
    """Whoever edits the working copy: the model, or the replay of one."""

    @property
    def spent(self) -> bool:
        """No further attempt can be afforded."""

    def work(self, feedback: str | None) -> str:
        """Make one attempt and return its summary."""


@runtime_checkable
class Recording(Protocol):
    """An author that makes each recorded attempt, even if a flaky test gives another verdict this time."""

    attempts_left: list[list[Any]]


def run(job: Job, context: RunContext, stand_in: Callable[[WorkingCopy], Author] | None = None) -> Result:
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
            prover = Prover(
                scope.workspace,
                context.settings,
                record,
                prepared=scope.prepared,
                task=job.all_text,
                named_tests=job.named_tests,
                seconds_left=lambda: context.switch.seconds_left,
                kept_results=job.kept_results,
            )
            test: Test = partial(scope.prove, prover)
            if job.mode == "reproduce":
                reproducer = Reproducer(job, workspace, prover, context, record)
                test, job = reproducer.judge, prompts.briefed_to_reproduce(job, reproducer.versions)
            if not copy.read_only and job.has_author:  # a given patch may need no run of the base
                prover.start_baseline()
                copy.base_runs = partial(_finished_base_runs, prover)
            make_agent = (
                partial(Agent, job, context, model, documents, prover.baseline_summary) if model else stand_in
            )
            result = _attempts(make_agent, copy, Judge(context, copy, prover, scope, test), job, context)
            if result.proof and result.proof.found("incomplete_run", "hides_change"):
                for note in about_local_settings(workspace.left_out.ignored, context.settings.commands):
                    context.note(note)
    except Exception as error:
        result = cut_short(error, context)
    return record_verdict(result, context)


def _finished_base_runs(prover: Prover) -> Mapping[str, Run]:
    with suppress(Problem):  # the agent and the judge report a base run that failed
        if prover.finished:
            return prover.base_runs()
    return {}


def _attempts(
    make_agent: Callable[[WorkingCopy], Author] | None,
    copy: WorkingCopy,
    judge: Judge,
    job: Job,
    context: RunContext,
) -> Result:
    """Let the author work on the same copy until a verdict is final."""
    retries = Retries()
    summary = job.earlier.summary if job.earlier else ""
    author: Author | None = None
    feedback = None

    def attempt(message: str | None) -> str:
        nonlocal author
        if not make_agent:
            return ""
        with copy.attempt(), judge.saving():
            author = author or make_agent(copy)
            return author.work(message)

    try:
        while True:
            summary = attempt(feedback) or summary
            result = judge.judge()
            if not author or author.spent:
                break
            feedback = retries.feedback(result)
            if not feedback and not isinstance(author, Recording):
                break
        if result.patch is not None and result.outcome is not Outcome.BLOCKED:
            copy.note_ignored(result.patch)
        if isinstance(author, Recording):  # a replay compares the patch and the outcome, which advice keeps
            return replace(result, summary=summary)
        result = replace(judge.advise(result), summary=summary)
    except Exception as error:
        result = judge.salvage(error)
        if first := retries.still_standing(result, error):
            with suppress(Problem):  # the log may be what failed; `record_verdict` says so
                context.note(f"The model's second try ended early, with the patch unchanged. {result.reason}")
            result = first
        return replace(result, summary=summary)
    return ask_for_tests(result, attempt, judge) if author and not author.spent else result
