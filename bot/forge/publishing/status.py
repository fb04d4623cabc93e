"""The verdict as a commit status."""

from bot.context.run_context import RunContext
from bot.forge.client.api import GitHub, GitHubError
from bot.forge.intake.checks import STATUS_CONTEXT
from bot.forge.publishing import wording
from bot.forge.publishing.annotations import post_annotations
from bot.result import Result


def set_status(github: GitHub, commit: str, result: Result, run_context: RunContext) -> None:
    """Set the status, and mark the findings on their lines. If GitHub refuses it, note the cause."""
    status = {
        "state": _state(result),
        "context": STATUS_CONTEXT,
        "description": wording.status(result, run_context.outbound),
        "target_url": github.context.run_url,
    }
    post_annotations(github, commit, result, run_context)
    try:
        github.write("POST", f"statuses/{commit}", status)
    except GitHubError as error:
        cause = error.what
        if error.status in (403, 404) and not error.retryable:
            cause = "That needs `statuses: write`."
        run_context.note(f"The verdict could not be set as the commit's status. {cause}")


def _state(result: Result) -> str:
    if result.green:
        return "success"
    return "failure" if result.outcome.failed else "error"
