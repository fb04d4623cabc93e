"""The backends. Each one starts the worker as a `SandboxSpec` describes."""

from collections.abc import Mapping
from importlib import import_module
from typing import Protocol, cast

from sandbox.backends.process import Process
from sandbox.config import BackendName, SandboxConfig
from sandbox.spec import SandboxSpec


class Backend(Protocol):
    def check(self, config: SandboxConfig, environ: Mapping[str, str]) -> str | None:
        """Raise a Problem if these settings cannot work on this machine. Returns the id of `image`."""

    def launch(self, spec: SandboxSpec, environ: Mapping[str, str]) -> Process: ...


def load(name: BackendName) -> Backend:
    """Import the backend's module. This is done on demand because the Docker SDK is slow to import."""
    return cast(Backend, import_module(f"sandbox.backends.{name}"))
