"""The files of a sandbox's mounts that are searched for secrets."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from sandbox.spec import SandboxSpec

_SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32")


class _Depth(NamedTuple):
    entries: int
    file_bytes: int
    all_bytes: int


_NAMED = _Depth(20_000, 1_000_000, 50_000_000)
# A toolchain is gigabytes. Stored credentials are small, and lie near the top of their folder.
_FOUND = _Depth(100, 64_000, 500_000)


@dataclass(frozen=True)
class Mounted:
    source: Path
    target: str
    named: bool = False  # in the `mounts` setting
    above: tuple[Path, ...] = field(default=(), compare=False)  # the layers that lie over it


def mounted(spec: SandboxSpec) -> list[Mounted]:
    """Return the host's folders that the sandbox sees, other than system programs and the commit itself."""
    found = [
        Mounted(bind.source, bind.target, bind.named) for bind in spec.binds if bind.target != spec.workspace
    ]
    for overlay in spec.overlays:
        layers = (overlay.upper, *overlay.lower)
        found += [Mounted(layers[n], overlay.target, above=layers[:n]) for n in range(1, len(layers))]
    return [each for each in found if each.named or not any(map(each.source.is_relative_to, _SYSTEM_FOLDERS))]


def small_files(mount: Mounted, spec: SandboxSpec) -> Iterator[tuple[str, bytes]]:
    """Yield the path and content of a mount's small files, top first. Skip those that a mount covers."""
    covers = {bind.target for bind in spec.binds} - {mount.target}
    root = os.path.realpath(mount.source)
    entries, file_bytes, room = _NAMED if mount.named else _FOUND
    for path in islice(_breadth_first(root), entries):
        inner = path.removeprefix(root)
        if mount.target + inner in covers or any(os.path.lexists(f"{top}{inner}") for top in mount.above):
            continue
        with suppress(OSError):  # what the harness cannot read, the sandbox cannot either
            if os.path.isfile(path) and (size := os.path.getsize(path)) <= min(file_bytes, room):
                room -= size
                yield path, Path(path).read_bytes()


def _breadth_first(root: str) -> Iterator[str]:
    yield root
    folders = deque([root])
    while folders:
        with suppress(OSError), os.scandir(folders.popleft()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
                if not entry.is_symlink():
                    yield entry.path
