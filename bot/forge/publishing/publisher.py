"""Decides what becomes of a sealed bundle: a push, a held patch, a status, or only a report.

The command, the thread, the branch and the base come from the event and the API. The bundle's claims can
keep a patch back, and can never send it elsewhere.
"""

from dataclasses import replace

from bot.faults import as_problem
from bot.forge.client.api import Json
from bot.forge.intake.base_branch import find_base_branch, named_base
from bot.forge.intake.run_request import check_task
from bot.forge.intake.stops import Stops
from bot.forge.intake.target import Target, branch_into, default_branch, of_pull, own_branch
from bot.forge.publishing import recurring, wording
from bot.forge.publishing.approval import digest_of
from bot.forge.publishing.context import PublishContext
from bot.forge.publishing.ending import PublishResult, publishing_failed
from bot.forge.publishing.push import Push, Stale
from bot.forge.publishing.rebuild import Rebuilt, rebuild
from bot.forge.publishing.status import set_status
from bot.forge.publishing.triage import mark_triaged, with_pull_request
from bot.guard.rules import Rule
from bot.outcome import Outcome
from bot.result import Result
from sandbox.errors import BadInput, Problem

_PUSHING = ("fix", "continue", "approve")  # a scheduled task is a `fix`


def publish(publishing: PublishContext, stopped: str | None) -> PublishResult:
    """Never raises or drops the patch. `stopped` is why nothing may be pushed, if the job was cancelled."""
    result: Result = publishing.work.result
    try:
        if publishing.request.command == "prove":
            return _mark_proved(publishing)
        if publishing.request.is_triage:
            mark_triaged(publishing)
        if result.verdict.reproduction:
            return PublishResult(with_pull_request(publishing))
        if result.outcome is Outcome.NO_CHANGE:
            return PublishResult(result, _without_patch(publishing))
        may_push = publishing.request.command in _PUSHING and not publishing.work.read_only
        if not (result.patch and may_push and (result.outcome.publishable or _is_only_protected(result))):
            return PublishResult(result)
        if result.outcome.publishable and (reason := stopped or _stop_on_thread(publishing)):
            return PublishResult(replace(result, outcome=Outcome.STOPPED, reason=reason))
        target = _target(publishing)
        if target.fork:
            return PublishResult(result, wording.FORK if result.outcome.publishable else "")
        rebuilt = rebuild(publishing, result.patch, target)
        result = rebuilt.result
        return _withhold(publishing, rebuilt, target) or Push(publishing, rebuilt).to(target)
    except Stale as stale:
        return _hold(publishing, result, stale.why)
    except Exception as error:
        return publishing_failed(result, as_problem(error))


def _target(publishing: PublishContext) -> Target:
    """Read the branch as it is now. Raise BadInput if the work was meant for another."""
    github, request, run_request = publishing.github, publishing.request, publishing.run_request
    inputs, work = run_request.inputs, publishing.work
    if run_request.problem:
        raise run_request.problem
    if request.on_pull:
        target = of_pull(github, request)
    else:
        if github.context.only_publishes:
            base = named_base(github.context, inputs.base_branch, default_branch(github))
        else:
            base = find_base_branch(github, inputs.base_branch, default_branch(github)).name
        branch = branch_into(github, base, request.subject, inputs.branch_prefix)
        afresh = None if request.number or work.handed.start else work.result.seal.base_commit
        target = own_branch(github, branch, base, afresh=afresh)
    if target.branch != work.handed.branch:
        raise BadInput(
            f"The bundle is for the branch `{work.handed.branch}`, and the request for `{target.branch}`.",
            "Give the work job's step and the publishing job's the same `base-branch` and `branch-prefix`.",
        )
    return target


def _stop_on_thread(publishing: PublishContext) -> str | None:
    """Return the reason if someone asked to stop after the command. The work job may not have heard it."""
    request = publishing.request
    if not request.number:
        return None
    thread = publishing.comments.read(request.number)
    return Stops(publishing.github, request, thread).reason_in(thread)


def _withhold(publishing: PublishContext, rebuilt: Rebuilt, target: Target) -> PublishResult | None:
    result, run_request = rebuilt.result, publishing.run_request
    if not result.outcome.publishable:
        if _is_only_protected(result):
            return _hold(publishing, result, "The patch changes protected files.")
        return PublishResult(result)
    if result.loses_peoples_tests:
        return _hold(publishing, result, "The patch loses a person's test.")
    if not result.outcome.passed and not _takes_a_draft(publishing, target.pull, result):
        return PublishResult(result, wording.not_passed(run_request.context.prefix, target.pull["number"]))
    if not publishing.request.number:
        check_task(run_request)
    if run_request.needs_approval:
        return _hold(publishing, result, "The patch waits for a maintainer to read it.")
    return None


def _hold(publishing: PublishContext, result: Result, why: str) -> PublishResult:
    if not publishing.request.number:  # a task has no thread on which to approve
        return PublishResult(result, wording.not_pushed(why))
    digest = digest_of(publishing.log.bundle.diff)
    return PublishResult(result, wording.approve(publishing.github.context.prefix, digest, why), digest)


def _is_only_protected(result: Result) -> bool:
    blocking = {finding.rule for finding in result.findings if finding.blocks}
    return result.outcome is Outcome.BLOCKED and blocking == {Rule.PATCH_PROTECTED}


def _takes_a_draft(publishing: PublishContext, pull: Json, result: Result) -> bool:
    """Return whether a patch that did not pass may join the pull request, if there is one."""
    if not pull:
        return True
    if not publishing.comments.pull_marker(pull):
        return False
    # A maintainer who comments there is reviewing it, so it must not get worse.
    return not publishing.request.on_pull or (pull["draft"] and not result.outcome.failed)


def _mark_proved(publishing: PublishContext) -> PublishResult:
    """Set the status of the pull request's head, if that is the commit which was judged."""
    result = publishing.work.result
    if publishing.request.on_pull and (judged := result.handed.start):
        if of_pull(publishing.github, publishing.request).tip == judged:
            set_status(publishing, judged, result)
        else:
            publishing.note(f"This verdict is for commit {judged[:12]}. The pull request has moved since.")
    return PublishResult(result)


def _without_patch(publishing: PublishContext) -> str:
    """Point to earlier work on the branch, or close a task's pull request that is out of date."""
    github, request, work = publishing.github, publishing.request, publishing.work
    may_close = not (request.number or work.read_only) and work.handed.pull_request
    if request.on_pull or not (work.handed.start or may_close):
        return ""
    try:
        target = _target(publishing)
        if target.start:
            return wording.earlier_work(github.context, target)
        if may_close and (number := recurring.close_if_overtaken(github, publishing.comments, target)):
            return wording.overtaken(number)
    except Problem as problem:
        publishing.note(f"The branch's pull request could not be brought up to date. {problem.what}")
    return ""
