"""The label by which a person accepts a pull request's changed and removed tests."""

from collections.abc import Callable

from bot.forge.client.api import GitHub, GitHubError, Json

ACCEPT_LABEL = "glovebox:accept-changed-tests"


def accepts_changed_tests(pull: Json) -> bool:
    return any(label["name"].lower() == ACCEPT_LABEL for label in pull.get("labels") or ())


def pull_as_it_is_now(github: GitHub, note: Callable[[str], None]) -> Json:
    """Return the event's pull request. A re-run gets the first run's event, whose labels may be stale."""
    pull = github.context.payload["pull_request"]
    try:
        return github.get(f"pulls/{pull['number']}")
    except GitHubError as error:
        if error.retryable or error.status not in (403, 404):
            raise
    note("The labels are those of the event. To read them as they are now, grant `pull-requests: read`.")
    return pull
