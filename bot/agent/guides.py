"""The guides to style that a repository keeps in its folders."""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from bot.agent import prompts
from bot.guard import shell
from bot.guard.calls import Intent

_NAMES = ("AGENTS.md", "CLAUDE.md")


def paths_of(intent: Intent, workspace: str) -> set[str]:
    """Return the absolute paths that an allowed call may work on. A command's other words do no harm here."""
    paths = {intent.path}
    for program in shell.programs(intent.command, workspace):
        words = (*program.operands, *program.files)
        paths |= {program.folder, *(shell.resolve(word.partition("::")[0], program.folder) for word in words)}
    return paths - {""}


class FolderGuides:
    """Gives each folder's guides once. `read` reads the trusted branch, and `files` are those of the base."""

    def __init__(self, read: Callable[[str], bytes | None], files: Iterable[str]) -> None:
        self._read = read
        self._files = files

    @cached_property
    def _unvisited(self) -> set[str]:
        """Only real folders are looked up, since each look-up runs git."""
        return {folder for parent in set(map(posixpath.dirname, self._files)) for folder in _lineage(parent)}

    def for_paths(self, paths: Iterable[str]) -> Iterator[str]:
        """Yield the guides of the folders that hold these relative paths, the outermost first."""
        folders = {folder for path in paths for folder in _lineage(path)}
        for folder in sorted(folders):
            if folder in self._unvisited and "\n" not in folder:
                self._unvisited.remove(folder)
                yield from prompts.style_guides(self._read, [f"{folder}/{name}" for name in _NAMES])


def _lineage(path: str) -> Iterator[str]:
    """Yield a relative path and each folder above it, except the top one."""
    while path:
        yield path
        path = path.rpartition("/")[0]
