"""A copy in which the tests have run: what had changed, what came along, and what they wrote."""

import os
import posixpath
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import PurePosixPath

from sandbox.deps.site_packages import Package
from sandbox.patch import Patch
from sandbox.repo.folder import Folder
from sandbox.repo.git import split
from sandbox.repo.globs import matching
from sandbox.workspace.checkout import Checkout
from sandbox.workspace.notes import listed

MAKEFILES = (":(glob)**/[Mm]akefile", "*.mk")
PROGRAMS = (".py", ".js", ".ts", ".go", ".rs", ".c", ".h", ".cc", ".cpp", ".java", ".rb", ".php")


class TestedCopy:
    def __init__(self, patch: Patch, checkout: Checkout, how_it_ran: str) -> None:
        self.how_it_ran = how_it_ran  # the command, and the values of its variables
        self.base, self.carried = checkout.base, checkout.carried
        self._checkout, self._patch = checkout, patch
        self.deleted = {each.path for each in patch.changes if each.status == "deleted"}
        self._listings: dict[str, dict[str, list[str]]] = {}
        # On a pull request, the installs are the default branch's: its own changes count too.
        since_install = ("diff-tree", "-r", "-z", "--name-only", checkout.installs.tree, patch.tree)
        self._changed = sorted({*patch.paths, *split(self.base.store.run(*since_install))})

    def changed(self, project: str, endings: tuple[str, ...] = ()) -> list[str]:
        """Return the changed files in a folder: those with these endings, or all."""
        inside = (path for path in self._changed if PurePosixPath(path).is_relative_to(project))
        return [path for path in inside if not endings or path.endswith(endings)]

    def versions(self, path: str) -> tuple[bytes, bytes]:
        """Return a changed file's old content and its new one."""
        tree = self.base.tree if path in self._patch.paths else self._checkout.installs.tree
        return self.base.store.file(tree, path) or b"", self.base.store.file(self._patch.tree, path) or b""

    def grep(self, *arguments: str, paths: Sequence[str]) -> list[str]:
        """Return the patched files that match."""
        return self.base.store.grep(self._patch.tree, *arguments, paths=paths)

    @cached_property
    def written(self) -> set[str]:
        return set(self._checkout.written())

    def wrote(self, *endings: str) -> bool:
        return any(path.endswith(endings) for path in self.written)

    def find(self, carried: str, *globs: str) -> list[str]:
        """Return the matching files that a folder had when it came along."""
        layers = self._checkout.installs.carried.sources(carried)
        return [
            f"{carried}/{path}" for layer in layers for path, _, _ in matching(globs, {"": Folder(layer)})
        ]

    def text(self, carried: str, path: str) -> str:
        """Return a file of a folder as it came along, or ""."""
        layers = self._checkout.installs.carried.sources(carried)
        return next(filter(None, (Folder(layer).text(path) for layer in layers)), "")

    def linked(self, carried: str, path: str) -> str:
        """Return the workspace path to which a link in a carried folder leads, or ""."""
        root = self.base.store.clone.root
        for layer in self._checkout.installs.carried.sources(carried):
            with suppress(OSError, ValueError):
                target = (root / carried / path).parent / os.fsdecode(Folder(layer).link(path))
                return os.path.relpath(target, root)
        return ""

    def named(self, carried: str, stem: str) -> list[str]:
        """Return the files of this stem that came along as `carried`, or inside it."""
        if carried not in self._listings:
            listing = self._listings[carried] = {}
            for path in self.find(carried, "**/*") or [carried]:
                listing.setdefault(stem_of(path), []).append(path)
        return self._listings[carried].get(stem, [])

    def old_output(self, source: str, candidates: Sequence[str]) -> str:
        """Return the source's own among these outputs, unless the run wrote or deleted it; else ""."""
        folders = set(source.split("/")[:-1])
        output = min(candidates, key=lambda each: len(folders ^ set(each.split("/")[:-1])), default="")
        # A deletion in an overlay is not seen from here.
        in_overlay = any(output.startswith(f"{top}/") for top in self._checkout.overlays)
        return output if output not in self.written and (in_overlay or self._checkout.holds(output)) else ""

    def packages(self) -> Iterator[Package]:
        """Yield the installed copies, less those of tox environments that did not run. tox logs every run."""
        for package in self._checkout.installs.packages:
            is_tox = PurePosixPath(package.session).parent.name == ".tox"
            if not is_tox or any(path.startswith(f"{package.session}/log/") for path in self.written):
                yield package


def stem_of(path: str) -> str:
    """Return `fast` for `calc/fast.abi3.so`."""
    return posixpath.basename(path).partition(".")[0]


def not_rebuilt(sources: Sequence[str], built: str) -> str:
    return (
        f"{listed(sources)} changed, but the test command did not rebuild {built}. "
        "Put the build step before the tests, joined by `&&`. If it is there, it does not compile that code."
    )


def left_behind(source: str, built: str) -> str:
    return f"{source} is deleted, but the tests still had {built}. Delete that in your clone too."


def installed_copy(sources: Sequence[str], name: str, fix: str) -> str:
    return f"{listed(sources)} changed, but the tests import an installed copy of {name}. {fix}"
