"""What a run's sandboxes see of the host, and what was held back from them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from sandbox.spec import Bind


@dataclass(frozen=True, order=True)
class HeldBack:
    path: str  # absolute; naming it in `mounts` lets it in
    reason: str  # what it is, such as "a private key"
    stand_in: bytes = field(default=b"", repr=False)  # what the sandbox reads there instead


@dataclass(frozen=True)
class HostView:
    mounted: tuple[str, ...] = ()  # absolute paths, those of the ignored files that come along included
    held_back: tuple[HeldBack, ...] = ()


def not_let_in(found: Iterable[HeldBack], extras: Iterable[Bind]) -> list[HeldBack]:
    """Return what stays held back: `mounts` lets in whatever it names at the file's own place."""
    named = [bind.source for bind in extras if bind.source == Path(bind.target).resolve()]
    return [held for held in found if not any(map(Path(held.path).resolve().is_relative_to, named))]
