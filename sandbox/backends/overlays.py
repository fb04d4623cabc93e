"""Overlay mounts, and the copies that replace them where the kernel or the file system has none."""

import os
import re
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sandbox.errors import Unavailable
from sandbox.spec import Bind, Overlay, SandboxSpec


class OverlayRefused(Exception):
    """The sandbox did not start, because an overlay could not be mounted."""


def mount_options(overlay: Overlay) -> str:
    def escaped(path: Path) -> str:
        return re.sub(r"([\\:,])", r"\\\1", str(path))

    lower = ":".join(map(escaped, overlay.lower))
    return f"lowerdir={lower},upperdir={escaped(overlay.upper)},workdir={escaped(overlay.work)}"


def clear_work(work: Path) -> bool:
    """Remove the folder of mode 000 that a mount leaves behind, and return whether it is gone."""
    left = work / "work"
    if left.is_symlink():
        return True
    with suppress(OSError):
        left.rmdir()
    with suppress(OSError):
        left.chmod(0o700)
        shutil.rmtree(left)
    return not os.path.lexists(left)


def as_copies(spec: SandboxSpec) -> SandboxSpec:
    """Fill each upper folder from its lower ones, and bind it instead."""
    owner = (spec.uid, spec.gid) if os.geteuid() == 0 else (-1, -1)
    for overlay in spec.overlays:
        filled = overlay.work / "copied"  # filling it twice would bring deleted files back
        try:
            if not filled.exists():
                for lower in overlay.lower:
                    _fill(lower, overlay.upper, owner)
            filled.touch()
        except OSError as error:
            raise Unavailable(
                f"{overlay.target} can be neither overlaid nor copied: {error}",
                "Make it readable, and point TMPDIR at a local disk with room for a copy.",
            ) from None
    binds = (Bind(overlay.upper, overlay.target, writable=True) for overlay in spec.overlays)
    return replace(spec, binds=(*spec.binds, *binds), overlays=())


def _fill(source: Path, target: Path, owner: tuple[int, int]) -> None:
    for entry in list(os.scandir(source)):
        copy, is_folder = target / entry.name, entry.is_dir(follow_symlinks=False)
        if not os.path.lexists(copy):
            if is_folder:
                copy.mkdir()
            elif entry.is_symlink() or entry.is_file():
                shutil.copy2(entry, copy, follow_symlinks=False)
            else:
                continue
            os.lchown(copy, *owner)
        if is_folder and copy.is_dir() and not copy.is_symlink():
            _fill(Path(entry), copy, owner)
