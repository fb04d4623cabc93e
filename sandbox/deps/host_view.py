"""What a run's sandboxes see of the host, and what was held back from them."""

import mmap
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from sandbox.spec import Bind


@dataclass(frozen=True, order=True)
class HeldBack:
    path: str  # absolute; naming it in `mounts` lets it in
    reason: str  # what it is, such as "a private key"
    stand_in: bytes = field(default=b"", repr=False)  # what the sandbox reads there instead
    masked: tuple[bytes, ...] = field(default=(), repr=False)  # or it reads the file without these values

    def write_stand_in(self, target: Path) -> Path:
        """Write it with the file's mode and time, so that it runs, and a build finds it no newer."""
        if self.masked:
            shutil.copyfile(self.path, target)
            with target.open("r+b") as file, mmap.mmap(file.fileno(), 0) as content:
                for value in self.masked:
                    _mask(content, value)
        else:
            target.write_bytes(self.stand_in)
        with suppress(FileNotFoundError):
            shutil.copystat(self.path, target)
        return target


def _mask(content: mmap.mmap, value: bytes) -> None:
    """Overwrite a value with as many bytes, so that a compiled program and a source map stay valid."""
    start = 0
    while (start := content.find(value, start)) >= 0:
        content[start : start + len(value)] = b"x" * len(value)
        start += len(value)


@dataclass(frozen=True)
class HostView:
    mounted: tuple[str, ...] = ()  # absolute paths, those of the ignored files that come along included
    held_back: tuple[HeldBack, ...] = ()


def not_let_in(found: Iterable[HeldBack], extras: Sequence[Bind]) -> list[HeldBack]:
    return [held for held in found if not is_let_in(Path(held.path), extras)]


def is_let_in(path: Path, extras: Sequence[Bind]) -> bool:
    """Whether `mounts` shows the file at its own place, which lets in what would be held back."""
    named = (bind.source for bind in extras if bind.source == Path(bind.target).resolve())
    return any(path.resolve().is_relative_to(source) for source in named)
