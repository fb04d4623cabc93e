"""The files of a sandbox's mounts that are searched for secrets."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from sandbox.spec import SandboxSpec

# A toolchain is gigabytes. Stored credentials are small, and lie near the top of their folder.
MAX_ENTRIES = 300
MAX_FILE_BYTES = 64 * 1024
_SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32")


@dataclass(frozen=True)
class Mounted:
    source: Path
    target: str
    above: tuple[Path, ...] = field(default=(), compare=False)  # the layers that lie over it


def mounted(spec: SandboxSpec) -> list[Mounted]:
    """What the sandbox is shown of this machine, beside the system's programs and the commit itself."""
    found = [Mounted(bind.source, bind.target) for bind in spec.binds if bind.target != spec.workspace]
    for overlay in spec.overlays:
        layers = (overlay.upper, *overlay.lower)
        found += [Mounted(layers[n], overlay.target, layers[:n]) for n in range(1, len(layers))]
    return [mount for mount in found if not any(map(mount.source.is_relative_to, _SYSTEM_FOLDERS))]


def small_files(mount: Mounted, spec: SandboxSpec) -> Iterator[tuple[str, bytes]]:
    """The path and content of each small regular file near the top of a mount, unless it is covered."""
    covers = {bind.target for bind in spec.binds} - {mount.target}
    root = os.path.realpath(mount.source)
    for path in islice(_breadth_first(root), MAX_ENTRIES):
        inner = path.removeprefix(root)
        if mount.target + inner in covers or any(os.path.lexists(f"{top}{inner}") for top in mount.above):
            continue
        with suppress(OSError):  # what the harness cannot read, the sandbox cannot either
            if os.path.isfile(path) and os.path.getsize(path) <= MAX_FILE_BYTES:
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
