"""What an install of a Python project has copied from the source, and no import path can replace."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from sandbox.deps.distributions import MANIFESTS
from sandbox.deps.site_packages import Package
from sandbox.deps.source_roots import source_roots
from sandbox.workspace.notes import listed
from sandbox.workspace.stale.tested_copy import TestedCopy, installed_copy

_EDITABLE = "Install it with `pip install -e`."
_SHARED = (
    "but both sides share one install. "
    "Leave it to CI, or start the test command with `pip install --no-build-isolation -e .`."
)


def reasons(copy: TestedCopy) -> Iterator[str]:
    for package in copy.packages():
        changed = copy.changed(package.project)
        namesakes = _named_like(package.built, changed)
        if copied := [path for path in namesakes if _is_built(package, copy.versions(path))]:
            yield installed_copy(copied, package.name, _EDITABLE)
        if (old := [*_in_the_install(copy, package, changed)]) and not copy.wrote(".dist-info/RECORD"):
            yield from old


def _in_the_install(copy: TestedCopy, package: Package, changed: Sequence[str]) -> Iterator[str]:
    """Report what a new install would replace."""
    if not package.sources and (copied := _named_like(package.installed.code, changed)):
        yield installed_copy(copied, package.name, _EDITABLE)
    if moved := _moved_with_src(copy, package.project, changed):
        yield f"{moved} moves into `src` or out of it, {_SHARED}"
    for path in _named_like(MANIFESTS, changed):
        old, new = map(os.fsdecode, copy.versions(path))
        if names := _changed_entry_points(package, old, new):
            yield f"{path} changes the entry point {listed(names)}, {_SHARED}"
        elif posixpath.dirname(path) != package.project:
            continue
        elif old and new and source_roots(path, old) != source_roots(path, new):
            yield f"{path} changes the folder of the sources, {_SHARED}"
        elif _is_moved(copy, path):
            yield f"{package.name} moves to another folder, {_SHARED}"


def _moved_with_src(copy: TestedCopy, project: str, changed: Sequence[str]) -> str:
    """Return such a package. A build finds it in either place, with no change to the manifest."""
    for outer in _named_like(["__init__.py"], changed):
        name = posixpath.basename(posixpath.dirname(outer))
        inner = posixpath.join(project, "src", name, "__init__.py")
        is_at_the_top = outer == posixpath.join(project, name, "__init__.py")
        if is_at_the_top and inner in changed and len(copy.deleted & {outer, inner}) == 1:
            return name
    return ""


def _is_moved(copy: TestedCopy, manifest: str) -> bool:
    """Whether the patch deletes the manifest, and adds one of its name."""
    others = _named_like([manifest], copy.changed("")) if manifest in copy.deleted else ()
    return any(not copy.versions(path)[0] for path in others)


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
