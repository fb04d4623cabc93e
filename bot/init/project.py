"""A project in the repository, and what a workflow must do to test it. Its files are read, never run."""

import json
import shlex
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any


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

    def table(self, name: str, *keys: str) -> dict[str, Any]:
        """Return a table of a TOML or JSON file, or an empty one if it is missing or malformed."""
        try:
            value = json.loads(self.text(name)) if name.endswith(".json") else tomllib.loads(self.text(name))
        except ValueError:
            return {}
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value if isinstance(value, dict) else {}
