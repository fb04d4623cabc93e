"""The action's pipeline: event -> Job -> Result -> pull request -> bundle. `announce` follows it."""

import hashlib
import json
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial

from bot.audit import events
from bot.context.run_context import RunContext, open_context
from bot.forge.client.api import GitHub, Json, connect
from bot.forge.client.comments import Comments
from bot.forge.client.context import Context
from bot.forge.client.runner import Runner
from bot.forge.intake.job_plan import JobPlan, plan_job
from bot.forge.intake.rivals import rival_notes
from bot.forge.intake.run_request import RunRequest, read_run_request
from bot.forge.intake.target import Target
from bot.forge.publishing import wording
from bot.forge.publishing.annotations import placed_findings
from bot.forge.publishing.closing import completed
from bot.forge.publishing.live import attending
from bot.forge.publishing.publisher import Publisher, PublishResult, publishing_failed
from bot.guard.outbound import Outbound
from bot.guard.secrets import Secrets
from bot.job import PreviousRun
from bot.outcome import Outcome
from bot.report.console import LiveProgress
from bot.report.finish import finish
from bot.result import Result
from bot.run import run
from bot.run.check import Check
from bot.run.ending import cut_short, record_verdict
from bot.steps.gate import admit, first_handover
from bot.steps.prove import prove
from sandbox.errors import Problem, Unavailable

_RETESTS = 2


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
        github = replace(github, before_write=partial(_record_write, run_context))
        comments = Comments(github)
        try:
            with attending(github, comments, run_context, run_request.request, run_request.thread) as comment:
                handover = replace(handover, comment=comment, login=comments.login)
                handover.save(context.folder)
                publish_result = _work(github, comments, run_request, run_context)
        except Exception as error:
            publish_result = PublishResult(record_verdict(cut_short(error, run_context), run_context))
        publish_result = replace(publish_result, result=_seal(run_context, publish_result.result))
        completed(handover, run_request, run_context, publish_result).save(context.folder)
        exit_code = _exit_code(publish_result.result, run_request.inputs.fail_on)
        _annotate(runner, run_context, publish_result.result, exit_code)
        if context.event == "pull_request":  # its token cannot make a check run, and it is one itself
            _mark_findings(runner, run_context, publish_result.result)
        return exit_code


def _work(
    github: GitHub, comments: Comments, run_request: RunRequest, run_context: RunContext
) -> PublishResult:
    if run_request.problem:
        raise run_request.problem
    if run_request.request.command == "prove":
        return PublishResult(prove(github, run_request, run_context))
    for link in run_request.earlier_runs:
        run_context.log.append(link)
        run_context.note(wording.earlier_run(link))
    with run_context.recorder() as record:
        plan = run_context.switch.wait(
            lambda: _plan(github, comments, run_request, lambda text: record(events.Noted(text=text)))
        )
    result = run(plan.job, run_context)
    publish_result = publish_tested(Publisher(github, comments, run_context, run_request, plan), result)
    return replace(publish_result, threads=plan.threads)


def _plan(
    github: GitHub, comments: Comments, run_request: RunRequest, note: Callable[[str], None]
) -> JobPlan:
    plan, request = plan_job(github, comments, run_request, note), run_request.request
    if request.number and not request.on_pull:
        for text in rival_notes(github, request.number, plan.target):
            note(text)
    return plan


def publish_tested(publisher: Publisher, result: Result) -> PublishResult:
    """Publish the result. If the branch has moved, test the patch on its new tip and try again."""
    attempt = publisher.publish_to(publisher.plan.target, result)
    for _ in range(_RETESTS):
        if not attempt.moved:
            return attempt
        attempt = publisher.publish_to(attempt.moved, _test_again(publisher, attempt.result, attempt.moved))
    if not attempt.moved:
        return attempt
    problem = Unavailable(f"The branch {attempt.moved.branch} keeps moving.", "Ask again later.")
    return publishing_failed(attempt.result, problem)


def _test_again(publisher: Publisher, result: Result, target: Target) -> Result:
    run_context, job, patch = publisher.run_context, publisher.plan.job, result.patch
    with suppress(Problem):  # if the log has failed, the run reports that
        what = "The branch moved" if target.start else f"The workflows of {target.base} changed"
        run_context.note(f"{what} during the run, so the patch was tested again on its new head.")
    earlier = PreviousRun(patch.diff if patch else b"", result.summary, approved=job.approved)
    source = target.source(publisher.run_request.context, merge=bool(patch and patch.merge))
    again = run(replace(job, source=source, mode="test", earlier=earlier), run_context)
    if again.patch or again.outcome is Outcome.NO_CHANGE:
        return again
    return replace(again, patch=patch)  # after a conflict or a stop, the first patch is still the run's work


def _record_write(run_context: RunContext, method: str, path: str, body: Json) -> None:
    sent = b"" if body is None else json.dumps(body).encode()
    digest = hashlib.sha256(sent).hexdigest()
    run_context.log.append(events.GitHubWrite(method=method, path=path, body_sha256=digest))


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
