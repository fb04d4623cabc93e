"""A change to a commit, as a value that outlives the copy it was taken from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

BASE_LABEL = "glovebox-base"  # what conflict markers call the base branch


@dataclass(frozen=True)
class Change:
    """One file. A rename is a deletion and an addition. Paths are decoded with `os.fsdecode`."""

    path: str
    status: Literal["added", "modified", "deleted"]
    old_mode: str | None
    mode: str | None  # git's: 100644, 100755, 120000 or 160000
    blob: str | None
    before: bytes = field(repr=False)  # empty for an added file
    content: bytes = field(repr=False)  # empty for a deleted file; a link's target
    lfs: bool = False  # the attributes of the patched tree send this file to Git LFS
    filter: str | None = None  # the clean/smudge filter that it is under, before the patch or with it


@dataclass(frozen=True)
class Unpublishable:
    """A change that a git tree cannot hold."""

    path: str
    reason: str  # follows the path in a sentence


@dataclass(frozen=True)
class Merge:
    """A merge of a pull request's base into its head, which git could not finish."""

    head: str
    base: str
    conflicts: Mapping[str, bytes] = field(repr=False)  # each file as git left it
    messages: tuple[str, ...] = ()  # git's
    blobs: frozenset[str] = field(default=frozenset(), repr=False)  # the head's


@dataclass(frozen=True)
class Patch:
    base: str  # the commit that it applies to
    base_tree: str
    tree: str  # the tree that it gives
    changes: tuple[Change, ...]
    diff: bytes = field(repr=False)  # for `git apply`
    left_behind: tuple[Unpublishable, ...] = ()  # in the copy, but not in `tree`, `changes` or `diff`
    merge: Merge | None = None  # set if `base` is git's conflicted merge, which this patch resolves

    def __bool__(self) -> bool:
        return bool(self.changes or self.left_behind or self.merge)

    @property
    def parents(self) -> tuple[str, ...]:
        """The parents of this patch's commit."""
        if self.merge:
            return self.merge.head, self.merge.base
        return (self.base,)

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(change.path for change in self.changes)


class PatchTooLarge(Exception):
    """The change is over the caller's limit of files or bytes, so it was not read."""

    def __init__(self, files: int, size: int) -> None:
        super().__init__(f"{files:,} files, {size:,} bytes")
        self.files = files
        self.size = size


class PatchConflict(Exception):
    """A diff does not apply to the commit."""
