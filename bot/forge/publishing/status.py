"""The verdict as a commit status."""

from bot.forge.client.api import GitHub, GitHubError, Json
from bot.forge.intake.checks import STATUS_CONTEXT
from bot.forge.publishing import wording
from bot.forge.publishing.annotations import post_annotations
from bot.forge.publishing.context import PublishContext
from bot.result import Result


def set_status(publishing: PublishContext, commit: str, result: Result) -> None:
    """Set the status, and mark the findings on their lines. If GitHub refuses it, note the cause."""
    github = publishing.github
    status = {
        "state": _state(result),
        "context": STATUS_CONTEXT,
        "description": wording.status(result, publishing.outbound),
        "target_url": github.context.run_url,
    }
    try:
        if github.context.attempt > 1 and _has(github, commit, status):
            return
        post_annotations(publishing, commit, result)
        github.write("POST", f"statuses/{commit}", status)
    except GitHubError as error:
        cause = error.what
        if error.status in (403, 404) and not error.retryable:
            cause = "That needs `statuses: write`."
        publishing.note(f"The verdict could not be set as the commit's status. {cause}")


def _has(github: GitHub, commit: str, status: Json) -> bool:
    return any(
        status.items() <= each.items() for each in github.pages(f"commits/{commit}/status", "statuses")
    )


def _state(result: Result) -> str:
    if result.green:
        return "success"
    return "failure" if result.outcome.failed else "error"
