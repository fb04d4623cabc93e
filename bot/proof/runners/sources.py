"""The files of the copy in which tests ran. Links are never followed."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from sandbox.repo.folder import Folder
from sandbox.repo.globs import matching

_SOURCE_BYTES = 2 * 1024**2

Stamps = Mapping[str, tuple[int, int]]


class TooLarge(Exception):
    """The reports hold more bytes than may be read."""


class Sources:
    """`path` is where the sandbox sees `root`. `overlays` hold what it wrote into ignored folders."""

    def __init__(self, root: Path, path: str, overlays: Mapping[str, Path] = {}) -> None:
        self.path = path
        self._root = Folder(root)
        self._folders = {"": self._root, **{top: Folder(upper) for top, upper in overlays.items()}}
        self._texts: dict[str, str] = {}

    def relative(self, path: str) -> str | None:
        """Return a path relative to the workspace, or None if it is outside."""
        path = posixpath.relpath(posixpath.join(self.path, path), self.path)
        if path.partition("/")[0] == ".." or "\0" in path:
            return None
        return path

    def text(self, path: str | None) -> str:
        """Return a file's text, or "" if it cannot be read."""
        if not (path := path and self.relative(path)):
            return ""
        if path not in self._texts:
            self._texts[path] = self._root.text(path, _SOURCE_BYTES)
        return self._texts[path]

    def find(self, *globs: str) -> list[str]:
        return sorted(path for path, _, _ in matching(globs, {"": self._root}))

    def named(self, name: str) -> list[str]:
        """Return the files whose paths end with `name`, shortest first."""
        paths = self._by_name.get(posixpath.basename(name), ())
        return [path for path in paths if f"/{path}".endswith(f"/{name}")]

    def stamps(self, globs: Iterable[str]) -> Stamps:
        """Return, for each matching file, a value that changes whenever the file is written."""
        return {path: stamp for path, _, _, stamp in self._matching(globs)}

    def read(self, globs: Iterable[str], limit: int, unless: Stamps) -> dict[str, bytes]:
        """Read the matching files, except those that still have their stamp in `unless`."""
        files = {}
        for path, folder, inner, stamp in self._matching(globs):
            if unless.get(path) == stamp:
                continue
            limit -= stamp[1]
            if limit < 0:
                raise TooLarge
            try:
                files[path] = folder.read(inner, stamp[1])
            except OSError:
                files[path] = b""  # counts as cut off
        return dict(sorted(files.items()))

    def _matching(self, globs: Iterable[str]) -> Iterator[tuple[str, Folder, str, tuple[int, int]]]:
        for path, folder, inner in matching(tuple(globs), self._folders):
            with suppress(OSError):
                status = (folder.root / inner).lstat()
                yield path, folder, inner, (status.st_ctime_ns, status.st_size)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in sorted(self.find("**"), key=len):
            paths.setdefault(posixpath.basename(path), []).append(path)
        return paths
