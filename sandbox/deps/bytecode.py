"""Finds the runner's Python libraries that have no bytecode yet, as uv leaves those that it installs.

Outside a sandbox, the first process writes it. On a read-only mount, every process would compile its imports.
"""

from collections.abc import Iterator
from pathlib import Path

from sandbox.deps.toolchain import Toolchain


def uncompiled_libraries(toolchain: Toolchain, uid: int) -> Iterator[Path]:
    """Yield the `lib/python3.N` folders that lack bytecode, and to which this user could write it."""
    for prefix in dict.fromkeys((*toolchain.prefixes, *toolchain.interpreter)):
        for library in prefix.glob("lib/python3*"):
            if library.is_dir() and library.stat().st_uid == uid and _lacks_bytecode(library):
                yield library


def _lacks_bytecode(library: Path) -> bool:
    packages = (*library.glob("*/__init__.py"), *library.glob("site-packages/*/__init__.py"))
    return not all(package.with_name("__pycache__").is_dir() for package in packages)
