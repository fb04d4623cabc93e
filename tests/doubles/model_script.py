"""What the model double can be told to do. Import these from `tests.doubles.model`."""

import math
import threading
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Says:
    blocks: tuple
    stop_reason: str
    thinks: bool = True  # opens with a signed thinking block, as current models do
    usage: dict | None = field(default_factory=dict)  # overrides the counted usage; None sends none
    stop_details: dict | None = None
    needs_tokens: int = 0  # billed as output. With a lower `max_tokens`, the reply is cut off while it thinks

    def but(self, **changes):
        return replace(self, **changes)


@dataclass(frozen=True)
class HttpError:
    status: int
    type: str
    message: str
    headers: dict
    code: str | None = None

    @property
    def body(self):
        details = {"details": {"error_code": self.code}} if self.code else {}
        return {"type": "error", "error": {"type": self.type, "message": self.message, **details}}


@dataclass(frozen=True)
class Broken:
    how: str
    reply: Says


@dataclass(frozen=True)
class Hang:
    reply: Says
    trickle: bool
    seconds: float = math.inf  # until it releases itself
    begun: bool = False  # the reply's first event comes before the wait
    reached: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)
    hung_up: threading.Event = field(default_factory=threading.Event)  # noticed only when trickling

    def release(self):
        self.released.set()


def say(text):
    return Says(({"type": "text", "text": text},), "end_turn")


def call(name, /, **arguments):
    return Says(({"type": "tool_use", "name": name, "input": arguments},), "tool_use")


def together(*replies):
    """One reply with all these texts and calls."""
    blocks = tuple(block for reply in replies for block in reply.blocks)
    return Says(blocks, "tool_use" if any(block["type"] == "tool_use" for block in blocks) else "end_turn")


def nothing():
    """An `end_turn` with no content, as follows a text block that comes after tool results."""
    return Says((), "end_turn", thinks=False)


def refusal(category="cyber"):
    return Says((), "refusal", stop_details={"type": "refusal", "category": category})


def cut_off(reply):
    """`max_tokens` falls inside the reply's last block."""
    return Broken("max_tokens", reply.but(stop_reason="max_tokens"))


_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def error(status, message="Something went wrong.", *, retry_after=0, code=None, type=None):
    """By default it asks for no wait, so that tests of retries are quick."""
    headers = {} if retry_after is None else {"retry-after": retry_after}
    return HttpError(status, type or _TYPES.get(status, "api_error"), message, headers, code)


def overloaded():
    return error(529, "Overloaded")


def rate_limited(retry_after=0):
    return error(429, "This request would exceed your rate limit.", retry_after=retry_after)


def spend_cap():
    return error(429, "You have reached your spend limit.", code="enforced_spend_limit_reached")


def usage_limit():
    """The cap that an organization sets for itself. It has no error code."""
    return error(
        400, "You have reached your specified API usage limits. You will regain access on 2027-01-01."
    )


def overflow():
    return error(400, "prompt is too long: 1000001 tokens > 1000000 maximum")


STREAM_FAULTS = ("dropped", "error_event", "cut", "early_end", "bad_json", "no_events", "not_a_stream")


def broken(how, reply=None):
    """A reply that fails in one of the `STREAM_FAULTS` ways. By default, it holds a call."""
    assert how in STREAM_FAULTS
    return Broken(how, reply or call("run_bash", command="touch half-a-call-ran"))


def hang(reply=None, *, trickle=False):
    """Silence (or only pings) until `.release()`. `.reached` is set once the request has come."""
    return Hang(reply or say("Released."), trickle)


def slow(reply, seconds):
    """A healthy reply that thinks for a long time, and sends only pings meanwhile."""
    return Hang(reply, trickle=True, seconds=seconds, begun=True)


def stalled():
    """A reply that begins, and then falls silent."""
    return Hang(say("Released."), trickle=False, begun=True)
