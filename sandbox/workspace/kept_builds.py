"""Lets new copies start from what the compiler made in an earlier one."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sandbox.deps.build_times import OBJECTS
from sandbox.deps.ignored_files import IgnoredFiles, carry
from sandbox.deps.installs import Installs
from sandbox.repo.folder import Folder, ancestors
from sandbox.workspace.checkout import Checkout

_OUTPUTS = (*OBJECTS, ".d", ".a", ".la", ".so", ".gcno")
_MADE_AGAIN = ("Cargo.lock", ".xml", ".log", ".pyc", ".gcda")
_GO_CACHE = ".cache/go-build"
_LARGEST_PROGRAM = 200_000_000


class KeptBuilds:
    """Safe to use from several threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._installs: dict[Checkout, Installs] = {}

    def of(self, checkout: Checkout) -> Installs:
        """Return the copy's installs with all of its compiler output that another copy can start from."""
        with self._lock:
            if checkout not in self._installs:
                installs = _with_objects(checkout)
                outside = {**installs.outside, **dict(_go_cache(checkout))}
                self._installs[checkout] = replace(installs, outside=outside)
            return self._installs[checkout]


def _go_cache(checkout: Checkout) -> Iterator[tuple[str, tuple[Path, ...]]]:
    """Yield the cache that Go made in a new home. Without it, each run compiles the standard library."""
    for spec in (sandbox.spec for sandbox in checkout.sandboxes):
        home, taken = spec.env.get("HOME"), {overlay.target for overlay in spec.overlays}
        for bind in spec.binds:
            if bind.writable and bind.target == home and f"{home}/{_GO_CACHE}" not in taken:
                with suppress(OSError):  # listing follows no link, which could lead to the host's files
                    Folder(bind.source).list(_GO_CACHE)
                    yield f"{home}/{_GO_CACHE}", (bind.source / _GO_CACHE,)


def _with_objects(checkout: Checkout) -> Installs:
    """Return the copy's installs with its object files and build folders, or unchanged if that is unsafe.

    It is unsafe if the commands wrote anything else that a build may need, since a finished build would not
    write it again.
    """
    found, written = checkout.survey(spot_installs=True), list(checkout.written())
    untracked = {*found.ignored, *found.new, *found.installs, *checkout.carried}
    compiled = [path for path in written if path.endswith(OBJECTS)]
    kept = untracked & {folder for path in compiled for folder in ancestors(path)}
    kept |= untracked & {path for path in written if path.endswith(_OUTPUTS)}
    rest = (path for path in written if kept.isdisjoint((path, *ancestors(path))))
    if not compiled or any(path in found.tracked or not _is_made_again(checkout, path) for path in rest):
        return checkout.installs
    before = checkout.installs.carried
    added = carry(checkout.root, sorted(kept - checkout.overlays.keys()), checkout.user, checkout.folder)
    stacked = {path: (each.upper, *each.lower) for path, each in checkout.overlays.items() if path in kept}
    copies = {path: source for path, source in before.copies.items() if path not in kept}
    carried = IgnoredFiles({**copies, **added.copies}, {**before.layers, **added.layers, **stacked})
    return replace(checkout.installs, carried=carried).made_in(checkout.root, found)


def _is_made_again(checkout: Checkout, path: str) -> bool:
    """Whether the file is a cache, a report or a linked program, which a command makes when it is missing."""
    is_hidden = any(name.startswith(".") for name in path.split("/"))
    return is_hidden or path.endswith(_MADE_AGAIN) or _is_program(checkout, path)


def _is_program(checkout: Checkout, path: str) -> bool:
    with suppress(OSError):
        return Folder(checkout.root).read(path, _LARGEST_PROGRAM).startswith(b"\x7fELF")
    return False
