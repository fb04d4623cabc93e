"""The files that define tasks, as seen from the folder in which a command runs."""

import posixpath
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from bot.tables import table_in


@dataclass(frozen=True)
class Files:
    read: Callable[[str], str]  # by path from the top of the repository; "" if there is no such file
    folder: str = ""

    def path(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self.folder, name))

    def inside(self, folder: str) -> "Files":
        return replace(self, folder=self.path(folder))

    def text(self, *names: str) -> str:
        """Return the text of the first of these that has any."""
        return next(filter(None, (self.read(self.path(name)) for name in names)), "")

    def table(self, name: str, *keys: str) -> dict[str, Any]:
        return table_in(name, self.text(name), *keys)
