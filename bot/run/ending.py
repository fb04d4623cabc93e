"""Turns the end of a run into its result, and logs that."""

from contextlib import suppress
from dataclasses import replace

from bot.agent.tools.harness import QuestionAsked
from bot.audit import events
from bot.context.run_context import RunContext
from bot.faults import as_problem
from bot.guard.rules import Rule
from bot.outcome import LimitReached, RunEnded
from bot.result import Result
from sandbox.box import DiskFull
from sandbox.errors import Problem


def cut_short(error: Exception, context: RunContext) -> Result:
    if isinstance(error, DiskFull):
        error = LimitReached(Rule.LIMIT_DISK, str(error))
    if isinstance(error, RunEnded):
        question = error.question if isinstance(error, QuestionAsked) else ""
        result = Result(error.outcome, error.reason, question=question)
    else:
        result = Result.of_problem(as_problem(error))
    with suppress(Problem):  # the log may be what failed; `record_verdict` says so
        context.log.append(events.CutShort(outcome=result.outcome, reason=result.reason))
    return result


def record_verdict(result: Result, context: RunContext) -> Result:
    """Log the verdict. If that fails, return an `error` result."""
    try:
        context.log.append(result.verdict)
    except Problem as problem:
        return replace(Result.of_problem(problem), patch=result.patch, summary=result.summary)
    return result
