"""The kill switch: a signal, a `stop` command or the deadline ends whatever the run is waiting for."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import TypeVar

from bot.guard.rules import Rule
from bot.outcome import LimitReached, Outcome, RunEnded

T = TypeVar("T")

# A signal that the kernel hands to another thread does not wake the main one.
_SIGNAL_POLL_SECONDS = 0.1


def background(work: Callable[[], T]) -> Future[T]:
    """Start `work` on a thread that does not keep the process alive."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


class KillSwitch:
    """Runs slow work on a thread while the caller waits, so that no signal interrupts a clean-up."""

    def __init__(self, minutes: float) -> None:
        self._minutes = minutes
        self._deadline = time.monotonic() + minutes * 60
        self._reason: str | None = None
        self._wakes: SimpleQueue[None] = SimpleQueue()  # unlike a lock, safe in a signal handler

    @property
    def seconds_left(self) -> float:
        return max(0.0, self._deadline - time.monotonic())

    @property
    def tripped(self) -> bool:
        return self._reason is not None

    def trip(self, reason: str) -> None:
        """Stop the run, from any thread."""
        self._reason = self._reason or reason
        self._wakes.put(None)

    def check(self) -> None:
        if self._reason:
            raise RunEnded(Outcome.STOPPED, self._reason)
        if not self.seconds_left:
            raise LimitReached(Rule.LIMIT_MINUTES, f"The time ran out: max-minutes is {self._minutes:g}")

    def wait(self, work: Callable[[], T]) -> T:
        """Return what `work` returns, or abandon it and raise `RunEnded`."""
        self.check()
        future = background(work)
        future.add_done_callback(lambda _: self._wakes.put(None))
        while not future.done():
            with suppress(Empty):
                self._wakes.get(timeout=_SIGNAL_POLL_SECONDS)
            if not future.done():
                self.check()
        if future.exception():
            self.check()  # Ctrl-C reaches child processes too: report the stop, not their failure
        return future.result()

    @contextmanager
    def on_signals(self) -> Iterator[None]:
        def handle(number: int, _frame: object) -> None:
            self.trip(f"The run was stopped by {signal.Signals(number).name}.")

        # Only the main thread may set handlers; a host program that runs us elsewhere calls `trip`.
        on_main = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if on_main else ()
        previous = {number: signal.signal(number, handle) for number in numbers}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)
