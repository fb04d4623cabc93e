"""Sends one request to the model, and retries until a complete reply arrives or the tries run out."""

import gc
import json
import random
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from tenacity import RetryCallState, Retrying, retry_if_exception_type

from bot.agent.faults import Silent, Transient, Unaffordable, Unreachable, explain
from bot.agent.prices import MOST_EXPENSIVE, Price, context_window, listed_price, max_output_tokens
from bot.agent.stream import Draft
from bot.audit.events import Event, ModelRetried, ModelWriting, Noted, Usage
from bot.context.credentials import check_credentials, is_keyless, variables
from bot.context.switch import background
from bot.settings import Settings
from sandbox.errors import Problem, Unavailable

if TYPE_CHECKING:
    from httpx2 import Response

_TRIES = 8  # about a minute of waits
_FEWEST_TRIES = 5
_FIRST_WAIT, _LONGEST_WAIT, _LONGEST_ASKED_WAIT = 0.5, 30, 300
_CONNECT_SECONDS = 10
_PROGRESS_SECONDS = 20
_FASTEST_OUTPUT = 200  # tokens a second, set high so that a budget holds
_SHORTEST_REPLY = 4096  # tokens. With fewer, thinking leaves no room for a call


@dataclass(frozen=True)
class Prompt:
    """The size of a request's input, in tokens."""

    estimate: int  # billed if the server gives no count
    most: int  # set aside from the budget
    hour_cache: bool


@dataclass(frozen=True)
class Answer:
    draft: Draft
    usage: Usage
    cost_usd: float


@dataclass(frozen=True)
class _Try:
    number: int
    prompt: Prompt
    max_tokens: int
    sent: float
    draft: Draft = field(default_factory=Draft)


class Model:
    def __init__(
        self,
        settings: Settings,
        environ: Mapping[str, str],
        record: Callable[[Event], None],
        max_tokens: int | None = None,
    ) -> None:
        check_credentials(settings, environ)
        with _without_collections():
            from bot.agent.providers import address_of, connect

        given = variables(environ)
        self.settings = settings
        self.record = record
        self.context_window = context_window(settings.model)
        self._max_tokens = max_tokens or max_output_tokens(settings.model, settings.effort)
        self._price = self._find_price()
        self._client = connect(settings.provider, given)
        self._unrecorded = [address_of(self._client, settings.provider, given)]
        self._keyless = is_keyless(settings.provider, given)
        self._changed = threading.Condition()  # a request has ended, or we were closed
        self._closed = False
        self._reached = False
        self._in_flight: _Try | None = None

    def close(self) -> None:
        """Abort the request in flight, record its cost, and refuse new ones. Safe on any thread."""
        with self._changed:
            self._closed = True
            aborted, self._in_flight = self._in_flight, None
            self._changed.notify_all()
        self._client.close()
        if aborted:
            cause, cost = "the run ended during the reply", self._cost_so_far(aborted)
            with suppress(Problem):  # the log may be what ended the run
                self.record(ModelRetried(attempt=aborted.number, cause=cause, wait_seconds=0, cost_usd=cost))

    def room(self, prompt: Prompt, dollars: float) -> int:
        """Return the `max_tokens` that keeps a request within `dollars`, or 0 if too few are left."""
        tokens = self._price.output_within(dollars, prompt.most, hour_cache=prompt.hour_cache)
        return int(min(tokens, self._max_tokens)) if tokens >= _SHORTEST_REPLY else 0

    def ask(
        self, body: Callable[[int], bytes], prompt: Prompt, deadline: float, dollars_left: Callable[[], float]
    ) -> Answer:
        """Return the reply by `deadline` (`time.monotonic`).

        `body` encodes the request for a `max_tokens`. That is fitted to `dollars_left` before each try,
        after the last one's cost has been recorded. Raise `Unaffordable`, `ContextOverflow` or a `Problem`.
        """

        def spent(state: RetryCallState) -> float:
            billed = current.draft.begun or isinstance(_fault(state), Silent)
            return self._cost_so_far(current) if billed else 0

        if self._unrecorded:
            self.record(self._unrecorded.pop())
        retrying = Retrying(
            retry=retry_if_exception_type(Transient),
            stop=lambda state: self._is_last(state, deadline),
            wait=lambda state: _wait(state, deadline),
            sleep=self._sleep,
            before_sleep=lambda state: self._record_failure(state, spent(state), state.upcoming_sleep),
            retry_error_callback=lambda state: self._give_up(state, spent(state)),
        )
        for attempt in retrying:
            if not (max_tokens := self.room(prompt, dollars_left())):
                raise Unaffordable(self.settings.max_cost_usd)
            current = _Try(attempt.retry_state.attempt_number, prompt, max_tokens, time.monotonic())
            with attempt:
                self._send(body(max_tokens), current, deadline)
        self._reached = True
        return self._bill(current)

    def _send(self, body: bytes, current: _Try, deadline: float) -> None:
        # The SDK's timeout is for each read, so it ends a silence. A reply that never ends is cut here.
        connection = _Connection()
        with self._changed:
            self._check_open()
            self._in_flight = current
            reading = background(lambda: self._read(body, current.draft, connection))
        reading.add_done_callback(lambda _: self._wake())
        try:
            while not self._has_ended(reading, deadline):
                seconds = round(time.monotonic() - current.sent, 1)
                self.record(ModelWriting(seconds=seconds, characters=current.draft.characters))
        except BaseException:
            connection.cut()
            raise
        if self._closed or not reading.done():
            connection.cut()
            self._check_open()
            raise Silent("the time ran out before the reply had ended")
        if isinstance(error := reading.exception(), Exception):
            raise explain(error, self.settings, renewable=self._keyless and current.number == 1) from None

    def _has_ended(self, reading: Future[None], deadline: float) -> bool:
        """Wait until the request ends or is to be cut, or else until it is time to show progress."""
        left = max(0.001, deadline - time.monotonic())
        with self._changed:
            over = self._changed.wait_for(
                lambda: reading.done() or self._closed, min(left, _PROGRESS_SECONDS)
            )
            if over or left <= _PROGRESS_SECONDS:
                self._in_flight = None
                return True
        return False

    def _read(self, body: bytes, draft: Draft, connection: "_Connection") -> None:
        import anthropic

        # `messages.create` walks and encodes the whole history at every step, and builds a model for each
        # event. Only Bedrock and Vertex need the body in parts, since they move its fields about.
        in_parts = self.settings.provider in ("bedrock", "vertex")
        stream = self._client.post(
            "/v1/messages",
            body=json.loads(body) if in_parts else None,
            content=None if in_parts else body,
            options={"timeout": anthropic.Timeout(self.settings.llm_timeout, connect=_CONNECT_SECONDS)},
            cast_to=object,
            stream=True,
            stream_cls=anthropic.Stream[object],
        )
        assert isinstance(stream, anthropic.Stream)
        with stream:
            connection.hold(stream.response)
            event: Any
            for event in stream:
                draft.add(event)
        draft.finish()

    def _is_last(self, state: RetryCallState, deadline: float) -> bool:
        # An address that has never answered is more likely mistyped than down.
        mistyped = isinstance(_fault(state), Unreachable) and not self._reached
        return state.attempt_number >= (_FEWEST_TRIES if mistyped else _TRIES) or time.monotonic() >= deadline

    def _record_failure(self, state: RetryCallState, cost: float, wait: float) -> None:
        cause = str(_fault(state))
        self.record(ModelRetried(attempt=state.attempt_number, cause=cause, wait_seconds=wait, cost_usd=cost))

    def _give_up(self, state: RetryCallState, cost: float) -> None:
        self._record_failure(state, cost, wait=0)
        raise Unavailable(
            f"The model did not answer in {state.attempt_number} tries. The last time, {_fault(state)}.",
            "Run again later. If it keeps happening, check the provider's status, your rate limits and the "
            "base URL; for a server that is silent for long, raise `llm-timeout`.",
        )

    def _cost_so_far(self, cut: _Try) -> float:
        # Thinking is billed and usually not streamed, so only the time tells how much there was.
        return self._bill(cut, int((time.monotonic() - cut.sent) * _FASTEST_OUTPUT)).cost_usd

    def _bill(self, current: _Try, least_output: int = 0) -> Answer:
        usage = current.draft.usage(current.prompt.estimate, current.max_tokens, least_output)
        return Answer(current.draft, usage, self._price.cost(usage) * current.draft.surcharge)

    def _find_price(self) -> Price:
        if self.settings.price:
            return Price.typed(self.settings.price)
        if listed := listed_price(self.settings.model):
            return listed
        self.record(
            Noted(
                text=f"No price is known for {self.settings.model}, so its cost is counted at the highest "
                f"known rates (${MOST_EXPENSIVE.input:g} in, ${MOST_EXPENSIVE.output:g} out, "
                "per million tokens). "
                "Set `price` for a true figure."
            )
        )
        return MOST_EXPENSIVE

    def _sleep(self, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._closed, seconds)

    def _wake(self) -> None:
        with self._changed:
            self._changed.notify_all()

    def _check_open(self) -> None:
        if self._closed:
            raise Unavailable("The run ended before the model had answered.", "Run it again.")


class _Connection:
    """Lets one thread close the response that another is reading, so that the server stops billing."""

    def __init__(self) -> None:
        self._socket: socket.socket | None = None
        self._cut = False

    def hold(self, response: "Response") -> None:
        self._socket = response.extensions["network_stream"].get_extra_info("socket")
        if self._cut:
            self.cut()

    def cut(self) -> None:
        self._cut = True
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)  # closing would not wake the reader


@contextmanager
def _without_collections() -> Iterator[None]:
    """Pause garbage collection while the SDK is imported, then freeze its thousands of classes.

    That saves time during the import, in later steps, and half a second at exit.
    """
    wanted = gc.isenabled() and "anthropic" not in sys.modules
    if wanted:
        gc.disable()
    try:
        yield
    finally:
        if wanted:
            gc.freeze()
            gc.enable()


def _fault(state: RetryCallState) -> Transient:
    fault = state.outcome and state.outcome.exception()
    assert isinstance(fault, Transient)
    return fault


def _wait(state: RetryCallState, deadline: float) -> float:
    """Return the server's `retry-after` if it leaves time for five tries, or else a doubling wait."""
    affordable = max(0, deadline - time.monotonic()) / max(2, _FEWEST_TRIES + 1 - state.attempt_number)
    asked = _fault(state).retry_after
    if asked is not None and 0 <= asked <= min(affordable, _LONGEST_ASKED_WAIT):
        return asked
    doubled = min(_FIRST_WAIT * 2.0 ** (state.attempt_number - 1), _LONGEST_WAIT)
    return min(doubled * random.uniform(0.75, 1), affordable)
