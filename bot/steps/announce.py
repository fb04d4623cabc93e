"""The step after the upload: final comments, the job summary, the outputs.

Like the gate it needs only the standard library, so it reports a failed installation too.
"""

from contextlib import suppress
from dataclasses import replace

from bot.forge.client import markers
from bot.forge.client.api import GitHub, GitHubError, connect
from bot.forge.client.comments import Comments
from bot.forge.client.context import Context
from bot.forge.client.markers import Marker
from bot.forge.client.runner import Runner
from bot.forge.publishing.handover import Handover
from bot.steps.unsealed import unsealed_hashes, with_last_head, with_saved_patch

_UNFINISHED = (
    "**Glovebox ended before it could report.** The job was cancelled or killed, or Glovebox could not be "
    "installed or could not reach GitHub. The job's log says which."
)


def main(context: Context) -> int:
    runner, handover = Runner(context.environ), Handover.load(context.folder)
    if not handover:
        return 0  # no run was admitted
    url = context.environ.get("GLOVEBOX_ARTIFACT_URL")
    handover = with_last_head(context, handover)
    runner.output(**handover.outputs, outcome=handover.outcome, audit_head=handover.head)
    runner.output(artifact_url=url, bundle=context.bundle)
    if hashes := unsealed_hashes(context, handover):
        handover = with_saved_patch(context, handover, hashes)
    if context.only_publishes:  # the gate's comment is the job token's, and the work job knows no other
        context = context.with_job_token() or context
    github = connect(context, installed=False)
    footer = _footer(github, handover)
    report = "\n\n".join(filter(None, [handover.report or _UNFINISHED, _patch(context, handover), footer]))
    runner.summary(report)
    if context.only_works:
        return 0
    errors = _post(github, handover, report, footer)
    if any(error.status == 401 for error in errors) and (own := context.with_job_token()):
        errors = _post(connect(own, installed=False), handover, report, footer)  # an app's token has expired
    for error in errors:
        runner.say(f"The report could not be posted; it is in the job summary. {error}", "warning")
    return 0


def _post(github: GitHub, handover: Handover, report: str, footer: str) -> list[GitHubError]:
    """Post the report on the pull request, with a link from the thread; or else on the thread."""
    context, comments, errors = github.context, Comments(github, handover.login), []
    marker = Marker(
        "status",
        context.run_id,
        outcome=handover.outcome,
        artifact=context.environ.get("GLOVEBOX_ARTIFACT_ID") or None,
        head=handover.head,
        held=handover.held,
        resumable=handover.resumable,
        attempt=handover.attempt or context.attempt,
        earlier=handover.earlier or None,
        unsealed=unsealed_hashes(context, handover),
    )
    text = report
    if handover.pull and handover.pull != handover.number:
        try:
            posted = comments.put(handover.pull, replace(marker, kind="report"), report)
            link = f"Pull request #{handover.pull} has the change and [the report]({posted['html_url']})."
            text = f"{handover.verdict}\n\n{link}\n\n{footer}"
        except GitHubError as error:
            errors.append(error)
            text = f"{report}\n\nThe pull request is #{handover.pull}."
    if handover.number:
        finish = _alert if handover.alert else _finish_comment
        try:
            finish(comments, handover.number, handover, marker, text)
        except GitHubError as error:
            errors.append(error)
    return errors


def _alert(comments: Comments, number: int, handover: Handover, marker: Marker, text: str) -> None:
    """Replace the progress comment by a new one that mentions whoever asked. An edit notifies nobody."""
    if handover.asker:
        text = f"@{handover.asker} {handover.alert}\n\n{text}"
    # The gate may have posted it, or this job without learning its id, or an earlier attempt to publish.
    if not handover.comment and (found := comments.find(number, marker)):
        handover = replace(handover, comment=found["id"])
        if (earlier := markers.read(found["body"])) and earlier.outcome:
            comments.edit(found["id"], marker, text)
            return
    try:
        comments.post(number, marker, text)
    except GitHubError as error:
        # The thread may have been locked. After any other error, the comment may have arrived.
        if error.status != 403 or not _edit_progress(comments, handover, marker, text):
            raise
        return
    if handover.comment:
        with suppress(GitHubError):  # the report is posted, and must not be posted again
            comments.delete(handover.comment)


def _finish_comment(comments: Comments, number: int, handover: Handover, marker: Marker, text: str) -> None:
    if not _edit_progress(comments, handover, marker, text):
        comments.put(number, marker, text)


def _edit_progress(comments: Comments, handover: Handover, marker: Marker, text: str) -> bool:
    """Replace the progress comment's text. Return False if there is none, or someone deleted it."""
    if not handover.comment:
        return False
    try:
        comments.edit(handover.comment, marker, text)
    except GitHubError as error:
        if error.status != 404:
            raise
        return False
    return True


def _patch(context: Context, handover: Handover) -> str:
    if not handover.patch or not context.environ.get("GLOVEBOX_ARTIFACT_ID"):
        return handover.patch
    repository = context.repository_url.partition("://")[2].removeprefix("github.com/")
    name = handover.artifact_name
    download = f"gh run download {context.run_id} -R {repository} -n {name} -D {name}"
    return (
        f"To apply the patch:\n\n```sh\n{download}\ngit apply {name}/changes.patch\n```\n\n{handover.patch}"
    )


def _footer(github: GitHub, handover: Handover) -> str:
    context = github.context
    if url := context.environ.get("GLOVEBOX_ARTIFACT_URL"):
        bundle = f"[Bundle]({url}){_expiry(github)}"
    elif context.enterprise_server:
        bundle = "No bundle was uploaded: Enterprise Server needs an upload step of its own"
    else:
        bundle = "No bundle was uploaded"
    head = [f"Audit head `{handover.head}`"] if handover.head else []
    return " · ".join([bundle, f"[Run]({context.run_url})", *head])


def _expiry(github: GitHub) -> str:
    """Say when the bundle expires. GitHub is asked, as the repository can override `retention-days`."""
    with suppress(GitHubError):
        artifact = github.get(f"actions/artifacts/{github.context.environ.get('GLOVEBOX_ARTIFACT_ID')}")
        if artifact["expires_at"]:
            return f", kept until {artifact['expires_at'][:10]}"
    days = github.context.inputs.get("retention-days") or github.context.environ.get("GITHUB_RETENTION_DAYS")
    return f", kept for at most {days} days" if days and days.isdigit() else ""
