"""The runner's well-known folders, and those that are too general to mount."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

TOP = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store")
_SHARED = ("/tmp", "/var/tmp", "/home", "/root", "/Users", "/opt", "/var/lib", "/mnt", "/srv", "/etc")
_SYSTEM = ("/proc/", "/sys/", "/dev/", "/run/")


def home_of(environ: Mapping[str, str]) -> Path:
    return Path(os.path.abspath(environ.get("HOME") or os.path.expanduser("~")))


def rustup_home(environ: Mapping[str, str]) -> Path:
    return Path(environ.get("RUSTUP_HOME") or home_of(environ) / ".rustup")


def wide_folders(environ: Mapping[str, str]) -> frozenset[Path]:
    """Return the folders that are too general to mount, such as home and temp folders, and their parents."""
    temps = filter(None, (tempfile.gettempdir(), environ.get("TMPDIR"), environ.get("RUNNER_TEMP")))
    personal = (home_of(environ) / name for name in (".config", ".cache", ".local/share"))
    places = (Path(place).resolve() for place in (*_SHARED, *temps, *map(str, personal)))
    return frozenset(folder for place in places for folder in (place, *place.parents))


def is_too_wide(real: Path, wide: frozenset[Path]) -> bool:
    return real in wide or str(real.parent) == "/home" or f"{real}/".startswith(_SYSTEM)


def root_links() -> dict[str, str]:
    return {path: os.readlink(path) for path in TOP if os.path.islink(path)}
