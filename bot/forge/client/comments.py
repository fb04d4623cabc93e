"""Glovebox's own comments: recognising them, and posting each only once."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from bot.forge.client import markers
from bot.forge.client.api import GitHub, GitHubError, Json
from bot.forge.client.markers import Marker
from bot.forge.intake.triggers import Request

JOB_TOKEN_LOGIN = "github-actions[bot]"


class Comments:
    def __init__(self, github: GitHub, login: str | None = None) -> None:
        self._github = github
        self.login = login or github.context.inputs.get("bot-login") or None
        if not self.login and github.context.has_job_token:
            self.login = JOB_TOKEN_LOGIN

    def is_own(self, written: Json) -> bool:
        """Return whether the token's owner wrote this comment or pull request."""
        user = written.get("user") or {}
        if self._github.context.has_job_token and user.get("login") == JOB_TOKEN_LOGIN:
            return True
        if login := self.login or self._person:
            return user.get("login") == login
        # An app learns its login only from its first comment. Until then, it may be any app.
        return user.get("type") == "Bot" and user.get("login") != JOB_TOKEN_LOGIN

    def marker_of(self, written: Json) -> Marker | None:
        marker = markers.read(written.get("body"))
        return marker if marker and self._is_glovebox(written) else None

    def pull_marker(self, pull: Json) -> Marker | None:
        """Return the marker of a pull request that Glovebox opened. A person may have written above it."""
        _, marker, _ = markers.split(pull.get("body"))
        return marker if marker and marker.kind == "pull" and self._is_glovebox(pull) else None

    def read(self, number: int) -> list[Json]:
        return list(self._github.pages(f"issues/{number}/comments"))

    def put(self, number: int, marker: Marker, text: str, thread: Iterable[Json] | None = None) -> Json:
        """Post a comment. If this attempt of the run already has one of this kind, edit that one."""
        if thread is None:
            thread = self.read(number)
        if mine := self._find(marker, thread):
            return self.edit(mine["id"], marker, text)
        return self.post(number, marker, text)

    def find(self, number: int, marker: Marker) -> Json:
        """Return this attempt's comment of the marker's kind, if it has one."""
        return self._find(marker, self.read(number))

    def statuses(self, thread: Iterable[Json]) -> list[tuple[Marker, Json]]:
        """Return each run's comment on the thread, with its marker, oldest first."""
        marked = ((self.marker_of(comment), comment) for comment in thread)
        return [(marker, comment) for marker, comment in marked if marker and marker.kind == "status"]

    def post(self, number: int, marker: Marker, text: str) -> Json:
        """Post a new comment. Unlike an edit, it notifies people."""

        def look() -> Json:
            marked = (each for each in self.read(number) if markers.read(each.get("body")) == marker)
            return next(filter(self.is_own, marked), None)

        body = {"body": f"{marker}\n{text}"}
        posted = self._github.write("POST", f"issues/{number}/comments", body, look=look)
        self.login = posted["user"]["login"]
        return posted

    def edit(self, comment_id: int, marker: Marker, text: str) -> Json:
        return self._github.write("PATCH", f"issues/comments/{comment_id}", {"body": f"{marker}\n{text}"})

    def delete(self, comment_id: int) -> None:
        self._github.write("DELETE", f"issues/comments/{comment_id}")

    def react(self, request: Request, content: str) -> None:
        to = f"issues/comments/{request.comment['id']}" if request.comment else f"issues/{request.number}"
        with suppress(GitHubError):  # the reaction is optional
            self._github.once.write("POST", f"{to}/reactions", {"content": content})

    def _find(self, wanted: Marker, thread: Iterable[Json]) -> Json:
        for comment in thread:
            marker = markers.read(comment.get("body"))
            same_run = marker and (marker.run, marker.attempt) == (wanted.run, wanted.attempt)
            if marker and same_run and marker.kind == wanted.kind and self.is_own(comment):
                return comment
        return None

    def _is_glovebox(self, written: Json) -> bool:
        """The job's own token counts with any other, because it reports when that one has expired."""
        return (written.get("user") or {}).get("login") == JOB_TOKEN_LOGIN or self.is_own(written)

    @cached_property
    def _person(self) -> str | None:
        """The login of a personal token's owner. None for an app's token, which GitHub refuses here."""
        try:
            return str(self._github.get("/user")["login"])
        except GitHubError as error:
            if error.retryable:
                raise
            return None
