"""The action's pipeline: event -> Job -> Result -> pull request -> bundle. `forge.announce` follows it."""

import hashlib
import json
from dataclasses import replace
from functools import partial

from bot.audit import events
from bot.console import LiveProgress
from bot.ending import cut_short, record_verdict
from bot.finish import finish
from bot.forge.api import GitHub, Json, connect
from bot.forge.assignment import assign
from bot.forge.closing import completed
from bot.forge.comments import Comments
from bot.forge.context import Context
from bot.forge.gate import admit, first_handover
from bot.forge.live import attending
from bot.forge.order import Order, take_order
from bot.forge.publish import Delivery, Publisher
from bot.forge.runner import Runner
from bot.guard.outbound import Outbound
from bot.guard.secrets import Secrets
from bot.harness import Harness, open_harness
from bot.report import HEADINGS
from bot.result import Result
from bot.run import run
from sandbox.errors import Problem


def main(context: Context) -> int:
    request = admit(context, installed=True)  # again, so that this step is safe on its own
    if not request:
        return 0
    handover = first_handover(context, request)
    handover.save(context.folder)
    github, runner = connect(context), Runner(context.environ)
    order = take_order(github, request)
    runner.output(retention_days=order.inputs.retention_days)
    credentials = {"github-token": context.token}
    job_log = LiveProgress(Outbound(Secrets.scan({}, credentials, {})).plain)
    with open_harness(
        order.settings, order.trigger, order.task, context.bundle, order.environ,
        credentials=credentials, listeners=[job_log],
    ) as harness:  # fmt: skip
        github = replace(github, before_write=partial(_record_write, harness))
        comments = Comments(github)
        try:
            with attending(github, comments, harness, order.request, order.thread) as comment:
                handover = replace(handover, comment=comment, login=comments.login)
                handover.save(context.folder)
                delivery = _work(github, comments, order, harness)
        except Exception as error:
            delivery = Delivery(record_verdict(cut_short(error, harness), harness))
        delivery = replace(delivery, result=_seal(harness, delivery.result))
        completed(handover, order, harness, delivery).save(context.folder)
        _annotate(runner, harness, delivery)
        return delivery.result.exit_code


def _work(github: GitHub, comments: Comments, order: Order, harness: Harness) -> Delivery:
    if order.problem:
        raise order.problem
    with harness.recorder() as record:
        assignment = harness.switch.wait(
            lambda: assign(github, comments, order, lambda text: record(events.Noted(text=text)))
        )
    result = run(assignment.job, harness)
    delivery = Publisher(github, comments, harness, order, assignment).publish(result)
    return replace(delivery, threads=assignment.threads)


def _record_write(harness: Harness, method: str, path: str, body: Json) -> None:
    digest = hashlib.sha256(b"" if body is None else json.dumps(body).encode()).hexdigest()
    harness.log.append(events.GitHubWrite(method=method, path=path, body_sha256=digest))


def _seal(harness: Harness, result: Result) -> Result:
    try:
        finish(harness, result)
    except Problem as problem:
        return replace(Result.of_problem(problem), patch=result.patch, summary=result.summary)
    return result


def _annotate(runner: Runner, harness: Harness, delivery: Delivery) -> None:
    result = delivery.result
    text = f"{HEADINGS[result.outcome]}. {result.reason}"
    text += f"\nFix: {result.problem.fix}" if result.problem else ""
    runner.say(harness.outbound.plain(text), "error" if result.exit_code else None)
