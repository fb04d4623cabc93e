"""Tests a patch again if the code under it has moved. The publisher cannot, as it has no sandbox."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from bot.context.run_context import RunContext
from bot.forge.client.api import GitHub, GitHubError
from bot.forge.intake.job_plan import JobPlan
from bot.forge.intake.target import Target, open_pull, pulls_from, tip_of
from bot.forge.intake.triggers import Request
from bot.forge.publishing.compare import tip_with_new_workflows
from bot.job import Job, PreviousRun
from bot.outcome import Outcome, RunEnded
from bot.result import Result
from bot.run import run
from sandbox.errors import Problem

_RETESTS = 2


def follow_branch(
    github: GitHub, request: Request, plan: JobPlan, result: Result, run_context: RunContext
) -> tuple[Target, Result]:
    """Return the last target that the patch was tested on, and that result."""
    target = plan.target
    for _ in range(_RETESTS):
        if not (result.patch and result.outcome.publishable) or target.fork:
            break
        try:
            moved = run_context.switch.wait(partial(_moved, github, request, target, result.patch.base))
        except (GitHubError, RunEnded):  # the publisher looks again, and holds a patch that is out of date
            break
        if not moved:
            break
        target, what = moved
        with suppress(Problem):  # if the log has failed, the run reports that
            run_context.note(f"{what} during the run, so the patch was tested again on the new head.")
        result = _test_again(github, plan.job, target, result, run_context)
    return target, result


def _moved(github: GitHub, request: Request, target: Target, base: str) -> tuple[Target, str] | None:
    """Return where the patch now belongs and what happened, or None if there is nothing to test again."""
    pull = target.pull and github.get(f"pulls/{target.pull['number']}")
    if pull and pull["state"] != "open":
        if request.on_pull or not (pull["merged"] and target.start):
            return None
        on_base = Target(target.branch, target.base, tip=target.tip, base_tip=tip_of(github, target.base))
        return on_base, f"Pull request #{pull['number']} was merged"
    tip = tip_of(github, target.branch)
    if tip and tip != target.tip:
        pull = pull or open_pull(pulls_from(github, target.branch))
        return replace(target, start=tip, tip=tip, spent=False, pull=pull), "The branch moved"
    if not target.start and (base_tip := tip_with_new_workflows(github, target.base, base)):
        return replace(target, base_tip=base_tip), f"The workflows of {target.base} changed"
    return None


def _test_again(github: GitHub, job: Job, target: Target, result: Result, run_context: RunContext) -> Result:
    patch = result.patch
    earlier = PreviousRun(patch.diff if patch else b"", result.summary, approved=job.approved)
    if job.earlier and job.earlier.reproduced_by:
        original = job.earlier.reproduction_diff or job.earlier.diff
        earlier = replace(earlier, reproduced_by=job.earlier.reproduced_by, reproduction_diff=original)
    source = target.source(github.context, merge=bool(patch and patch.merge))
    again = run(replace(job, source=source, mode="test", earlier=earlier), run_context)
    if again.patch or again.outcome is Outcome.NO_CHANGE:
        return again
    return replace(again, patch=patch)  # after a conflict or a stop, the first patch is still the run's work
