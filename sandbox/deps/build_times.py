"""File times that keep C and Rust builds incremental, and never let a changed file pass for built.

Build tools compare times. A copy's files are all new, so everything would be built again. Here a file gets
back the time that it has where the build was made, if it has the same content there. A build file may leave
some of its inputs undeclared, so where the reach of a change is in doubt, every file stays new.
"""

import os
import re
import stat
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from posixpath import basename
from typing import NamedTuple

from sandbox.repo.folder import Folder, folders_of
from sandbox.repo.store import LINK, Entry

OBJECTS = (".o", ".lo", ".rlib", ".rmeta")
HEADERS = (".h", ".hh", ".hpp", ".hxx")
C_SOURCES = (".c", ".cc", ".cpp", ".cxx", *HEADERS)
COMPILED = (*C_SOURCES, ".rs")
# No compiler reads these, unless a build file names them.
_NOT_COMPILED = (".md", ".rst", ".py", ".pyi", ".sh")
_BUILD_FILES = (
    *("Makefile", "makefile", "Makefile.am", "Makefile.in", ".mk", "configure.ac"),
    *("CMakeLists.txt", ".cmake", "meson.build", "build.rs", "setup.py", "build.py", "build.sh"),
)
_INCLUDE = re.compile(rb"""(?:#[ \t]*include|extern from)[ \t]*["<]([^">\n]{1,300})""")
_SECOND = 1_000_000_000
_LARGEST = 100_000_000


class _File(NamedTuple):
    time: int | None  # where the build was made; None if the file differs there
    includes: frozenset[str]  # without their folders


class BuildTimes:
    """`root` is the working tree in which `outputs`, the ignored files that copies get, were made."""

    def __init__(self, root: Path, sources: Collection[str], outputs: Iterable[Path]) -> None:
        self._root = Folder(root)
        self._sources = frozenset(sources)
        self._outputs = tuple(outputs)
        self._files: dict[tuple[str, Entry], _File] = {}

    def restore(self, root: Path, written: Mapping[str, Entry], edited: Collection[str]) -> bool:
        """Set the times of a new copy's files. Return whether any was set.

        A working tree may hold the `edited` files already, and its build may be older than they are.
        """
        if self._last_output is None:
            return False
        copy = Folder(root)
        files = {path: self._compare(copy, path, entry) for path, entry in written.items()}
        files |= {path: files[path]._replace(time=None) for path in edited if path in files}
        deleted = {*self._sources, *edited} - files.keys()
        renewed = self._to_build_again(copy, files, deleted)
        now = _later_than(self._last_output)
        for path, file in files.items():
            moment = now if path in renewed else file.time or now
            os.utime(root / path, ns=(moment, moment), follow_symlinks=False)
        # Cargo's `rerun-if-changed` also compares the times of folders.
        for folder in folders_of(written) - folders_of(renewed | deleted):
            with suppress(OSError):
                moment = (self._root.root / folder).lstat().st_mtime_ns
                os.utime(root / folder, ns=(moment, moment))
        return True

    @cached_property
    def _last_output(self) -> int | None:
        """The time of the newest output, or None if no compiler's output comes along."""
        if not any(path.endswith(COMPILED) for path in self._sources):
            return None
        found = [file for output in self._outputs for file in _files_of(output)]
        if not any(name.endswith(OBJECTS) for name, _ in found):
            return None
        return max(status.st_mtime_ns for _, status in found)

    def _compare(self, copy: Folder, path: str, entry: Entry) -> _File:
        if (path, entry) not in self._files:
            content, kept = b"", None
            with suppress(OSError):
                content = _content(copy, path, entry)
                theirs = (self._root.root / path).lstat()
                same_mode = not (theirs.st_mode ^ (copy.root / path).lstat().st_mode) & stat.S_IXUSR
                if same_mode and content == _content(self._root, path, entry):
                    kept = theirs.st_mtime_ns
            includes = frozenset(basename(os.fsdecode(name)) for name in _INCLUDE.findall(content))
            self._files[path, entry] = _File(kept, includes)
        return self._files[path, entry]

    def _to_build_again(self, copy: Folder, files: Mapping[str, _File], deleted: set[str]) -> set[str]:
        """Return the files that need a new time: those that differ, and those whose output they affect."""
        changed = {path for path, file in files.items() if file.time is None}
        included = {name for file in files.values() for name in file.includes}
        unseen = any(path.endswith(HEADERS) and basename(path) not in included for path in changed)
        others = {path for path in changed if not path.endswith(COMPILED)} | deleted
        if unseen or _may_be_read_by_build(others, copy, files):
            return set(files)
        # These find their inputs by themselves, and only when they run.
        finders: tuple[str, ...] = ()
        if changed - self._sources:
            finders += ("CMakeLists.txt",)
        if any(path.endswith(C_SOURCES) for path in changed):
            finders += ("build.rs",)
        return _with_includers(changed, files) | {path for path in files if basename(path) in finders}


def _may_be_read_by_build(paths: Collection[str], copy: Folder, files: Iterable[str]) -> bool:
    if not all(path.endswith(_NOT_COMPILED) and not path.endswith(_BUILD_FILES) for path in paths):
        return True
    texts = (copy.text(path) for path in files if paths and path.endswith(_BUILD_FILES))
    return any(basename(path) in text for text in texts for path in paths)


def _with_includers(changed: Collection[str], files: Mapping[str, _File]) -> set[str]:
    """Add each file that includes a changed one, at any depth. A Makefile need not know of them."""
    includers = defaultdict(list)
    for path, file in files.items():
        for name in file.includes:
            includers[name].append(path)
    found, pending = set(changed), list(changed)
    while pending:
        new = includers.pop(basename(pending.pop()), [])
        found.update(new)
        pending += new
    return found


def _later_than(moment: int) -> int:
    """Return the present, or else the first whole second after `moment`. Some tools see only seconds."""
    later = (moment // _SECOND + 1) * _SECOND
    if 0 < (wait := later - time.time_ns()) <= _SECOND:
        time.sleep(wait / _SECOND)  # build tools complain of a time in the future
    return max(later, time.time_ns())


def _content(folder: Folder, path: str, entry: Entry) -> bytes:
    return folder.link(path) if entry.mode == LINK else folder.read(path, _LARGEST)


def _files_of(output: Path) -> Iterator[tuple[str, os.stat_result]]:
    if output.name != "node_modules" and not os.path.exists(output / "pyvenv.cfg"):
        with suppress(OSError):
            yield output.name, output.lstat()
        yield from Folder(output).walk()
