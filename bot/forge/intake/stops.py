"""Finds a maintainer's `stop` among a thread's comments."""

from collections.abc import Iterable, Sequence

from bot.forge.client.api import GitHub, Json
from bot.forge.intake.permission import write_permission
from bot.forge.intake.triggers import Request, command_in, login


class Stops:
    def __init__(self, github: GitHub, request: Request, thread: Sequence[Json]) -> None:
        self._github = github
        self._strangers: set[str] = set()
        # Any stop after the command counts, so it ends a queued run too. A re-run ignores earlier stops.
        queued_at = request.time if request.issue and github.context.attempt == 1 else None
        before = (each["id"] for each in thread if not queued_at or each["created_at"] <= queued_at)
        self._after_id = request.comment["id"] if request.comment and queued_at else max(before, default=0)

    def reason_in(self, comments: Iterable[Json]) -> str | None:
        """Return why the run must end, if one of the comments stops it."""
        for comment in comments:
            author = login(comment.get("user"))
            if comment["id"] <= self._after_id or not author or author in self._strangers:
                continue
            command = command_in(comment.get("body"), self._github.context.prefix)
            if command and command.name == "stop":
                if write_permission(self._github, author):
                    return f"The run was stopped by {author}."
                self._strangers.add(author)
        return None
