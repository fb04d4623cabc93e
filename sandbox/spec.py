"""Everything that a backend needs to start one sandbox."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from sandbox.config import BackendName


@dataclass(frozen=True)
class Bind:
    source: Path
    target: str
    writable: bool = False
    named: bool = False  # by the user, in `mounts`


@dataclass(frozen=True)
class Overlay:
    """Folders that look writable inside, while every write goes to `upper`. The first of `lower` wins."""

    lower: tuple[Path, ...]
    upper: Path
    work: Path
    target: str


@dataclass(frozen=True)
class Limits:
    """One sandbox's limits. Sizes are in bytes."""

    memory: int
    cpus: float
    pids: int
    disk: int


@dataclass(frozen=True)
class SandboxSpec:
    """One sandbox's mounts, user, limits and network.

    The root is empty and read-only unless `image` is set. Shorter targets are mounted first.
    """

    backend: BackendName
    workspace: str
    uid: int
    gid: int
    limits: Limits
    scratch: Path  # a folder of the harness's, for the backend's own files
    binds: tuple[Bind, ...] = ()
    overlays: tuple[Overlay, ...] = ()
    links: Mapping[str, str] = field(default_factory=dict)  # symbolic links of the empty root
    env: Mapping[str, str] = field(default_factory=dict)
    image: str | None = None
    services: tuple[str, ...] = ()
    network: str = "none"  # or the name of an internal Docker network
    online: bool = False  # the open network, for the maintainer's `setup` and `prepare` alone
    copied: tuple[
        Bind, ...
    ] = ()  # ignored files that are in the workspace already, for the search for secrets
