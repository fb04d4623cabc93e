"""The files of a sandbox's mounts that are searched for secrets."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from sandbox.spec import SandboxSpec

# A toolchain is gigabytes. Stored credentials are small, and lie near the top of their folder.
MAX_ENTRIES = 300
MAX_FILE_BYTES = 64 * 1024
_SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32")


def sources(spec: SandboxSpec) -> list[Path]:
    """What the sandbox is shown of this machine, beside the system's programs and the commit itself."""
    mounted = [bind.source for bind in spec.binds if bind.target != spec.workspace]
    mounted += [
        lower for overlay in spec.overlays if overlay.target != spec.workspace for lower in overlay.lower
    ]
    return [source for source in mounted if str(source) not in _SYSTEM_FOLDERS]


def small_files(source: Path) -> Iterator[tuple[str, bytes]]:
    """The path and content of each small regular file near the top of `source`."""
    for path in islice(_breadth_first(os.path.realpath(source)), MAX_ENTRIES):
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
