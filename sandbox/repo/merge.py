"""Merges a pull request's base into its head, with git's built-in merge and no driver or hook."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from sandbox.patch import BASE_LABEL
from sandbox.repo.git import split

_CONFLICT = 1
_USAGE = 129  # git before 2.38 cannot merge without a working tree
# A fixed author and date, so that an auditor can make the same commit again.
_IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "Glovebox"), ("EMAIL", "glovebox@invalid"), ("DATE", "@1000000000 +0000"))
}


@dataclass(frozen=True)
class Conflicted:
    """Git's own merge, committed as it stands: conflict markers and all. It is never published."""

    commit: str
    paths: tuple[str, ...]
    messages: tuple[str, ...]


def conflicted_merge(git: Callable[..., bytes], head: str, base: str) -> Conflicted | None:
    """Merge two commits. Return None if they merge cleanly.

    `git` runs a command in a bare repository of our own, and takes `env` and `ok` as `Git.run` does.
    """
    # Markers quote these names. They are not commit ids, so a resolution still applies after either moves.
    git("update-ref", "--no-deref", "HEAD", head)
    git("update-ref", f"refs/heads/{BASE_LABEL}", base)
    command = ("merge-tree", "--write-tree", "--name-only", "-z", "HEAD", BASE_LABEL)
    fields = split(git(*command, ok=(0, _CONFLICT, _USAGE)))
    if len(fields) < 2:
        return None
    end = fields.index("")
    parents = ("-p", head, "-p", base)
    commit = git("commit-tree", *parents, "-m", "Merge the base, with conflicts", fields[0], env=_IDENTITY)
    return Conflicted(commit.decode().strip(), tuple(fields[1:end]), tuple(_messages(fields[end + 1 :])))


def _messages(fields: list[str]) -> Iterator[str]:
    """Yield git's messages about conflicts. Each record is a count, that many paths, a type and a text."""
    start = 0
    while start < len(fields) and fields[start].isdigit():
        start += int(fields[start]) + 3
        kind, text = fields[start - 2 : start]
        if kind.startswith("CONFLICT"):
            yield text.strip()
