"""Where a job puts this repository, and which folders hold another."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, field

from bot.init.ci.variables import WORKSPACE
from bot.tasks.options import operands


@dataclass
class Checkouts:
    own: str | None = None  # its `path`, once the job has checked the repository out
    others: set[str] = field(default_factory=set)

    def from_the_top(self, folder: str) -> str:
        """Return a folder of the job's as a path in the repository, which is "" for its top."""
        folder = posixpath.normpath(folder.removeprefix(f"{WORKSPACE}/").removeprefix(WORKSPACE))
        if self.own and f"{folder}/".startswith(f"{posixpath.normpath(self.own)}/"):
            folder = posixpath.relpath(folder, self.own)
        return "" if folder == "." else folder


def cloned(words: Sequence[str]) -> str:
    """Return the folder that a `git clone` makes, or ""."""
    if words[:2] != ["git", "clone"] or not (named := operands("git", words[2:])):
        return ""
    last = named[-1]
    return posixpath.basename(last.rstrip("/")).removesuffix(".git") if ":" in last else last
