"""What an install of a Python project has copied from the source, and no import path can replace."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress

from sandbox.deps.distributions import MANIFESTS
from sandbox.deps.site_packages import Package
from sandbox.workspace.notes import listed

Versions = Callable[[str], Sequence[bytes]]  # a file's content in the installed commit, and with the patch

_EDITABLE = "Install it with `pip install -e`."


def installed_copy(sources: Sequence[str], name: str, fix: str) -> str:
    return f"{listed(sources)} changed, but the tests import an installed copy of {name}. {fix}"


def old_built_files(package: Package, changed: Sequence[str], versions: Versions) -> Iterator[str]:
    """Report a file that the build took from another folder. If it is the new one, the base has that too."""
    if copied := [path for path in _named_like(package.built, changed) if _is_built(package, versions(path))]:
        yield installed_copy(copied, package.name, _EDITABLE)


def old_installed_files(package: Package, changed: Sequence[str], versions: Versions) -> Iterator[str]:
    """Report what a new install would replace."""
    if not package.sources and (copied := _named_like(package.installed.code, changed)):
        yield installed_copy(copied, package.name, _EDITABLE)
    for path in _named_like(MANIFESTS, changed):
        if names := _changed_entry_points(package, *map(os.fsdecode, versions(path))):
            yield (
                f"{path} changes the entry point {listed(names)}, but both sides share one install. "
                "Leave it to CI, or start the test command with `pip install --no-build-isolation -e .`."
            )


def _named_like(files: Iterable[str], changed: Sequence[str]) -> list[str]:
    names = set(map(posixpath.basename, files))
    return [path for path in changed if posixpath.basename(path) in names]


def _is_built(package: Package, contents: Sequence[bytes]) -> bool:
    """Whether the build copied a file with one of these contents into the package, from another folder."""
    with suppress(OSError):
        sizes = {len(content) for content in contents if content.strip()}
        files = (file for file in package.built.values() if file.stat().st_size in sizes)
        return any(file.read_bytes() in contents for file in files)
    return False


def _changed_entry_points(package: Package, old: str, new: str) -> list[str]:
    """Return the installed ones that the old manifest declares, and the new one declares otherwise."""

    def declared(name: str, manifest: str) -> set[str]:
        return set(
            re.findall(rf"""(?<![\w.-]){re.escape(name)}["']? *= *["']?([\w.]*[.:]\w[\w.:]*)""", manifest)
        )

    return [
        name
        for name, target in package.installed.entry_points.items()
        if (before := declared(name, old)) and (target in before) != (target in declared(name, new))
    ]
