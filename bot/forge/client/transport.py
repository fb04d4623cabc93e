"""Ways to send one request. They do not retry or check the status."""

import http.client
import json
import threading
import urllib.request
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol
from urllib.parse import urljoin

TIMEOUT_SECONDS = 20
_AGENT = "glovebox"
_REDIRECTS = (301, 302, 303, 307, 308)
_MAX_REDIRECTS = 5
_CHUNK = 1 << 16


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]  # names in lower case
    text: str = field(repr=False)

    @property
    def data(self) -> Any:
        """The parsed body, or None if it is not JSON (a proxy's error page, for example)."""
        try:
            return json.loads(self.text)
        except ValueError:
            return None


class Transport(Protocol):
    def __call__(self, method: str, url: str, body: object, headers: Mapping[str, str]) -> Response:
        """Send the request. Raise OSError if no reply came."""


class OverPyGithub:
    """Keeps its connection alive, and refuses to send the token to another host."""

    def __init__(self, api_url: str, token: str, authorities: str | None = None) -> None:
        self._authorities = authorities
        self._api_url = api_url
        self._token = token
        self._threads = threading.local()  # a PyGithub connection holds one request at a time

    def __call__(self, method: str, url: str, body: object, headers: Mapping[str, str]) -> Response:
        from github import Auth, Github

        if not hasattr(self._threads, "requester"):
            # Its default retries resend a POST ten times, and it sleeps between any two requests.
            self._threads.requester = Github(
                auth=Auth.Token(self._token),
                base_url=self._api_url,
                timeout=TIMEOUT_SECONDS,
                user_agent=_AGENT,
                verify=self._authorities or True,
                retry=None,
                seconds_between_requests=None,
                seconds_between_writes=None,
            ).requester
        try:
            return Response(*self._threads.requester.requestJson(method, url, None, dict(headers), body))
        except RuntimeError as error:  # a redirect that it will not follow
            raise OSError(str(error)) from None


@dataclass(frozen=True)
class OverUrllib:
    """A transport for the steps that run before the dependencies are installed."""

    token: str = field(repr=False)

    def __call__(self, method: str, url: str, body: object, headers: Mapping[str, str]) -> Response:
        data = None if body is None else json.dumps(body).encode()
        sent = {**headers, "Authorization": f"token {self.token}", "Content-Type": "application/json"}
        with _open(urllib.request.Request(url, data, sent, method=method)) as reply:
            received = {name.lower(): value for name, value in reply.headers.items()}
            return Response(reply.status, received, reply.read().decode(errors="replace"))


def fetch(url: str, allowed: Callable[[str], bool]) -> Iterator[bytes]:
    """Yield a file in chunks, sending no credential. `allowed` must accept every redirect's URL."""
    for _ in range(_MAX_REDIRECTS):
        if not url.startswith(("https://", "http://")) or not allowed(url):
            raise OSError("it is kept at an address that is not GitHub's")
        with _open(urllib.request.Request(url)) as reply:
            if reply.status == 200:
                yield from iter(lambda: reply.read(_CHUNK), b"")
                if reply.length:  # http.client does not raise for a truncated body
                    raise OSError("the download was interrupted")
                return
            if reply.status not in _REDIRECTS:
                raise OSError(f"the server answered {reply.status}")
            url = urljoin(url, reply.headers.get("location", ""))
    raise OSError("it redirects too often")


class _KeepEveryStatus(urllib.request.HTTPErrorProcessor):
    """Returns every reply. By default urllib raises on errors and sends the token to a redirect."""

    def http_response(self, request: urllib.request.Request, response: Any) -> Any:
        return response

    https_response = http_response


@contextmanager
def _open(request: urllib.request.Request) -> Iterator[http.client.HTTPResponse]:
    request.add_header("User-Agent", _AGENT)
    try:
        with urllib.request.build_opener(_KeepEveryStatus).open(request, timeout=TIMEOUT_SECONDS) as reply:
            yield reply
    except http.client.HTTPException as error:
        raise OSError(f"the reply was interrupted ({type(error).__name__})") from None
    except ValueError:
        raise OSError("the address has a character that HTTP forbids") from None
