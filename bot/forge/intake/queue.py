"""Commands on one thread wait for each other's work jobs. This waits for the publishing job too."""

from collections.abc import Sequence
from contextlib import suppress
from time import sleep

from bot.forge.client.api import GitHub, GitHubError, Json
from bot.forge.client.artifacts import uploaded_by
from bot.forge.client.comments import Comments

_POLLS, _POLL_SECONDS = 18, 10


def thread_once_published(github: GitHub, comments: Comments, number: int) -> list[Json]:
    """Return the thread's comments, once no earlier run is between its two jobs, or after three minutes."""
    thread = comments.read(number)
    for _ in range(_POLLS):
        if not _is_being_published(github, comments, thread):
            break
        sleep(_POLL_SECONDS)
        thread = comments.read(number)
    return thread


def _is_being_published(github: GitHub, comments: Comments, thread: Sequence[Json]) -> bool:
    for marker, _ in comments.statuses(thread):
        if marker.outcome or marker.run == github.context.run_id:
            continue
        with suppress(GitHubError):  # the run may have been deleted
            is_running = github.get(f"actions/runs/{marker.run}")["status"] != "completed"
            if is_running and any(each.attempt == marker.attempt for each in uploaded_by(github, marker.run)):
                return True
    return False
