"""Ends a workspace safely while other threads are still working in it."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from sandbox.box import Sandbox
from sandbox.errors import Unavailable

_CLOSE_WAIT_SECONDS = 4  # how long `close` waits for work in flight; a cancelled job has 7.5 s in total


class Lifetime:
    """`cleanup` is run once the workspace is closed, and again by any work that outlasts the wait."""

    def __init__(self) -> None:
        self.cleanup = ExitStack()
        self._state = threading.Condition()
        self._sandboxes: list[Sandbox] = []
        self._in_flight = 0
        self._halted = self._closed = False

    @contextmanager
    def working(self) -> Iterator[None]:
        with self._state:
            _refuse_if(self._closed)
            self._in_flight += 1
        try:
            yield
        finally:
            with self._state:
                self._in_flight -= 1
                if self._closed and not self._in_flight:
                    self.cleanup.close()
                self._state.notify_all()

    def refuse_if_halted(self) -> None:
        _refuse_if(self._halted)

    def adopt(self, sandbox: Sandbox) -> None:
        """Have `halt` close this sandbox. Raises Unavailable if it is too late for that."""
        with self._state:
            self.refuse_if_halted()
            self._sandboxes.append(sandbox)

    def halt(self) -> None:
        """Close every sandbox and refuse new ones."""
        with self._state:
            self._halted = True
            closers = [threading.Thread(target=sandbox.close) for sandbox in self._sandboxes]
        for closer in closers:
            closer.start()
        for closer in closers:
            closer.join()

    def refuse_work(self) -> None:
        with self._state:
            self._closed = True

    def close(self) -> None:
        self.refuse_work()
        self.halt()
        with self._state:
            self._state.wait_for(lambda: not self._in_flight, _CLOSE_WAIT_SECONDS)
            self.cleanup.close()


def _refuse_if(ended: bool) -> None:
    if ended:
        raise Unavailable("The run has ended, so nothing more is started.", "Start a new run.")
