"""Compare a commit with the patch that a run made, allowing for a later squash or rebase."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from bot.audit.chain import Mismatch
from bot.audit.events import ChangedFile, PatchTaken
from bot.audit.objects import Objects
from bot.audit.redaction import escape_surrogates
from bot.words import HEAD_TRAILER
from sandbox.errors import BadInput

# A squash indents the messages that it joins, or lists them.
_TRAILER = re.compile(rf"^[ \t*-]*{HEAD_TRAILER}:[ \t]*([0-9a-f]{{64}})\s*$", re.MULTILINE)


@dataclass(frozen=True)
class Comparison:
    account: str  # completes "Commit abc123 ..."
    differing: tuple[str, ...] = ()
    hint: str = ""


def trailers_in(message: str) -> list[str]:
    return _TRAILER.findall(message)


class Commit:
    def __init__(self, objects: Objects, revision: str) -> None:
        self._objects = objects
        self.id = objects.resolve(revision) or ""
        if not (raw := self.id and objects.ask("cat-file", "commit", self.id)):
            raise BadInput(f"{objects.repo} has no commit {revision!r}.", "Fetch it, or name another.")
        headers, _, message = raw.partition("\n\n")
        self.trailers = trailers_in(message)
        self._tree = headers.split()[1]
        self.parents: list[str] = re.findall(r"^parent (\w+)$", headers, re.MULTILINE)

    @property
    def is_empty(self) -> bool:
        if len(self.parents) != 1:
            return False
        return self._objects.ask("rev-parse", "--verify", f"{self.parents[0]}^{{tree}}") == self._tree

    @property
    def is_plain_merge(self) -> bool:
        """Whether this is just what git makes of its two parents, with no edit by whoever merged them."""
        return self._objects.ask("merge-tree", "--write-tree", *self.parents) == self._tree

    def paths_changed_since(self, earlier: "Commit") -> set[str]:
        return {file.path for file in self._changes(earlier.id)}

    def compare(self, patch: PatchTaken, diff: bytes | None) -> Comparison:
        """Compare this commit with `patch`. `diff` is None if there is only the log, and no bundle."""
        objects, parent, base = self._objects, next(iter(self.parents), ""), patch.base_commit
        objects.remake_merge(patch.merge_parents)
        based = objects.has(base)
        if diff is not None and based and objects.apply(diff, base) != patch.tree:
            raise Mismatch("changes.patch does not give the tree that the log records.")
        if self._tree == patch.tree:
            return Comparison("holds the very tree that the run made")
        if not objects.has(parent):
            raise BadInput(
                f"{self.id[:12]} holds another tree than the run's, and its parent is not in the clone.",
                "Name the commit that merged the run, or fetch more history: git fetch --unshallow",
            )
        readings, hint = [differing_paths(patch.files, self._changes(parent))], ""
        if diff is not None and based:
            # The commits under the run's are in the parent after a rebase, and in this one after a squash.
            trees = (objects.apply(diff, parent, "--3way"), objects.merge(patch.tree, base, parent))
            readings += [tuple(file.path for file in self._changes(tree)) for tree in trees if tree]
        else:
            lacking = "the whole bundle" if based else f"commit {base[:12]} in the clone"
            hint = f"Allowing for others' changes to these files takes {lacking}."
        if differing := min(readings, key=len):
            return Comparison("differs from what the run made", differing, hint)
        return Comparison("makes the run's change and no other, on a base that has moved since the tests ran")

    def _changes(self, start: str) -> list[ChangedFile]:
        listing = self._objects.ask("diff-tree", "-r", "-z", "--no-renames", start, self._tree)
        if listing is None:
            raise BadInput(f"The clone lacks objects of {self.id[:12]}.", "Clone it without --filter.")
        fields, changes = listing.split("\0"), []
        for summary, raw_path in zip(fields[::2], fields[1::2], strict=False):
            _, mode, _, blob, status = summary.split()
            path = escape_surrogates(raw_path)
            if status == "D":
                changes.append(ChangedFile(path=path, status="deleted", mode=None, blob=None))
            else:
                changes.append(ChangedFile(path=path, status="modified", mode=mode, blob=blob))
        return changes


def differing_paths(ours: Iterable[ChangedFile], theirs: Iterable[ChangedFile]) -> tuple[str, ...]:
    """Return the paths for which two changes give different results."""
    one, other = ({(file.path, file.mode, file.blob) for file in files} for files in (ours, theirs))
    return tuple(sorted({path for path, _, _ in one ^ other}))
