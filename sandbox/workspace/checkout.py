"""A disposable copy of a commit, and the patch that is taken from it."""

import os
import stat
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path

from sandbox.box import Sandbox
from sandbox.box.disk import LEAST_ROOM, NO_ROOM, DiskFull
from sandbox.deps.ignored_files import IgnoredFiles, credential_files
from sandbox.deps.installs import Installs
from sandbox.patch import Patch, PatchTooLarge, Unpublishable
from sandbox.repo.base import Base, edits_of
from sandbox.repo.folder import Folder, User, ancestors, copy_tree, folders_of, remove_tree
from sandbox.repo.reserve import has_room
from sandbox.repo.store import FILE, LINK, PROGRAM, Entry
from sandbox.repo.survey import Survey, survey
from sandbox.spec import Overlay
from sandbox.workspace.git_dir import HISTORY, make_git_dir

__all__ = ["HISTORY", "Checkout", "new_overlay"]

_TICK_NS = 100_000_000
_GROWTH = 1 << 20  # of a file that a running command writes to, between its survey and its reading


def _stamp(status: os.stat_result) -> tuple[int, int]:
    """Return a value that changes with every write. No process can set a ctime to hide an edit."""
    return status.st_ino, status.st_ctime_ns


class Checkout:
    def __init__(
        self,
        base: Base,
        folder: Path,
        user: User,
        patch: Patch | None,
        installs: Installs,
        mounted: list[str],
        committed: bool,
    ) -> None:
        self.base = base
        self.folder = folder
        self.root = folder / "tree"
        self.installs = installs
        self.sandboxes: list[Sandbox] = []
        self.overlays: dict[str, Overlay] = {}  # by path in the workspace
        self.carried: list[str] = []
        self.user = user
        self._files = Folder(self.root)
        (self.root / ".git").mkdir(parents=True)
        self._first_edits = edits_of(patch) if patch else {}
        self._written = base.write(self.root, self.root / ".git/index", self._first_edits, staged=committed)
        self._mounted = mounted
        self._peeked: tuple[object, Patch] | None = None
        self._add_ignored(installs.carried)
        if installs.times and installs.times.restore(self.root, self._written, self.edited_paths):
            refresh = ("update-index", "-q", "--ignore-submodules", "--refresh")
            base.store.run(*refresh, index=self.root / ".git/index", work_tree=self.root, ok=(0, 1))
        make_git_dir(self.root, base, (*self.carried, *mounted), patch.tree if patch and committed else None)
        user.own_all(self.root)
        self.root.chmod(0o700)
        self._before = {path: os.lstat(f"{self.root}/{path}") for path in self._written}
        self._made = self._next_tick()

    @property
    def edited_paths(self) -> Collection[str]:
        """Those of the patch that the copy was made with."""
        return self._first_edits.keys()

    def take_patch(
        self,
        *,
        leave_out: Callable[[str], bool] = lambda _: False,
        max_files: int | None = None,
        max_bytes: int | None = None,
    ) -> Patch:
        """Stop the sandboxes, and return the change from the commit without the new paths in `leave_out`."""
        self._stop()
        return self.peek_patch(leave_out=leave_out, max_files=max_files, max_bytes=max_bytes, reuse=False)

    def peek_patch(
        self,
        *,
        leave_out: Callable[[str], bool],
        max_files: int | None,
        max_bytes: int | None,
        reuse: bool = True,
    ) -> Patch:
        """Return the patch while the sandboxes go on. If no file has changed, it is the same object again."""
        if not has_room(self.folder, LEAST_ROOM):  # the survey could not apply the ignore rules
            raise DiskFull(NO_ROOM)
        settled = time.time_ns() - _TICK_NS
        found = self.survey()
        wanted = {path: status for path, status in found.new.items() if not leave_out(path)}
        touched = {path: status for path, status in found.tracked.items() if self._differs(path, status)}
        gone = self._gone(found)
        faults = dict(self._faults(found, {**wanted, **touched}, gone, leave_out))
        unread = {path: status for path, status in (wanted | touched).items() if path not in faults}
        edits: dict[str, Entry | None] = {**self._first_edits, **dict.fromkeys(gone - faults.keys())}
        files, size = len(edits.keys() | unread.keys()), sum(status.st_size for status in unread.values())
        if (max_files is not None and files > max_files) or (max_bytes is not None and size > max_bytes):
            raise PatchTooLarge(files, size)
        state = ({path: _stamp(status) for path, status in unread.items()}, dict(edits), dict(faults))
        if reuse and self._peeked and self._peeked[0] == state:
            return self._peeked[1]
        patch = self._read_patch(edits, unread, faults)
        # A file that was written within the clock's last tick can change again and keep its time.
        if all(status.st_ctime_ns < settled for status in unread.values()):
            self._peeked = state, patch
        return patch

    def _read_patch(
        self, edits: dict[str, Entry | None], unread: dict[str, os.stat_result], faults: dict[str, str]
    ) -> Patch:
        contents = {}
        for path, status in unread.items():
            try:
                contents[path] = self._content(path, status)
            except OSError as error:
                faults[path] = f"cannot be read ({error.strerror})"
        blobs = self.base.store.add_blobs(list(contents.values()))
        edits |= {path: Entry(_mode(unread[path]), blob) for path, blob in zip(contents, blobs, strict=True)}
        for path, blob in self.base.as_added(edits, contents).items():
            if blob:
                edits[path] = Entry(_mode(unread[path]), blob)
            else:
                edits[path] = self._written.get(path)
                faults[path] = "is not in the `working-tree-encoding` that .gitattributes gives it"
        return self.base.patch(edits, [Unpublishable(*fault) for fault in sorted(faults.items())])

    def new_files(self) -> tuple[str, ...]:
        """Return the unignored paths that are not in the commit."""
        found = self.survey()
        from_patch = found.tracked.keys() - self.base.entries.keys() - self.base.submodule_entries.keys()
        return tuple(sorted({*found.new, *from_patch, *found.repositories}))

    def written(self) -> Iterator[str]:
        """Yield each file outside `.git` that was written since the copy was made, ignored ones too."""
        for path, status in self._files.walk():
            if _is_file(status) and status.st_ctime_ns >= self._made and not path.startswith(".git/"):
                yield path
        # Where the kernel has no overlays, the lower layers are copied up later, with their old times.
        for top, overlay in self.overlays.items():
            for path, status in Folder(overlay.upper).walk():
                if _is_file(status) and status.st_mtime_ns >= self._made:
                    yield f"{top}/{path}"

    def survey(self, *, spot_installs: bool = False) -> Survey:
        return survey(
            self.base.store,
            self.root,
            self._written,
            {*self.carried, *self._mounted},
            spot_installs=spot_installs,
        )

    def remove(self) -> None:
        self._stop()
        remove_tree(self.folder)

    def holds(self, path: str) -> bool:
        """Whether the path exists, with no link among its parent folders."""
        with suppress(OSError):
            return path in self._files.list(path.rpartition("/")[0])
        return False

    def _stop(self) -> None:
        for sandbox in self.sandboxes:
            sandbox.close()

    def _add_ignored(self, carried: IgnoredFiles) -> None:
        """Add the ignored files. Tracked files win, and nothing is written through a tracked link."""
        folders, added = folders_of(self._written), set[str]()
        for number, path in enumerate(carried.paths):
            if path in folders or any(each in self._written for each in (path, *ancestors(path))):
                continue
            if not added.isdisjoint(ancestors(path)):
                continue
            added.add(path)
            self.carried.append(path)
            if path in carried.layers:
                self._files.make_folder(path, self.user)
                overlay = new_overlay(
                    self.folder / f"overlay-{number}", carried.layers[path], path, self.user
                )
                self.overlays[path] = overlay
            else:
                self._files.make_folder(path.rpartition("/")[0], self.user)
                copy_tree(carried.copies[path], self.root / path, self.user)

    def _next_tick(self) -> int:
        """Wait for the file system's coarse clock to move, so that any later write has a later time."""
        self.folder.touch()
        start = self.folder.stat().st_ctime_ns
        while (now := self.folder.stat().st_ctime_ns) == start:
            time.sleep(0.001)
            self.folder.touch()
        return now

    def _differs(self, path: str, status: os.stat_result) -> bool:
        before = self._before[path]
        if _stamp(status) == _stamp(before):
            return False
        if not _is_file(status) or (_mode(status), status.st_size) != (_mode(before), before.st_size):
            return True
        with suppress(OSError):
            return self.base.store.blob_id(self._content(path, status)) != self._written[path].blob
        return True

    def _gone(self, found: Survey) -> set[str]:
        hidden = set(found.unreadable)
        missing = self._written.keys() - found.tracked.keys()
        return {path for path in missing if hidden.isdisjoint(("", *ancestors(path)))}

    def _faults(
        self,
        found: Survey,
        changed: dict[str, os.stat_result],
        gone: set[str],
        leave_out: Callable[[str], bool],
    ) -> Iterator[tuple[str, str]]:
        """Yield the changes that cannot go in a patch, each with its reason."""
        for path in found.unreadable:
            if not leave_out(path):
                yield path or ".", "is a folder that cannot be read"
        for path in found.repositories:
            if not leave_out(path):
                yield path, "is a git repository of its own"
        for path, status in changed.items():
            if not _is_file(status):
                yield path, "is no longer a file or a link"
        for path in (*changed, *gone):
            for folder in self.base.submodules.keys() & ancestors(path):
                yield path, f"is inside the submodule {folder}"

    def _content(self, path: str, status: os.stat_result) -> bytes:
        is_link = stat.S_ISLNK(status.st_mode)
        return self._files.link(path) if is_link else self._files.read(path, status.st_size + _GROWTH)


def new_overlay(folder: Path, lower: tuple[Path, ...], target: str, user: User) -> Overlay:
    """Make an overlay in which the bottom layer's credential files are empty."""
    folder.mkdir()
    upper, work = user.new_folder(folder / "upper"), user.new_folder(folder / "work")
    for path in credential_files(lower[-1]):
        Folder(upper).make_file(path, user)
    return Overlay(lower, upper, work, target)


def _is_file(status: os.stat_result) -> bool:
    return stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)


def _mode(status: os.stat_result) -> str:
    if stat.S_ISLNK(status.st_mode):
        return LINK
    return PROGRAM if status.st_mode & stat.S_IXUSR else FILE
