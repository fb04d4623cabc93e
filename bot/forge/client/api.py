"""GitHub's API, with bounded retries that never repeat a write that took effect."""

import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from operator import getitem
from pathlib import Path
from time import sleep
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from bot.forge.client.context import Context
from bot.forge.client.transport import OverPyGithub, OverUrllib, Response, Transport, fetch
from sandbox.errors import Unavailable

Json = Any

PAGE_SIZE = 100

_TRIES = 5
_LONGEST_WAIT_SECONDS = 130  # enough for a secondary rate limit; an hourly limit is reported instead
_MAX_ZIP_BYTES = 200 * 1024**2
_GRAPHQL_STATUSES = {"FORBIDDEN": 403, "NOT_FOUND": 404, "RATE_LIMITED": 429}
_MOVED = (301, 307, 308)
_GIVE_PERMISSIONS = "Give the job the `permissions:` of the shipped workflow."


class GitHubError(Unavailable):
    """A failed request. `status` is 0 if no reply came. `message` is GitHub's own."""

    def __init__(self, request: str, status: int, message: str, wait: float | None = None) -> None:
        answer = f"answered {status}" if status else "did not answer"
        self.status = status
        self.message = message
        self.wait = wait  # set only for a rate limit
        super().__init__(f"GitHub {answer} to {request}: {message.rstrip('.')}.", self._fix())

    @property
    def retryable(self) -> bool:
        """Whether the same request may succeed later."""
        return self.status == 0 or self.status >= 500 or self.wait is not None

    def _fix(self) -> str:
        if self.wait is not None:
            return f"The token is over its rate limit. Try again in {self.wait // 60 + 1:.0f} min."
        if "CERTIFICATE_VERIFY_FAILED" in self.message:
            return "Set SSL_CERT_FILE, under the job's `env:`, to a file with the certificate of your CA."
        if self.retryable:
            return "Try again when GitHub has recovered."
        if self.status == 401:
            return "The token is wrong or has expired. An app's token lasts an hour: lower `max-minutes`."
        if "is locked" in self.message:
            return "Unlock the conversation."
        if self.status in _MOVED:
            return "The repository was renamed, or the issue moved, after the run began. Ask again."
        if self.status == 403:
            return f"Unless GitHub names another cause, the token lacks a permission. {_GIVE_PERMISSIONS}"
        if self.status == 404:  # GitHub hides what a token may not see
            return f"It was deleted, or the token lacks a permission. {_GIVE_PERMISSIONS}"
        return "Remove the cause that GitHub names, then try again."


@dataclass(frozen=True)
class GitHub:
    """The API client. A path is relative to the repository unless it starts with `/`."""

    context: Context
    send: Transport
    before_write: Callable[[str, str, Json], None] | None = None
    tries: int = _TRIES
    media_type: str = "application/vnd.github+json"

    @property
    def once(self) -> "GitHub":
        """A client that does not retry, for optional requests."""
        return replace(self, tries=1)

    def get(self, path: str, **query: object) -> Json:
        return self._read(self._url(path, query)).data

    def find(self, path: str, **query: object) -> Json:
        """Like `get`, but return None for a 404."""
        try:
            return self.get(path, **query)
        except GitHubError as error:
            if error.status != 404:
                raise
            return None

    def pages(self, path: str, key: str | None = None, **query: object) -> Iterator[Json]:
        """Yield every item of a paged list. Some replies wrap the list in an object, under `key`."""
        page = 1
        while True:
            reply = self._read(self._url(path, {**query, "per_page": PAGE_SIZE, "page": page}))
            yield from reply.data[key] if key else reply.data
            if 'rel="next"' not in reply.headers.get("link", ""):
                return
            page += 1

    def changed(self, path: str, etag: str, **query: object) -> tuple[Json, str]:
        """Return the data and its ETag. The data is None if it has not changed since `etag`."""
        headers = {"If-None-Match": etag} if etag else None
        reply = self._read(self._url(path, query), headers)
        return reply.data, reply.headers.get("etag", etag)

    def write(
        self, method: str, path: str, body: Json = None, *, look: Callable[[], Json] | None = None
    ) -> Json:
        """Send a write, with retries.

        A failed write may still have taken effect. Unless it is safe to repeat, pass `look`, which
        returns that effect if it exists.
        """
        url = self._url(path, {})

        def attempt() -> Json:
            if self.before_write:
                self.before_write(method, urlsplit(url).path, body)
            return self._send(method, url, body).data

        return self._retrying(attempt, look)

    def query(self, document: str, **variables: object) -> Json:
        """Send a GraphQL document. A mutation must be safe to repeat.

        An item of a list that GitHub could not return is None, and the rest of the data is used.
        """
        url, body = self.context.graphql_url, {"query": document, "variables": variables}

        def attempt() -> Json:
            if self.before_write and document.lstrip().startswith("mutation"):
                self.before_write("POST", urlsplit(url).path, body)
            reply = self._send("POST", url, body)
            if errors := _fatal_errors(reply.data):
                status = _GRAPHQL_STATUSES.get(errors[0].get("type"), 422)
                raise GitHubError("a GraphQL query", status, errors[0]["message"], _wait(status, reply, ""))
            return reply.data["data"]

        return self._retrying(attempt)

    def about_repository(self, document: str, **variables: object) -> Json:
        """Return the result of a query on `repository(owner: $owner, name: $name)`."""
        owner, name = self.context.repository.split("/")
        return self.query(document, owner=owner, name=name, **variables)["repository"]

    def nodes(self, document: str, *path: str, **variables: object) -> Iterator[Json]:
        """Yield every node of the repository's connection at `path`. The query takes a cursor `$after`."""
        after = None
        while True:
            page = reduce(getitem, path, self.about_repository(document, after=after, **variables))
            yield from page["nodes"]
            if not page["pageInfo"]["hasNextPage"]:
                return
            after = page["pageInfo"]["endCursor"]

    def bundle(self, artifact_id: int | str) -> bytes:
        """Download an artifact as a zip."""
        return self.download(f"actions/artifacts/{artifact_id}/zip", _MAX_ZIP_BYTES)

    def download(self, path: str, limit: int, *, tail: bool = False) -> bytes:
        """Download a file behind a redirect. Over `limit` bytes, fail, or with `tail` keep its end."""

        def attempt() -> bytes:
            location = self._send("GET", self._url(path, {}), None).headers.get("location", "")
            data = bytearray()
            try:
                for piece in fetch(location, lambda _: True):
                    data += piece
                    if len(data) > limit and not tail:
                        raise GitHubError(f"GET {path}", 413, f"the file is over {limit:,} bytes")
                    del data[:-limit]
            except OSError as error:
                raise GitHubError(f"GET {path}", 0, str(error)) from None
            return bytes(data)

        result: bytes = self._retrying(attempt)
        return result

    def _url(self, path: str, query: Mapping[str, object]) -> str:
        rooted = path if path.startswith("/") else f"/repos/{self.context.repository}/{path}".rstrip("/")
        url = self.context.api_url + quote(rooted)
        return f"{url}?{urlencode(query)}" if query else url

    def _read(self, url: str, headers: Mapping[str, str] | None = None) -> Response:
        reply: Response = self._retrying(lambda: self._send("GET", url, None, headers))
        return reply

    def _send(self, method: str, url: str, body: Json, headers: Mapping[str, str] | None = None) -> Response:
        request = f"{method} {urlsplit(url).path}"
        try:
            reply = self.send(method, url, body, {"Accept": self.media_type, **(headers or {})})
        except OSError as error:
            raise GitHubError(request, 0, str(error)[:200] or type(error).__name__) from None
        if reply.status >= 400 or reply.status in _MOVED:
            message = _message(reply.data)
            raise GitHubError(request, reply.status, message, _wait(reply.status, reply, message))
        if reply.status in (200, 201) and reply.data is None:
            raise GitHubError(request, 0, "the reply is not JSON")
        return reply

    def _retrying(self, attempt: Callable[[], Json], look: Callable[[], Json] | None = None) -> Json:
        number, in_doubt = 0, False
        while True:
            number += 1
            try:
                return attempt()
            except GitHubError as error:
                wait = error.wait if error.wait is not None else 2**number / 4
                again = error.retryable and number < self.tries and wait <= _LONGEST_WAIT_SECONDS
                if again:
                    sleep(wait)
                # If an earlier try took effect late, GitHub refuses the retry. So look after a refusal too.
                in_doubt = in_doubt or (error.retryable and error.wait is None)
                if in_doubt and look and (found := look()):
                    return found
                if not again:
                    raise


def connect(context: Context, *, installed: bool = True) -> GitHub:
    """Return a client. Unless the dependencies are `installed`, it uses only the standard library."""
    if installed:
        return GitHub(context, OverPyGithub(context.api_url, context.token, _authorities(context)))
    return GitHub(context, OverUrllib(context.token))


def _authorities(context: Context) -> str | None:
    """Return a file of certificates for `requests`, which ignores SSL_CERT_FILE. None means its own."""
    from requests.utils import DEFAULT_CA_BUNDLE_PATH

    private = Path(context.environ.get("SSL_CERT_FILE", ""))
    # The private authority may be only a mirror's, so the public ones stay.
    public = Path(context.environ.get("REQUESTS_CA_BUNDLE") or DEFAULT_CA_BUNDLE_PATH)
    if not (private.is_file() and public.is_file()):
        return None
    context.folder.mkdir(parents=True, exist_ok=True)
    both = context.folder / "authorities.pem"
    both.write_bytes(public.read_bytes() + b"\n" + private.read_bytes())
    return str(both)


def _fatal_errors(reply: Json) -> list[Json]:
    """Return the errors of a GraphQL reply, less those that left its data usable."""
    errors, data = reply.get("errors") or [], reply.get("data")
    if not data or None in data.values():
        return errors
    located = (error for error in errors if error.get("path"))
    return [error for error in located if not any(isinstance(step, int) for step in error["path"])]


def _message(data: Json) -> str:
    if not isinstance(data, dict):
        return "no explanation"
    first = data.get("message") or data.get("error") or "no explanation"
    return ": ".join(str(part) for part in (first, *map(_detail, data.get("errors") or ())) if part)


def _detail(error: Json) -> Json:
    """Most errors of validation have no message: only a field, and a code such as `already_exists`."""
    if not isinstance(error, dict):
        return error
    return error.get("message") or " ".join(str(error[key]) for key in ("field", "code") if key in error)


def _wait(status: int, reply: Response, message: str) -> float | None:
    """Return the seconds until a rate limit ends, or None if the reply is not a rate limit."""
    if status not in (403, 429):
        return None
    if (after := reply.headers.get("retry-after", "")).isdigit():
        return int(after)
    if reply.headers.get("x-ratelimit-remaining") == "0":
        return max(1.0, float(reply.headers.get("x-ratelimit-reset", 0)) - time.time())
    return 60 if status == 429 or "rate limit" in message.lower() else None
