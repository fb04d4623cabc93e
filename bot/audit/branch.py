"""Find a run's commit in the history of a branch."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from bot.audit.commit import Commit, Comparison, trailers_in
from bot.audit.events import PatchTaken
from bot.audit.objects import Objects
from bot.words import HEAD_TRAILER
from sandbox.errors import BadInput


@dataclass(frozen=True)
class Found:
    commit: Commit
    comparison: Comparison


class Branch:
    """A revision, and every commit that leads to it."""

    def __init__(self, objects: Objects, revision: str) -> None:
        self._objects = objects
        self.name = revision
        self.shallow = objects.shallow
        self.tip = Commit(objects, revision)
        listing = self._ask("log", "-z", "--topo-order", "--format=%H%n%B", f"--grep={HEAD_TRAILER}:")
        entries = (entry.partition("\n") for entry in listing.split("\0") if entry)
        self._trailers = {commit: trailers_in(message) for commit, _, message in entries}  # newest first

    @property
    def trailers(self) -> list[str]:
        return [digest for digests in self._trailers.values() for digest in digests]

    def carrier(self, hashes: Collection[str]) -> Commit | None:
        """Return the newest commit that has one of `hashes` as a trailer.

        An empty commit does not count: it would lend its trailer to the tree of the commit before it.
        """
        named = (name for name, digests in self._trailers.items() if any(each in hashes for each in digests))
        commits = (Commit(self._objects, name) for name in named)
        return next((commit for commit in commits if not commit.is_empty), None)

    def find(self, carrier: Commit | None, patch: PatchTaken, diff: bytes | None) -> Found:
        """Return the commit that brought the run's change, or else the one that should have."""
        if carrier:
            landing = self._landing(carrier)
            comparison = landing.compare(patch, diff)
            if comparison.differing and landing is not carrier and landing.is_plain_merge:
                return Found(carrier, carrier.compare(patch, diff))  # the rest came with other commits
            return Found(landing, comparison)
        at_tip = Found(self.tip, self.tip.compare(patch, diff))
        if not at_tip.comparison.differing:
            return at_tip
        earlier = (Found(commit, commit.compare(patch, diff)) for commit in self._touching(patch))
        return next((found for found in earlier if not found.comparison.differing), at_tip)

    def commits_after(self, commit: Commit) -> int:
        return int(self._ask("rev-list", "--count", "--ancestry-path", f"^{commit.id}"))

    def _landing(self, commit: Commit) -> Commit:
        """Return the merge that brought `commit` into the branch, or `commit` if it took none."""
        descendants = set(self._ask("rev-list", "--ancestry-path", f"^{commit.id}").split())
        line = self._ask("rev-list", "--first-parent", "--reverse", f"^{commit.id}").split()
        first = next((Commit(self._objects, name) for name in line if name in descendants), None)
        return first if first and first.parents[0] != commit.id else commit

    def _touching(self, patch: PatchTaken) -> Iterator[Commit]:
        """Yield the branch's own commits since the run's base that change one of its files, oldest first."""
        since = [f"^{patch.base_commit}"] if self._objects.has(patch.base_commit) else []
        lines = [self.tip.id, *since, "--", *(file.path for file in patch.files)]
        command = ("--literal-pathspecs", "rev-list", "--first-parent", "--reverse", "--stdin")
        listing = self._objects.ask(*command, stdin="\n".join(lines).encode(errors="replace"))
        for name in (listing or "").split():
            commit = Commit(self._objects, name)
            if commit.parents and self._objects.has(commit.parents[0]):
                yield commit

    def _ask(self, *args: str) -> str:
        if (output := self._objects.ask(*args, self.tip.id, "--")) is None:
            raise BadInput(f"The history of {self.name} cannot be read.", "Clone the repository again.")
        return output
