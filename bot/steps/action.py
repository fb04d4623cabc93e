"""The action's pipeline: event -> Job -> Result -> sealed bundle. `publish` and `announce` follow it."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from bot.audit import events
from bot.context.run_context import RunContext, open_context
from bot.faults import as_problem
from bot.forge.client.api import GitHub, connect
from bot.forge.client.comments import Comments
from bot.forge.client.context import Context
from bot.forge.client.runner import Runner
from bot.forge.intake.job_plan import JobPlan, plan_job
from bot.forge.intake.reviews import ReviewThread
from bot.forge.intake.rivals import rival_notes
from bot.forge.intake.run_request import RunRequest, read_run_request
from bot.forge.intake.target import NOWHERE, Target
from bot.forge.publishing import wording
from bot.forge.publishing.annotations import placed_findings
from bot.forge.publishing.closing import completed
from bot.forge.publishing.ending import PublishResult, publishing_failed
from bot.forge.publishing.handover import Handover
from bot.forge.publishing.live import attending
from bot.guard.outbound import Outbound
from bot.guard.secrets import Secrets
from bot.outcome import RunEnded
from bot.report.console import LiveProgress
from bot.report.finish import finish
from bot.result import Result
from bot.run import run
from bot.run.check import Check
from bot.run.ending import cut_short, record_verdict
from bot.steps.gate import admit, first_handover
from bot.steps.prove import prove
from bot.steps.publish import publish_bundle, record_write
from bot.steps.retest import follow_branch
from sandbox.errors import Problem


def main(context: Context) -> int:
    request = admit(context, installed=True)  # again, so that this step is safe on its own
    if not request:
        return 0
    handover = first_handover(context, request)
    handover.save(context.folder)
    github, runner = connect(context), Runner(context.environ)
    run_request = read_run_request(github, request)
    runner.output(retention_days=run_request.inputs.retention_days)
    credentials = {"github-token": context.token}
    job_log = LiveProgress(Outbound(Secrets.scan({}, credentials, {})).exact)
    with open_context(
        run_request.settings, run_request.trigger, run_request.task, context.bundle, run_request.environ,
        credentials=credentials, listeners=[job_log],
    ) as run_context:  # fmt: skip
        logged = replace(github, before_write=partial(record_write, run_context.log.append))
        comments = Comments(logged)
        try:
            with attending(logged, comments, run_context, run_request.request, run_request.thread) as comment:
                handover = replace(handover, comment=comment, login=comments.login)
                handover.save(context.folder)
                result = _work(logged, comments, run_request, run_context)
        except Exception as error:
            result = record_verdict(cut_short(error, run_context), run_context)
            _hand_over(run_context, result)
        result = _conclude(github, run_request, run_context, handover, _seal(run_context, result))
        exit_code = _exit_code(result, run_request.inputs.fail_on)
        _annotate(runner, run_context, result, exit_code)
        if context.event == "pull_request":  # its token cannot make a check run, and it is one itself
            _mark_findings(runner, run_context, result)
        return exit_code


def _work(github: GitHub, comments: Comments, run_request: RunRequest, run_context: RunContext) -> Result:
    if run_request.problem:
        raise run_request.problem
    if run_request.request.command == "prove":
        target, result = prove(github, run_request, run_context)
        _hand_over(run_context, result, target)
        return result
    _link(run_context, run_request.earlier_runs)
    with run_context.recorder() as record:
        plan = run_context.switch.wait(
            lambda: _plan(github, comments, run_request, lambda text: record(events.Noted(text=text)))
        )
    _link(run_context, plan.earlier_runs)
    target, result = follow_branch(github, run_request.request, plan, run(plan.job, run_context), run_context)
    result = _unless_stopped(result, run_context)
    _hand_over(run_context, result, target, plan.threads)
    return result


def _link(run_context: RunContext, earlier_runs: Sequence[events.EarlierRun]) -> None:
    for link in earlier_runs:
        run_context.log.append(link)
        run_context.note(wording.earlier_run(link))


def _unless_stopped(result: Result, run_context: RunContext) -> Result:
    """A stop that comes after the verdict still keeps the patch back. `max-minutes` does not."""
    try:
        if run_context.switch.tripped and result.patch and result.outcome.publishable:
            run_context.switch.check()
    except RunEnded as ended:
        return record_verdict(replace(result, outcome=ended.outcome, reason=ended.reason), run_context)
    return result


def _plan(
    github: GitHub, comments: Comments, run_request: RunRequest, note: Callable[[str], None]
) -> JobPlan:
    plan, request = plan_job(github, comments, run_request, note), run_request.request
    if request.number and not request.on_pull and plan.target is not NOWHERE:
        for text in rival_notes(github, request.number, plan.target):
            note(text)
    return plan


def _hand_over(
    run_context: RunContext,
    result: Result,
    target: Target = NOWHERE,
    threads: Sequence[ReviewThread] = (),
) -> None:
    handed = events.HandedOver(
        branch=target.branch,
        start=target.start,
        pull_request=target.pull["number"] if target.pull else None,
        whole=result.whole is not None,
        green=result.green,
        loses_tests=result.loses_peoples_tests,
        fix=result.problem.fix if result.problem else "",
        threads=[events.NumberedThread(name=each.name, path=each.path, url=each.url) for each in threads],
    )
    with suppress(Problem):  # the log may be what failed. Without this record, nothing is pushed
        run_context.log.append(handed)


def _conclude(
    github: GitHub, run_request: RunRequest, run_context: RunContext, handover: Handover, result: Result
) -> Result:
    """Publish the bundle, if this job does that, and save the report. Return the final result."""
    context, log = github.context, run_context.log
    if log.sealed and not context.only_works and context.event != "pull_request":
        try:
            lowered = publish_bundle(github, run_request, context.bundle, handover, run_context.secrets)
        except Exception as error:
            result = publishing_failed(result, as_problem(error)).result  # `announce` finds the last head
        else:
            return lowered or result
    elif log.sealed:
        handover = replace(handover, head=log.head)
    ending = PublishResult(result)
    completed(handover, run_request, ending, run_context.progress, run_context.outbound).save(context.folder)
    return result


def _seal(run_context: RunContext, result: Result) -> Result:
    try:
        finish(run_context, result)
    except Problem as problem:
        return replace(Result.of_problem(problem), patch=result.patch, summary=result.summary)
    return result


def _exit_code(result: Result, fail_on: Collection[str]) -> int:
    """`fail-on` can let a verdict through, but not a run that failed before it reached one."""
    if not fail_on or (result.exit_code and not result.outcome.publishable):
        return result.exit_code
    return int(result.outcome in fail_on)


def _annotate(runner: Runner, run_context: RunContext, result: Result, exit_code: int) -> None:
    text = f"{result.verdict.heading}. {result.headline}"
    if result.problem:
        text += f"\nFix: {result.problem.fix}"
    if isinstance(result, Check) and result.advice:
        text += f" {result.advice}"
    runner.say(run_context.outbound.exact(text), "error" if exit_code else None)


def _mark_findings(runner: Runner, run_context: RunContext, result: Result) -> None:
    clean = run_context.outbound.exact
    for each in placed_findings(result):
        runner.mark(clean(each.path), each.line, max(each.line, each.last_line), clean(each.text))
