"""The Messages API on loopback: scripted, streaming, and as strict as the real one.

    with ModelDouble([call("read_file", path="a.py"), overloaded(), say("Done.")]) as model:
        ...  # run with model.environ
    assert not model.rejected

A step of the script is a reply, a fault, or a function from the request to either.
"""

import json
import secrets
import threading
import time
from collections import deque
from contextlib import ExitStack

from tests.doubles.model_rules import THINKING, BrokenRule, Cache, Signer, blocks_of, check, tokens
from tests.doubles.model_script import (
    STREAM_FAULTS,
    Broken,
    Hang,
    HttpError,
    broken,
    call,
    cut_off,
    error,
    hang,
    nothing,
    overflow,
    overloaded,
    rate_limited,
    refusal,
    say,
    slow,
    spend_cap,
    stalled,
    together,
    usage_limit,
)
from tests.doubles.model_stream import Handler, frames, serving, stream_events

__all__ = [
    "STREAM_FAULTS",
    "ModelDouble",
    "broken",
    "call",
    "cut_off",
    "error",
    "hang",
    "nothing",
    "overflow",
    "overloaded",
    "rate_limited",
    "refusal",
    "say",
    "slow",
    "spend_cap",
    "stalled",
    "together",
    "usage_limit",
]


class Refused(Exception):
    def __init__(self, status, message, type=None):
        self.error = error(status, message, retry_after=None, type=type)


class ModelDouble:
    stream_type = "text/event-stream"

    def __init__(self, script=(), *, then=None, context_window=1_000_000):
        self.key = f"sk-ant-api03-{secrets.token_urlsafe(30)}"
        self.then = then  # the step for every request after the script's end
        self.context_window = context_window
        self.workspace = None  # an id: the key is not tied to one workspace, so each request must name it
        self.requests = []  # parsed bodies, faulted and refused ones too
        self.rejected = []  # why each refused request was refused
        self.usages = []  # what each reply was billed
        self.cache = Cache()
        self._script = deque(script)
        self._faults = {}
        self._hangs = []
        self._lock = threading.RLock()
        self._stack = ExitStack()

    def __enter__(self):
        double = self

        class Endpoint(Handler):
            def do_POST(self):
                double.serve(self)

            do_GET = do_POST

        self.url = self._stack.enter_context(serving(Endpoint))
        return self

    def __exit__(self, *_):
        for step in self._hangs:
            step.release()
        self._stack.close()

    @property
    def environ(self):
        return {"ANTHROPIC_API_KEY": self.key, "ANTHROPIC_BASE_URL": self.url}

    @property
    def unplayed(self):
        return list(self._script)

    def play(self, *steps):
        self._script.extend(steps)

    def fail_request(self, number, fault):
        """Answer the Nth request, counted from 1, with `fault`. The script keeps its place."""
        self._faults[number] = fault

    def results(self):
        """(text, is_error) of every tool result that was sent, once each, in order."""
        found = {
            block["tool_use_id"]: (_text(block.get("content", [])), block.get("is_error", False))
            for request in self.requests
            for message in request["messages"]
            for block in blocks_of(message["content"])
            if block["type"] == "tool_result"
        }
        return list(found.values())

    def told(self, request=-1):
        """The user's text in a request, tool results aside."""
        messages = self.requests[request]["messages"]
        return "\n".join(_text(message["content"]) for message in messages if message["role"] == "user")

    def admit(self, http, body):
        """Check the path and the credentials, and give the request. Each provider has its own way."""
        if http.headers.get("Authorization") != f"Bearer {self.key}":
            raise Refused(401, "invalid x-api-key")
        if http.path != "/v1/messages":
            raise Refused(404, "Not found")
        if not http.headers.get("anthropic-version"):
            raise Refused(400, "anthropic-version: header is required")
        if self.workspace:
            named = http.headers.get("anthropic-workspace-id")
            if not named:
                raise Refused(400, "anthropic-workspace-id is required for a key that has no workspace.")
            if named != self.workspace:
                raise Refused(404, f"Workspace `{named}` not found.")
        return json.loads(body)

    def judge(self, request):
        """Refuse what the API refuses, and give the request's signer and usage."""
        if not request["model"].startswith("claude-") or "no-such" in request["model"]:
            raise Refused(404, f"model: {request['model']}")
        check(request)
        signer, usage = Signer(request), self.cache.count(request)
        if (
            size := sum(count for name, count in usage.items() if name.endswith("_tokens"))
        ) > self.context_window:
            raise Refused(400, f"prompt is too long: {size} tokens > {self.context_window} maximum")
        return signer, usage

    def error_body(self, fault):
        return fault.body

    def encode(self, events):
        return frames(events)

    def serve(self, http):
        body = http.read_body()
        try:
            with self._lock:
                request = self._keep(self.admit(http, body))
                number = len(self.requests)
                signer, usage = self._judged(request, len(body))
                step = self._next_step(number)
        except Refused as refused:
            self.rejected.append(refused.error.message)
            step = refused.error
        while callable(step):
            step = step(request)
        if isinstance(step, HttpError):
            body = json.dumps(self.error_body(step)).encode()
            http.respond(step.status, "application/json", body, step.headers)
            return
        message = self._message(getattr(step, "reply", step), request, number, signer, usage)
        if isinstance(step, Hang):
            self._hang(http, step, list(stream_events(message)))
        elif isinstance(step, Broken):
            self._break(http, step.how, list(stream_events(message)))
        elif request.get("stream"):
            http.respond(200, self.stream_type, self.encode(stream_events(message)))
        else:
            http.respond(200, "application/json", json.dumps(message).encode())

    def _keep(self, request):
        # Share unchanged messages with the request before, or a long run would hold its history squared.
        messages = request.setdefault("messages", [])
        for at, earlier in enumerate(self.requests[-1]["messages"][: len(messages)] if self.requests else ()):
            if messages[at] == earlier:
                messages[at] = earlier
        self.requests.append(request)
        return request

    def _judged(self, request, size):
        if size > 32_000_000:
            raise Refused(413, "Request exceeds the maximum allowed number of bytes.")
        try:
            return self.judge(request)
        except BrokenRule as rule:
            raise Refused(400, str(rule)) from None
        except (KeyError, TypeError, AttributeError) as fault:
            raise Refused(400, f"A field is missing or has the wrong type: {fault!r}") from None

    def _next_step(self, number):
        step = self._faults.pop(number, None) or (self._script.popleft() if self._script else self.then)
        if step is None:
            raise Refused(400, f"The double's script has no reply for request {number}.")
        return step

    def _message(self, reply, request, number, signer, usage):
        content = []
        if request["max_tokens"] < reply.needs_tokens:
            reply = reply.but(blocks=(), stop_reason="max_tokens")
        thought = min(reply.needs_tokens, request["max_tokens"])
        for block in [*([{"type": "thinking", "thinking": ""}] if reply.thinks else []), *reply.blocks]:
            if block["type"] in THINKING:
                block = signer.sign(block)
            elif block["type"] == "tool_use":
                block = {"id": f"toolu_{number:04}_{len(content)}", "caller": {"type": "direct"}, **block}
            signer.add("assistant", block)
            content.append(block)
        message = {
            "id": f"msg_{number:04}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": content,
            "stop_reason": reply.stop_reason,
            "stop_sequence": None,
            "stop_details": reply.stop_details,
        }
        if reply.usage is not None:
            message["usage"] = (
                usage | {"output_tokens": max(1, thought, sum(map(tokens, content)))} | reply.usage
            )
            self.usages.append(message["usage"])
        return message

    def _hang(self, http, step, events):
        self._hangs.append(step)
        http.close_connection = True
        opened, end = step.trickle or step.begun, time.monotonic() + step.seconds
        if opened:
            http.send_response(200)
            http.send_header("Content-Type", self.stream_type)
            http.end_headers()  # with no length, the body ends when the connection does
        if step.begun:
            http.wfile.write(self.encode([events.pop(0)]))
        step.reached.set()
        try:
            while not step.released.wait(0.02) and time.monotonic() < end:
                if step.trickle:
                    http.wfile.write(self.encode([{"type": "ping"}]))
        except ConnectionError:
            step.hung_up.set()
            return
        if opened:
            http.wfile.write(self.encode(events))
        else:
            http.respond(200, self.stream_type, self.encode(events), {"Connection": "close"})

    def _break(self, http, how, events):
        # The last three events close the block and the message; the one before ends the block's text.
        whole_call, half_a_call, closing = events[:-2], events[:-4], events[-3:]
        if how == "dropped":
            http.close_connection = True
        elif how == "cut":
            http.begin(200, self.stream_type, len(self.encode(events)))
            http.wfile.write(self.encode(half_a_call))
            http.close_connection = True
        elif how == "not_a_stream":
            http.respond(200, "text/html", b"<html>Sign in to the proxy</html>")
        else:
            sent = {
                "error_event": [*whole_call, overloaded().body],
                "early_end": whole_call,
                "bad_json": [*half_a_call, _delta(closing[0], '{"command": nonsense'), *closing],
                "max_tokens": [*half_a_call, *closing],
                "no_events": [],
            }[how]
            http.respond(200, self.stream_type, self.encode(sent))


def _delta(stop, text):
    delta = {"type": "input_json_delta", "partial_json": text}
    return {"type": "content_block_delta", "index": stop.get("index", 0), "delta": delta}


def _text(content):
    return "\n".join(block["text"] for block in blocks_of(content) if block["type"] == "text")
