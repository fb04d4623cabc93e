"""Where a job puts this repository, and which folders hold another."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from bot.init.ci.variables import WORKSPACE

_CLONE_OPTIONS = ("-b", "--branch", "--depth", "-c", "--config", "-o", "--origin", "--filter")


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
    operands = [
        word
        for option, word in pairwise(words[1:])
        if option not in _CLONE_OPTIONS and not word.startswith("-")
    ]
    if words[:2] != ["git", "clone"] or not operands:
        return ""
    is_address = ":" in operands[-1]
    return posixpath.basename(operands[-1].rstrip("/")).removesuffix(".git") if is_address else operands[-1]
