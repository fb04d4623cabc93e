"""A project in the repository, and what a workflow must do to test it. Its files are read, never run."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from bot.tables import table_in


@dataclass(frozen=True)
class Action:
    uses: str
    inputs: Mapping[str, str | bool] = field(default_factory=dict)


@dataclass(frozen=True)
class Recipe:
    """How to install and test a project. Commands run in its folder."""

    name: str
    actions: tuple[Action, ...]
    install: tuple[str, ...]
    test: str | None
    advice: tuple[str, ...] = ()
    has_tests: bool = True


@dataclass(frozen=True)
class Project:
    root: Path
    folder: str  # "" at the top of the repository
    files: frozenset[str]  # relative to the folder

    def path(self, name: str) -> str:
        """Return the file's path from the top of the repository."""
        return f"{self.folder}/{name}" if self.folder else name

    def inside(self, command: str) -> str:
        return f"cd {shlex.quote(self.folder)} && {command}" if self.folder else command

    def first(self, *names: str) -> str | None:
        return next((name for name in names if name in self.files), None)

    def matching(self, *patterns: str) -> list[str]:
        return sorted(name for name in self.files if any(fnmatchcase(name, each) for each in patterns))

    def text(self, name: str) -> str:
        try:
            return (self.root / self.path(name)).read_text("utf-8-sig", "replace")
        except OSError:
            return ""

    def tracked_text(self, name: str) -> str:
        """Return "" for a name that leaves the project, or that git ignores."""
        return self.text(name) if name in self.files else ""

    def table(self, name: str, *keys: str) -> dict[str, Any]:
        return table_in(name, self.text(name), *keys)
