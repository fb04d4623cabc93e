"""Is this commit what the run made? It may have been squashed or rebased onto other work since."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bot.audit.chain import Mismatch
from bot.audit.events import PatchTaken
from bot.audit.redaction import escape_surrogates
from sandbox.errors import BadInput

# A squash indents the messages that it joins, or lists them.
_TRAILER = re.compile(r"^[ \t*-]*Glovebox-Audit-Head:[ \t]*([0-9a-f]{64})\s*$", re.MULTILINE)
_OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_ABSENT = "000000"


@dataclass(frozen=True)
class Comparison:
    account: str  # completes "Commit abc123 ..."
    differing: tuple[str, ...] = ()
    hint: str = ""


class Commit:
    """Git works in a scratch repository that borrows the clone's objects, so the clone is only read."""

    def __init__(self, repo: Path, revision: str, scratch: Path, environ: Mapping[str, str]) -> None:
        self._scratch = scratch
        self._env = {
            "PATH": environ.get("PATH", os.defpath),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        asked = ("--show-object-format", "--path-format=absolute", "--git-common-dir")
        if not (layout := self._git("rev-parse", *asked, folder=repo)):
            raise BadInput(f"{repo} is not a git repository.", "Give --repo a clone that holds the commit.")
        named = ("--verify", "--end-of-options", f"{revision}^{{commit}}")
        self.id = self._git("rev-parse", *named, folder=repo) or ""
        if not self.id:
            raise BadInput(f"{repo} has no commit {revision!r}.", "Fetch it, or give --commit another one.")
        object_format, git_folder = layout.split("\n", 1)
        self._borrow(Path(git_folder), object_format)
        if not (raw := self._git("cat-file", "commit", self.id)):
            raise BadInput(f"git cannot read {self.id} in {repo}.", "Clone the repository again.")
        headers, _, message = raw.partition("\n\n")
        self.trailers: tuple[str, ...] = tuple(_TRAILER.findall(message))
        self._tree: str = headers.split()[1]
        self._parent: str | None = next(iter(re.findall(r"^parent (\w+)$", headers, re.MULTILINE)), None)

    def compare(self, patch: PatchTaken, diff: bytes | None) -> Comparison:
        """`diff` is None when the log came alone."""
        if not (_OBJECT_ID.fullmatch(patch.tree) and _OBJECT_ID.fullmatch(patch.base_commit)):
            raise Mismatch("The log's patch names no tree or no base commit.")
        if self._tree == patch.tree:
            return Comparison("holds the very tree that the run made")
        if not self._parent or not self._has(self._parent):
            raise BadInput(
                f"{self.id[:12]} holds another tree than the run's, and its parent is not in the clone.",
                "Fetch more history: git fetch --unshallow",
            )
        based = self._has(patch.base_commit)
        if diff and based:
            if self._apply(diff, patch.base_commit) != patch.tree:
                raise Mismatch("changes.patch does not give the tree that the log records.")
            # After a squash, the commits under the run's are in this one too; after a rebase, in its parent.
            trees = (self._apply(diff, self._parent, "--3way"), self._merge(patch, self._parent))
            candidates = [tuple(self._changes(tree)) for tree in trees if tree]
        else:
            candidates = []
        candidates.append(self._by_blobs(patch, self._parent))
        if not (differing := min(candidates, key=len)):
            return Comparison(
                "makes the run's change and no other, on a base that has moved since the tests ran"
            )
        lacking = "the whole bundle" if based else f"commit {patch.base_commit[:12]} in the clone"
        hint = "" if diff and based else f"To allow for others' changes to these files, it takes {lacking}."
        return Comparison("differs from what the run made", differing, hint)

    def _by_blobs(self, patch: PatchTaken, parent: str) -> tuple[str, ...]:
        made = {file.path: (file.mode or _ABSENT, file.blob) for file in patch.files}
        found = self._changes(parent)
        return tuple(sorted(path for path in made | found if made.get(path) != found.get(path)))

    def _changes(self, start: str) -> dict[str, tuple[str, str | None]]:
        """The commit's mode and blob for each path where it differs from `start`."""
        listing = self._git("diff-tree", "-r", "-z", "--no-renames", start, self._tree)
        if listing is None:
            raise BadInput(f"The clone lacks objects of {self.id[:12]}.", "Clone it without --filter.")
        fields = listing.split("\0")
        changes = {}
        for summary, path in zip(fields[::2], fields[1::2], strict=False):
            _, mode, _, blob, _ = summary.split()
            changes[escape_surrogates(path)] = (mode, None if mode == _ABSENT else blob)
        return changes

    def _apply(self, diff: bytes, onto: str, *flags: str) -> str | None:
        if self._git("read-tree", "--reset", onto) is None:
            return None
        applied = self._git("apply", "--cached", "--whitespace=nowarn", *flags, stdin=diff)
        return None if applied is None else self._git("write-tree")

    def _merge(self, patch: PatchTaken, onto: str) -> str | None:
        """None on a conflict, and before git 2.38."""
        author = ("-c", "user.name=audit", "-c", "user.email=audit@invalid")
        made = self._git(*author, "commit-tree", "-m", "run", "-p", patch.base_commit, patch.tree)
        return made and self._git("merge-tree", "--write-tree", onto, made)

    def _has(self, commit: str) -> bool:
        return self._git("cat-file", "-e", f"{commit}^{{tree}}") is not None

    def _borrow(self, git_folder: Path, object_format: str) -> None:
        self._git("init", "--bare", "--template=", f"--object-format={object_format}")
        (self._scratch / "objects/info/alternates").write_bytes(os.fsencode(git_folder / "objects"))
        if (git_folder / "shallow").exists():
            shutil.copy(git_folder / "shallow", self._scratch)

    def _git(self, *args: str, folder: Path | None = None, stdin: bytes = b"") -> str | None:
        """What git printed, or None if it failed."""
        command = [
            "git",
            "-c",
            "safe.directory=*",
            "-C",
            str(folder or self._scratch),
            "--no-replace-objects",
        ]
        try:
            done = subprocess.run([*command, *args], input=stdin, capture_output=True, env=self._env)
        except FileNotFoundError:
            raise BadInput("git is not on PATH, and --commit needs it.", "Install git.") from None
        return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")


@contextmanager
def open_commit(repo: Path, revision: str, environ: Mapping[str, str]) -> Iterator[Commit]:
    with tempfile.TemporaryDirectory(prefix="glovebox-audit-") as scratch:
        yield Commit(repo, revision, Path(scratch), environ)
