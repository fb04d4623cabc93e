"""The commits and merges of a clone that may be fixes with tests. The clone is only read."""

import re
from calendar import timegm
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime

from bot.guard.globs import compile_globs
from bot.proof.parts import kinds
from sandbox.errors import BadInput
from sandbox.repo.clone import Clone
from sandbox.repo.folder import ancestors
from sandbox.repo.git import split

_INLINE_TEST = re.compile(rb"^\+.*(?:#\[[\w:]*test\b|\bassert(?:_eq|_ne)?!|>>> )", re.MULTILINE)
_MOST_MESSAGES = 20  # of a merge's commits


@dataclass(frozen=True)
class Commit:
    id: str
    parent: str
    message: str  # with those of the commits that it merges
    begun: str  # when the work on it began, in GitHub's format
    diff: bytes = field(repr=False)

    @property
    def title(self) -> str:
        """The subject, or for a merge made on GitHub the pull request's title."""
        lines = [line for line in self.message.splitlines() if line.strip()] or [self.id]
        return lines[1] if lines[0].startswith("Merge ") and len(lines) > 1 else lines[0]


def check_whole(clone: Clone) -> None:
    if clone.edge():
        raise BadInput(
            f"{clone.root} is a shallow clone, and a backtest needs the history.",
            "Run `git fetch --unshallow`. In a workflow, give actions/checkout `fetch-depth: 0`.",
        )
    if not clone.resolve("HEAD"):
        raise BadInput(f"{clone.root} has no commit.", "Point --repo at a clone with a history.")


def commits(clone: Clone, since: date | None) -> list[tuple[str, str]]:
    """Each commit of the checked-out branch with its first parent, newest first."""
    after = [f"--max-age={timegm(since.timetuple())}"] if since else []
    listing = clone.git.run(clone.root, "rev-list", "--first-parent", "--parents", *after, "HEAD").decode()
    return [(ids[0], ids[1]) for ids in map(str.split, listing.splitlines()) if len(ids) > 1]


def read_commit(clone: Clone, commit: str, parent: str, test_paths: Sequence[str]) -> Commit | None:
    """Return the commit if its paths suggest both code and tests. Only the proof can tell for sure."""

    def git(*arguments: str) -> bytes:
        return clone.git.run(clone.root, *arguments)

    paths = split(git("diff-tree", "-r", "-z", "--name-only", parent, commit))
    tests = set(_likely_tests(paths, test_paths))
    if not any(path not in tests and not kinds.is_document(path) for path in paths):
        return None
    if not tests and not any(path.endswith((".rs", ".py")) for path in paths):
        return None
    diff = git("diff-tree", "-r", "--binary", "--full-index", "--no-renames", parent, commit)
    if not tests and not _INLINE_TEST.search(diff):
        return None
    listing = git(
        "rev-list", "--topo-order", "--no-commit-header", "--format=%at %B%x00", f"{parent}..{commit}"
    )
    own = [entry.strip().partition(" ") for entry in listing.decode(errors="replace").split("\0")[:-1]]
    begun = datetime.fromtimestamp(min(int(time) for time, _, _ in own), UTC)
    message = "\n\n".join(text for _, _, text in own[:_MOST_MESSAGES])
    return Commit(commit, parent, message, f"{begun:%Y-%m-%dT%H:%M:%SZ}", diff)


def _likely_tests(paths: Sequence[str], patterns: Sequence[str]) -> Iterator[str]:
    for path in paths:
        named = kinds.has_test_name(path) or any(map(kinds.is_test_folder, ancestors(path)))
        if named or kinds.is_expected_output(path) or compile_globs(tuple(patterns)).match(path):
            yield path
