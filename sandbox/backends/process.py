"""The interface of a started sandbox, which every backend implements."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from sandbox.spec import Limits

HOSTNAME = "glovebox"
COMPLAINT_BYTES = 2000


@dataclass(frozen=True)
class Extras:
    """What the image or the backend adds to the spec, so that the probe expects it."""

    image: str | None = None
    variables: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    rootless: bool = False  # the user is called root inside, and is the spec's user outside
    cgroups: bool = True  # False if a Docker engine cannot enforce limits
    strict_filter: bool = True  # False if a Docker engine's seccomp filter allows new namespaces


class Process(Protocol):
    extras: Extras

    def send(self, data: bytes, timeout: float) -> None:
        """Write to the worker's standard input. Raises OSError."""

    def receive(self, timeout: float) -> bytes:
        """Return some of the worker's standard output, or nothing at its end. Raises OSError."""

    def complaints(self) -> str:
        """Return the last part of standard error."""

    def wait(self, timeout: float) -> int | None:
        """Return the exit status as seen from outside, or None if it is still running."""

    def ran_out_of_memory(self) -> bool: ...

    def close(self) -> None:
        """Kill and remove it. Another thread may be in `receive`."""


class Reader:
    """Reads an exact number of bytes from a stream by a deadline. Raises EOFError and TimeoutError."""

    def __init__(self, receive: Callable[[float], bytes]) -> None:
        self._receive = receive
        self._buffer = bytearray()

    def take(self, size: int, deadline: float) -> bytes:
        while len(self._buffer) < size:
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError
            if not (chunk := self._receive(left)):
                raise EOFError
            self._buffer += chunk
        taken = bytes(self._buffer[:size])
        del self._buffer[:size]
        return taken


def temporary_folders(limits: Limits) -> dict[str, int]:
    """Return the size of each tmpfs mount. They count as memory, so together they stay below its limit."""
    size = min(limits.memory // 2, limits.disk)
    return {"/tmp": size, "/var/tmp": size // 4, "/dev/shm": size // 2}
