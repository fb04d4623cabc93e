"""The programs in a folder on PATH."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from sandbox.deps.credentials import examine
from sandbox.deps.host_view import HeldBack
from sandbox.deps.secret_text import holds_credential

_ELF = b"\x7fELF"
_ALTERNATIVES = "/etc/alternatives/"
_SCRIPT_BYTES = 1_000_000


def children(folder: Path) -> list[Path]:
    with suppress(OSError):
        return [folder / name for name in sorted(os.listdir(folder))]
    return []


def link_targets(folder: Path) -> list[str]:
    """Return where the links that leave the folder lead, past Debian's alternatives."""
    targets = []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_symlink() and "/" in (target := os.readlink(entry)):
                if target.startswith(_ALTERNATIVES) and os.path.islink(target):
                    target = os.path.join(_ALTERNATIVES, os.readlink(target))
                targets.append(os.path.normpath(os.path.join(folder, target)))
    return sorted(targets)


def is_program(path: Path) -> bool:
    """Whether the file can be run. Some file systems mark every file as executable, notes included."""
    if not (os.path.isfile(path) and os.access(path, os.X_OK)):
        return False
    return path.suffix in ("", ".sh") or _start(path, len(_ELF)).startswith((b"#!", _ELF))


def is_compiled(path: Path) -> bool:
    return is_program(path) and _start(path, len(_ELF)) == _ELF


def with_credential(program: Path) -> HeldBack | None:
    """Return why a script is held back, or None. Compiled programs are not searched."""
    return _with_credential(program, program.stat().st_ctime_ns)


@lru_cache(maxsize=10_000)
def _with_credential(program: Path, changed: int) -> HeldBack | None:
    if is_compiled(program):
        return None
    if held := examine(str(program), program.name):
        return held
    if holds_credential(_start(program, _SCRIPT_BYTES).decode(errors="replace")):
        return HeldBack(str(program), "a script that holds a credential")
    return None


def scripts_with_credentials(folder: Path) -> Iterator[HeldBack]:
    for child in children(folder):
        if not child.is_symlink() and is_program(child) and (held := with_credential(child)):
            yield held


def _start(path: Path, size: int) -> bytes:
    with suppress(OSError), path.open("rb") as file:
        return file.read(size)
    return b""
