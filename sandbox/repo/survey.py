"""Compares the paths in a working tree with those that a commit tracks.

git is not shown the tree itself: it would open any nested `.git`, and wait for ever on a `.gitignore`
that is a FIFO. It sees only a skeleton of the folders, with a copy of each ignore file.
"""

import os
import stat
from collections.abc import Collection, Container
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from sandbox.repo.folder import Folder, folders_of
from sandbox.repo.git import joined, split
from sandbox.repo.store import Store


@dataclass
class Survey:
    tracked: dict[str, os.stat_result] = field(default_factory=dict)  # of any type now, except folders
    new: dict[str, os.stat_result] = field(default_factory=dict)  # unignored files and links
    ignored: dict[str, os.stat_result] = field(default_factory=dict)  # a folder's contents are not listed
    installs: list[str] = field(default_factory=list)  # folders of dependencies, ignored or not
    repositories: list[str] = field(default_factory=list)  # new folders that hold a `.git`
    unreadable: list[str] = field(default_factory=list)  # folders


def survey(
    store: Store, root: Path, tracked: Collection[str], skip: Container[str], *, spot_installs: bool = False
) -> Survey:
    """Classify the paths under `root`. With `spot_installs`, folders of dependencies are not entered."""
    with store.temporary() as skeleton:
        return _Surveyor(store, Folder(root), skeleton, tracked, skip, spot_installs).run()


def _holds_installs(path: str, listing: Container[str]) -> bool:
    """Return whether the folder's name or a marker file shows dependencies. It may not be ignored."""
    marks = ("pyvenv.cfg", "conda-meta", "CMakeCache.txt", "meson-info", ".rustc_info.json")
    named = (
        f"/{path}".endswith((".egg-info", "/vendor/bundle", "/.tox", "/.nox"))
        or path.rpartition("/")[2] == "node_modules"
    )
    return named or any(f"{path}/{mark}" in listing for mark in marks)


class _Surveyor:
    def __init__(
        self,
        store: Store,
        folder: Folder,
        skeleton: Path,
        tracked: Collection[str],
        skip: Container[str],
        spot_installs: bool,
    ) -> None:
        self._store, self._folder, self._skeleton = store, folder, skeleton
        self._tracked, self._known, self._skip = tracked, {"", *folders_of(tracked)}, skip
        self._spot_installs = spot_installs
        self._found = Survey()

    def run(self) -> Survey:
        untracked: dict[str, os.stat_result] = {}
        pending = [""]
        while pending:
            while pending:
                pending += self._enter(pending.pop(), untracked)
            pending, untracked = self._classify(untracked), {}
        return self._found

    def _enter(self, folder: str, untracked: dict[str, os.stat_result]) -> list[str]:
        """Record what is in a folder, and return the tracked folders there."""
        try:
            listing = self._folder.list(folder)
        except OSError:
            self._found.unreadable.append(folder)
            return []
        prefix = f"{folder}/" if folder else ""
        has_git = listing.pop(f"{prefix}.git", None)
        if self._spot_installs and folder not in self._known and _holds_installs(folder, listing):
            self._found.installs.append(folder)
            return []
        if folder not in self._known and has_git:
            self._found.repositories.append(folder)
            return []
        if f"{prefix}.gitignore" in listing and (rules := self._folder.text(f"{prefix}.gitignore")):
            with suppress(OSError):
                (self._skeleton / folder).mkdir(parents=True, exist_ok=True)
                (self._skeleton / folder / ".gitignore").write_bytes(os.fsencode(rules))
        inner = []
        for path, status in listing.items():
            is_folder = stat.S_ISDIR(status.st_mode)
            if is_folder and path in self._known:
                inner.append(path)
            elif not is_folder and path in self._tracked:
                self._found.tracked[path] = status
            elif path not in self._skip:
                untracked[path] = status
        return inner

    def _classify(self, untracked: dict[str, os.stat_result]) -> list[str]:
        """Classify each untracked path, and return the unignored folders among them."""
        if not untracked:
            return []
        folders = {path for path, status in untracked.items() if stat.S_ISDIR(status.st_mode)}
        for folder in folders:  # or a rule such as `build/` would not match
            with suppress(OSError):
                (self._skeleton / folder).mkdir(parents=True, exist_ok=True)
        answer = self._store.run(
            *("check-ignore", "--no-index", "-z", "--stdin"),
            stdin=joined(f"./{path}" for path in untracked),  # a leading `:` would be pathspec magic
            work_tree=self._skeleton,
            ok=(0, 1),
        )
        ignored = {path.removeprefix("./") for path in split(answer)}
        for path, status in untracked.items():
            if path in ignored:
                self._found.ignored[path] = status
            elif stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
                self._found.new[path] = status
        if self._spot_installs:
            self._found.installs += filter(self._is_install, sorted(folders & ignored))
        return sorted(folders - ignored)

    def _is_install(self, folder: str) -> bool:
        try:
            return _holds_installs(folder, self._folder.list(folder))
        except OSError:
            return False
