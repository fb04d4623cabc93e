"""The rules of `Source.hide_later`: no build or install from a later commit reaches a sandbox."""

import os
import stat
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from sandbox.deps.environments import is_virtual
from sandbox.deps.host_view import HeldBack
from sandbox.deps.ignored_files import DEPENDENCIES
from sandbox.deps.installs import Installs
from sandbox.deps.names import Names
from sandbox.deps.own_copies import OwnCopies
from sandbox.deps.toolchain import Toolchain
from sandbox.repo.base import Base
from sandbox.repo.folder import Folder, folders_of
from sandbox.repo.git import split

_REASON = "the project's own code, which may be of a later commit"
VERSION_FILES = Names("_version.py __version__.py _scm_version.py version.py")
_ABOUT_DEPENDENCIES = Names("""
    Cargo.lock uv.lock poetry.lock package-lock.json Gemfile.lock composer.lock
    .pnp.cjs .pnp.loader.mjs .yarn/install-state.gz .python-version .bundle/config *.egg-info
""")
_FIELDS = ("Metadata-Version", "Name", "Version", "Requires-Dist", "Requires-Python", "Provides-Extra")


def without_builds(base: Base, paths: Iterable[str]) -> list[str]:
    """Return those of the clone's untracked paths that hold dependencies or describe them."""
    clone = base.store.clone
    # What a later commit tracks looks untracked from this one.
    later = split(clone.git.run(clone.root, "ls-tree", "-r", "-z", "--name-only", "HEAD"))
    tracked = {*later, *folders_of(later)}
    return [path for path in paths if path not in tracked and _is_no_build(clone.root, path)]


def hidden_in_ignored(base: Base, sources: Iterable[Path]) -> Iterator[HeldBack]:
    """Yield each file of the project's own in the ignored folders that come along."""
    copies = OwnCopies(base)
    for source in sources:
        if source.is_symlink():
            continue
        if source.name.endswith(".egg-info"):  # an editable install needs its name and entry points
            yield from _without_text([source / "PKG-INFO", source / "SOURCES.txt"])
        yield from _without_text(copies.descriptions(source))
        for found in set(copies.find(source)):
            inside = [found / path for path, status in Folder(found).walk() if stat.S_ISREG(status.st_mode)]
            for file in inside if found.is_dir() else [found]:
                if not VERSION_FILES.match(file.name):
                    yield HeldBack(str(file), _REASON)


def toolchain_without_project(base: Base, toolchain: Toolchain) -> Toolchain:
    copies = OwnCopies(base)
    caches = tuple(cache for cache in toolchain.caches if cache.name != "go-build")
    toolchain = replace(toolchain, caches=caches)
    held_back: list[HeldBack] = []
    for root in filter(os.path.isdir, toolchain.roots):
        held_back += (HeldBack(str(path), _REASON) for path in copies.find(root))
        held_back += _without_text(copies.descriptions(root))
    return toolchain.without(held_back)


def without_built_files(installs: Installs) -> Installs:
    """Return the installs without what was taken from an installed copy, other than its version."""
    built = {place for package in installs.packages for place in package.built}
    copies = {
        path: source
        for path, source in installs.carried.copies.items()
        if path not in built or VERSION_FILES.match(path)
    }
    return replace(installs, carried=replace(installs.carried, copies=copies))


def _is_no_build(root: Path, path: str) -> bool:
    is_environment = is_virtual(root / path) or os.path.exists(root / path / "conda-meta")
    return is_environment or any(
        kind.match(path) for kind in (DEPENDENCIES, VERSION_FILES, _ABOUT_DEPENDENCIES)
    )


def _without_text(files: Iterable[Path]) -> Iterator[HeldBack]:
    """Yield stand-ins for Python's metadata files, with the fields that programs read and no description."""
    for file in files:
        if text := Folder(file.parent).text(file.name):
            header = text.replace("\r\n", "\n").partition("\n\n")[0]
            fields = (f"{line}\n" for line in header.splitlines() if line.partition(":")[0] in _FIELDS)
            yield HeldBack(str(file), _REASON, os.fsencode("".join(fields)))
