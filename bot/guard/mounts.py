"""Searches the files of a sandbox's mounts for secrets."""

import os
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from sandbox.deps.byte_search import holds, pieces
from sandbox.deps.credentials import is_candidate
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
    ignored: bool = False  # by git, in the user's clone: all of it is searched


def mounted(spec: SandboxSpec) -> list[Mounted]:
    """Return the host's folders that the sandbox sees, other than system programs and the commit itself."""
    found = [
        Mounted(bind.source, bind.target, bind.named, ignored=bind.named and _in_clone(bind.source, spec))
        for bind in spec.binds
        if bind.target != spec.workspace
    ]
    for overlay in spec.overlays:
        layers = (overlay.upper, *overlay.lower)
        ignored = _in_clone(Path(overlay.target), spec)
        found += [
            Mounted(layers[n], overlay.target, False, layers[:n], ignored) for n in range(1, len(layers))
        ]
    found += [
        Mounted(copy.source, copy.target, ignored=True)
        for copy in spec.copied
        if not copy.source.is_symlink()
    ]
    return [
        each
        for each in found
        if each.named or each.ignored or not any(map(each.source.is_relative_to, _SYSTEM_FOLDERS))
    ]


def small_files(mount: Mounted, spec: SandboxSpec) -> Iterator[tuple[str, bytes]]:
    """Yield the path and content of a mount's small files, top first. Skip those that a mount covers."""
    entries, file_bytes, room = _NAMED if mount.named else _FOUND
    is_covered = covered(mount, spec)
    for path in islice(_breadth_first(os.path.realpath(mount.source)), entries):
        if is_covered(path):
            continue
        with suppress(OSError):  # what the harness cannot read, the sandbox cannot either
            if os.path.isfile(path) and (size := os.path.getsize(path)) <= min(file_bytes, room):
                room -= size
                yield path, Path(path).read_bytes()


def first_holder(
    root: str, values: Collection[bytes], encoded: Collection[bytes], skip: Callable[[str], bool]
) -> tuple[str, bytes] | None:
    """Return a file under `root` that holds one of the values, and that value. `skip` excuses a file.

    Each value costs a pass. So the `encoded` ones, which tools write into their settings, are not looked for
    in code and binary formats, which are nearly all of the bytes.
    """
    everything = (*values, *encoded)
    overlap = max(map(len, everything), default=0)
    for path in _breadth_first(root, only_files=True):
        wanted = everything if is_candidate(path.rpartition("/")[2]) else values
        for piece in pieces(path, overlap):
            for value in wanted:
                if holds(piece, value) and not skip(path):
                    return path, value
    return None


def covered(mount: Mounted, spec: SandboxSpec) -> Callable[[str], bool]:
    """Return a test of whether another mount or layer hides a file of this mount from the sandbox."""
    root = os.path.realpath(mount.source)
    covers = tuple(f"{bind.target}/" for bind in spec.binds if bind.target.startswith(f"{mount.target}/"))

    def is_covered(path: str) -> bool:
        inner = path.removeprefix(root)
        above = (os.path.lexists(f"{top}{inner}") for top in mount.above)
        return f"{mount.target}{inner}/".startswith(covers) or any(above)

    return is_covered


def users_file(mount: Mounted, path: str) -> str:
    """Return where the user has a file of the mount. Its source may be the run's own copy."""
    place = mount.target + path.removeprefix(os.path.realpath(mount.source))
    if os.path.lexists(place) and not mount.named:
        return place
    return path


def _in_clone(path: Path, spec: SandboxSpec) -> bool:
    return path.is_relative_to(spec.workspace)


def _breadth_first(root: str, *, only_files: bool = False) -> Iterator[str]:
    """Links are not followed: in the sandbox they lead to nothing of the host's."""
    yield root
    folders = deque([root])
    while folders:
        with suppress(OSError), os.scandir(folders.popleft()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
                if not entry.is_symlink() and (entry.is_file() or not only_files):
                    yield entry.path
