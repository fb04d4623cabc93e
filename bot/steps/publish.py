"""The publisher's step: bundle -> commit, pull request, status -> second log. `announce` follows it.

`main` is the publishing job's. A job that also does the work calls `publish_bundle` on its own bundle.
"""

import hashlib
import json
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from bot.audit import events
from bot.audit.files import LOG, PATCH, RESULT, open_files
from bot.audit.progress import Progress
from bot.audit.publish_log import open_publish_log
from bot.faults import as_problem
from bot.forge.client.api import GitHub, GitHubError, Json, connect
from bot.forge.client.artifacts import Uploaded, uploaded_by
from bot.forge.client.comments import Comments
from bot.forge.client.context import Context
from bot.forge.client.runner import Runner
from bot.forge.intake.run_request import RunRequest, read_publish_request
from bot.forge.intake.triggers import Request
from bot.forge.publishing.closing import completed
from bot.forge.publishing.context import PublishContext
from bot.forge.publishing.ending import PublishResult
from bot.forge.publishing.handover import Handover
from bot.forge.publishing.publisher import publish
from bot.forge.publishing.work import read_work
from bot.guard.outbound import Outbound
from bot.guard.secrets import Secrets
from bot.outcome import Outcome
from bot.result import Result
from bot.steps.gate import admit, first_handover
from sandbox.errors import Problem, Unavailable

_CANCELLED = "The work job was cancelled, or ran past its `timeout-minutes`."


def main(context: Context) -> int:
    """Return 0 unless there was nothing to publish or publishing failed. The work job shows the verdict."""
    request = admit(context, installed=True)
    if not request:
        return 0
    github, runner = connect(context), Runner(context.environ)
    run_request = read_publish_request(context, request)
    runner.output(retention_days=run_request.inputs.retention_days)
    secrets = Secrets.scan(context.environ, {"github-token": context.token}, {})
    handover = first_handover(context, request)
    stopped = _CANCELLED if context.inputs.get("work-result") == "cancelled" else None
    try:
        found, attempt = _find_bundle(github, request)
        handover = replace(handover, attempt=attempt)
        handover.save(context.folder)
        if found:
            failure = _publish_artifact(github, run_request, found, handover, secrets, stopped)
        else:
            failure = _without_bundle(run_request, handover, secrets, stopped)
    except Exception as error:
        failure = Result.of_problem(as_problem(error))
        shutil.rmtree(context.bundle, ignore_errors=True)  # so that nothing vouches for it
        _report(handover, run_request, failure, secrets)
    if not failure:
        return 0
    fix = f"\nFix: {failure.problem.fix}" if failure.problem else ""
    runner.say(Outbound(secrets).exact(failure.reason + fix), "error")
    return failure.exit_code


def publish_bundle(
    github: GitHub,
    run_request: RunRequest,
    source: Path,
    handover: Handover,
    secrets: Secrets,
    stopped: str | None = None,
) -> Result | None:
    """Publish a sealed bundle, and save the report. Return the result if it is worse than the run's own.

    Raises BadInput for a bundle that is not intact, or not this run's.
    """
    context, progress, outbound = github.context, Progress(), Outbound(secrets)
    settings = run_request.inputs.model_dump(mode="json", exclude={"anthropic_api_key", "github_token"})
    settings |= run_request.settings.model_dump(mode="json", include={"protected_paths", "allow_paths"})
    with open_publish_log(
        source, context.bundle, run_request.trigger, settings, secrets.scrub, [progress]
    ) as log:
        work = read_work(log.bundle, context, run_request.request, outbound, progress)
        github = replace(github, before_write=partial(record_write, log.append))
        comments = Comments(github, handover.login)
        ending = publish(PublishContext(github, comments, run_request, work, log, secrets), stopped)
        result = ending.result
        with suppress(Problem):  # a log without its seal still verifies, and what was pushed must be told
            log.seal(result.outcome, result.reason, result.exit_code, ready=result.ready)
    earlier = {link.head: link.artifact for link in work.earlier_runs}
    handover = replace(handover, head=log.head, earlier=earlier)
    completed(handover, run_request, ending, progress, outbound, work.threads).save(context.folder)
    return None if (result.outcome, result.reason) == (work.result.outcome, work.result.reason) else result


def record_write(append: Callable[[events.Event], None], method: str, path: str, body: Json) -> None:
    sent = b"" if body is None else json.dumps(body).encode()
    append(events.GitHubWrite(method=method, path=path, body_sha256=hashlib.sha256(sent).hexdigest()))


def _find_bundle(github: GitHub, request: Request) -> tuple[Uploaded | None, int]:
    """Return the work job's latest bundle, and the attempt whose comment is to be finished."""
    context, comments = github.context, Comments(github)
    uploaded = uploaded_by(github, context.run_id)
    bundles = [each for each in uploaded if each.unpublished and each.subject == request.subject]
    commented = 0
    if request.number and context.attempt > 1:
        markers = (marker for marker, _ in comments.statuses(comments.read(request.number)))
        commented = max((each.attempt for each in markers if each.run == context.run_id), default=0)
    if bundles and commented <= bundles[-1].attempt <= context.attempt:
        return bundles[-1], bundles[-1].attempt
    return None, commented or context.attempt


def _publish_artifact(
    github: GitHub,
    run_request: RunRequest,
    found: Uploaded,
    handover: Handover,
    secrets: Secrets,
    stopped: str | None,
) -> Result | None:
    context = github.context
    archive = context.folder / "work.zip"
    archive.write_bytes(github.bundle(found.id))
    with open_files(archive) as files:
        if RESULT not in files.names:  # `announce` offers a killed run's patch to `continue`
            context.bundle.mkdir(exist_ok=True)
            for name in files.names & {LOG, PATCH}:
                (context.bundle / name).write_bytes(files.read(name))
            return Result.of_problem(Unavailable("The work job was killed.", "Read its log."))
    failure = publish_bundle(github, run_request, archive, handover, secrets, stopped)
    with suppress(GitHubError):  # only a public repository can have its bundles attested on every plan
        repository = context.payload.get("repository") or github.once.get("")
        Runner(context.environ).output(attest=str(not repository.get("private", True)).lower())
    return failure


def _without_bundle(
    run_request: RunRequest, handover: Handover, secrets: Secrets, stopped: str | None
) -> Result:
    result = Result.of_problem(
        Unavailable(
            "The work job left no bundle.",
            "Read that job's log. Glovebox may not have been installed there, or its upload may have failed. "
            "Its step needs `publish: false`, and the same `task-name` or `issue` as the publishing job's.",
        )
    )
    if stopped:
        result = Result(Outcome.STOPPED, f"{stopped} It left no bundle.")
        if (
            not run_request.request.issue
        ):  # a cancelled sweep says nothing on the issues that it never reached
            handover = replace(handover, number=None)
    _report(handover, run_request, result, secrets)
    return result


def _report(handover: Handover, run_request: RunRequest, result: Result, secrets: Secrets) -> None:
    handover = completed(handover, run_request, PublishResult(result), Progress(), Outbound(secrets))
    replace(handover, outputs={"ready": "false"}).save(run_request.context.folder)
