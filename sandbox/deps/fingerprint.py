"""A hash that changes when the toolchain or the dependencies that a sandbox sees do. It reads no content."""

import glob
import hashlib
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from sandbox.deps.installs import Installs
from sandbox.deps.toolchain import Toolchain

# Where an install or an upgrade shows, in a toolchain that is too large to list whole.
_SIGNS = (
    *("bin/*", "lib/*", "lib/*-linux-*/*", "lib/python*/*-packages/*", "lib/node_modules/*/package.json"),
    *(
        "specifications/*",
        "toolchains/*/bin/*",
        "versions/*/lib/python*/*-packages/*",
        "version",
        "settings.toml",
    ),
)
_CARGOS_MARK = ".rustc_info.json"  # every `cargo test` rewrites its folder, which Cargo keeps true by itself


def fingerprint(toolchain: Toolchain, installs: Installs, mounts: Iterable[Path], *, times: bool) -> str:
    """The project's own installs are listed whole. Without `times`, they count by name and size alone."""
    tools = {*toolchain.paths, *toolchain.prefixes, *toolchain.interpreter}
    signs = (
        path for top in tools for each in _SIGNS for path in glob.glob(f"{glob.escape(str(top))}/{each}")
    )
    rows = [_row(path, path, times=True) for path in signs if not path.endswith("__pycache__")]
    for path in (*toolchain.environments, *mounts):
        rows += _tree(str(path), path, times=True)
    for name in installs.carried.paths:
        rows += (row for source in installs.carried.sources(name) for row in _tree(name, source, times))
    for name, layers in installs.outside.items():  # the top layer has what `setup` wrote
        rows += _tree(name, layers[0], times)
    return hashlib.sha256(os.fsencode("\0".join(sorted(rows)))).hexdigest()


def _tree(name: str, top: Path, times: bool) -> Iterator[str]:
    yield _row(name, str(top), times)
    for folder, folders, files in os.walk(top):
        if _CARGOS_MARK in files:
            folders.clear()
            continue
        folders[:] = (each for each in folders if each not in ("__pycache__", ".cache"))
        inner = folder.removeprefix(str(top))
        yield from (_row(f"{name}{inner}/{each}", f"{folder}/{each}", times) for each in (*folders, *files))


def _row(name: str, path: str, times: bool) -> str:
    with suppress(OSError):
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            return f"{name} {os.readlink(path)}"
        if stat.S_ISREG(status.st_mode):
            return f"{name} {status.st_size} {status.st_mtime_ns if times else ''}"
    return name
