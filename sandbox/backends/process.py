"""A started sandbox, as every backend hands it over."""

from dataclasses import dataclass
from typing import Protocol

from sandbox.spec import Limits


@dataclass(frozen=True)
class Ending:
    status: int | None
    out_of_memory: bool = False


class Process(Protocol):
    image_env: tuple[str, ...]  # names of the variables that the image or the backend sets

    def send(self, data: bytes, timeout: float) -> None:
        """Write to the worker's standard input. Raises OSError."""

    def receive(self, timeout: float) -> bytes:
        """Some of the worker's standard output, or nothing at its end. Raises OSError."""

    def complaints(self) -> str:
        """The end of what went to standard error."""

    def wait(self, timeout: float) -> Ending:
        """How the sandbox ended, as seen from outside."""

    def close(self) -> None:
        """Kill and remove it. Safe to call twice, and while another thread is in `receive`."""


def temporary_folders(limits: Limits) -> dict[str, int]:
    """The tmpfs mounts and their sizes. They count as memory, so even when all are full some is left."""
    size = min(limits.memory // 2, limits.disk)
    return {"/tmp": size, "/var/tmp": size // 4, "/dev/shm": size // 2}
