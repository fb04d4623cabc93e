"""`webfetch`: the one way from the model to the network. It runs in the harness, and sends no credential."""

import http.client
import queue
import re
import socket
import ssl
import threading
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from urllib.parse import urljoin

from bot.guard.addresses import Target, WebFault, check_url, is_public
from bot.guard.pages import text_of
from bot.guard.rules import Rule

__all__ = ["Page", "WebFault", "fetch"]

MAX_BYTES = 2_000_000
MAX_REDIRECTS = 5

_CONNECT_SECONDS = 10  # for each address, so that a dead one leaves time for the next
_REDIRECTS = (301, 302, 303, 307, 308)
_TEXT = re.compile(r"text/.*|application/(?:.*\+)?(?:json|xml|javascript|toml|(?:x-)?yaml)")
_HEADERS = {"User-Agent": "glovebox", "Accept": "text/*, */*;q=0.5", "Accept-Encoding": "gzip"}


@dataclass(frozen=True)
class Page:
    url: str  # after redirects
    text: str


def fetch(url: str, domains: Sequence[str], timeout: float) -> Page:
    """Fetch a page's text, or raise `WebFault`. `timeout` includes look-ups and redirects."""
    deadline = time.monotonic() + timeout
    try:
        for _ in range(MAX_REDIRECTS + 1):
            target = check_url(url, domains)
            with _get(target, deadline) as response:
                if response.status not in _REDIRECTS or not (location := response.getheader("Location")):
                    return Page(target.url, _text(response, deadline))
            url = urljoin(target.url, location)
    except (OSError, ValueError, http.client.HTTPException, zlib.error) as error:
        if time.monotonic() >= deadline:
            reason = f"The request timed out after {timeout:g} s. Do not repeat it."
            raise WebFault(Rule.WEB_LIMIT, reason) from None
        raise WebFault(Rule.WEB_FAILED, f"The request failed: {str(error)[:200]}") from None
    raise WebFault(Rule.WEB_LIMIT, f"The page redirects more than {MAX_REDIRECTS} times.")


def resolve(host: str, port: int) -> list[str]:
    return [str(info[4][0]) for info in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]


def _seconds_left(deadline: float) -> float:
    if (seconds := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return seconds


def _public_addresses(target: Target, deadline: float) -> list[str]:
    answers: queue.SimpleQueue[list[str]] = queue.SimpleQueue()

    def look_up() -> None:
        try:
            answers.put(resolve(target.host, target.port))
        except OSError:
            answers.put([])

    threading.Thread(target=look_up, daemon=True).start()  # the resolver takes no timeout
    try:
        addresses = answers.get(timeout=_seconds_left(deadline))
    except queue.Empty:
        raise TimeoutError from None
    if not addresses:
        raise WebFault(Rule.WEB_FAILED, f"No address was found for {target.host}.")
    if not all(map(is_public, addresses)):
        raise WebFault(Rule.WEB_ADDRESS, f"{target.host} has an address that is not public.")
    return addresses


def _connect(target: Target, deadline: float) -> socket.socket:
    """Connect to an address that was checked, never to the name: a second look-up may give another."""
    *others, last = _public_addresses(target, deadline)
    for address in others:
        with suppress(OSError):
            return socket.create_connection(
                (address, target.port), min(_CONNECT_SECONDS, _seconds_left(deadline))
            )
    return socket.create_connection((last, target.port), _seconds_left(deadline))


@contextmanager
def _get(target: Target, deadline: float) -> Iterator[http.client.HTTPResponse]:
    connection = http.client.HTTPConnection(target.host, target.port)
    with _connect(target, deadline) as plain, _hung_up_at(deadline, plain):
        plain.settimeout(None)
        connection.sock = plain
        try:
            if target.scheme == "https":
                connection.sock = ssl.create_default_context().wrap_socket(plain, server_hostname=target.host)
            connection.request("GET", target.path, headers={"Host": target.authority, **_HEADERS})
            with connection.getresponse() as response:
                yield response
        finally:
            connection.close()


@contextmanager
def _hung_up_at(deadline: float, connection: socket.socket) -> Iterator[None]:
    """Shut the connection at the deadline. A socket's own timeout restarts with each byte received."""
    with connection.dup() as handle:  # TLS takes the original's descriptor over

        def hang_up() -> None:
            with suppress(OSError):
                handle.shutdown(socket.SHUT_RDWR)

        timer = threading.Timer(_seconds_left(deadline), hang_up)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()


def _text(response: http.client.HTTPResponse, deadline: float) -> str:
    if response.status // 100 != 2:
        raise WebFault(Rule.WEB_FAILED, f"The server answered with status {response.status}.")
    kind = response.headers.get_content_type()
    if not _TEXT.fullmatch(kind):
        raise WebFault(Rule.WEB_FAILED, "The page is not text.")
    body = response.read(MAX_BYTES + 1)
    _seconds_left(deadline)  # a connection that was hung up reads as a short page
    is_cut = len(body) > MAX_BYTES
    if response.getheader("Content-Encoding") == "gzip":
        body = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(body, MAX_BYTES + 1)
    text = _decode(body[:MAX_BYTES], response.headers.get_content_charset() or "utf-8")
    text = text_of(text) if "html" in kind else text
    if is_cut or len(body) > MAX_BYTES:
        text += f"\n[The page was cut at {MAX_BYTES:,} bytes ({Rule.WEB_LIMIT}).]"
    return text


def _decode(body: bytes, charset: str) -> str:
    # Python has codecs, such as punycode, that are not character sets and take quadratic time.
    with suppress(LookupError):
        if re.match(r"utf-?(?:8|16)|iso|windows|latin|koi8|shift|euc|gb|big5", charset):
            return body.decode(charset, errors="replace")
    return body.decode(errors="replace")
