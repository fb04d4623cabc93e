"""The sandbox that the user asked for, before it is fitted to this machine."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

BackendName = Literal["docker", "gvisor", "bubblewrap", "firejail", "nsjail"]


@dataclass(frozen=True)
class SandboxConfig:
    """The sandbox's settings. Sizes are in bytes. A limit of None is sized to the machine."""

    backend: BackendName = "docker"
    image: str | None = None
    services: tuple[str, ...] = ()
    mounts: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    network: str = "none"
    memory: int | None = None
    cpus: float | None = None
    pids: int | None = None
    disk: int | None = None
