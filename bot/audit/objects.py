"""Work with a clone's objects in a scratch repository, so that the clone is never written to."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from sandbox.errors import BadInput
from sandbox.repo.git import Git, GitFailed
from sandbox.repo.merge import conflicted_merge

# An id from a bundle is untrusted. It goes on git's command line only if it matches this.
_OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


class Objects:
    def __init__(self, repo: Path, scratch: Path, environ: Mapping[str, str]) -> None:
        self.repo = repo
        self._scratch = scratch
        self._git = Git(environ, repo)
        layout = self._ask(
            repo, "rev-parse", "--show-object-format", "--path-format=absolute", "--git-common-dir"
        )
        if not layout:
            raise BadInput(f"{repo} is not a git repository.", "Give --repo a clone of the run's repository.")
        object_format, git_folder = layout.split("\n", 1)
        self._git.run(scratch, "init", "--bare", "--template=", f"--object-format={object_format}")
        (scratch / "objects/info/alternates").write_bytes(os.fsencode(Path(git_folder, "objects")))
        self.shallow = Path(git_folder, "shallow").exists()
        if self.shallow:
            shutil.copy(Path(git_folder, "shallow"), scratch)

    def resolve(self, revision: str) -> str | None:
        return self._ask(self.repo, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")

    def has(self, commit: str) -> bool:
        return bool(_OBJECT_ID.fullmatch(commit)) and self.ask("cat-file", "-e", f"{commit}^{{tree}}") == ""

    def content(self, blob: str) -> bytes:
        """Return a blob's bytes, or none if it is not there."""
        return os.fsencode((_OBJECT_ID.fullmatch(blob) and self.ask("cat-file", "blob", blob)) or "")

    def attributes(self, path: str) -> dict[str, str]:
        """Return the git attributes that the index sets for a path."""
        listing = self.ask("check-attr", "--cached", "--all", "--stdin", "-z", stdin=os.fsencode(path))
        fields = (listing or "").split("\0")
        return {
            name: value for name, value in zip(fields[1::3], fields[2::3], strict=True) if value != "unset"
        }

    def remake_merge(self, parents: Sequence[str]) -> None:
        """Make the conflicted merge that a run started from, if the clone has its two parents."""
        if len(parents) == 2 and all(map(self.has, parents)):
            with suppress(GitFailed):
                conflicted_merge(partial(self._git.run, self._scratch), *parents)

    def apply(self, diff: bytes, commit: str, *flags: str) -> str | None:
        """Apply a diff to a commit. Return the tree, or None if the diff does not apply."""
        self._git.run(self._scratch, "read-tree", commit)
        applied = self.ask("apply", "--cached", "--allow-empty", "--whitespace=nowarn", *flags, stdin=diff)
        return None if applied is None else self.ask("write-tree")

    def merge(self, tree: str, parent: str, onto: str) -> str | None:
        """Commit `tree` on `parent`, merge that into `onto`, and return the tree.

        Return None on a conflict, or if git is older than 2.38.
        """
        author = ("-c", "user.name=audit", "-c", "user.email=audit@invalid")
        made = self.ask(*author, "commit-tree", "-m", "run", "-p", parent, tree)
        return made and self.ask("merge-tree", "--write-tree", onto, made)

    def ask(self, *args: str, stdin: bytes = b"") -> str | None:
        """Run git in the scratch repository. Return its output, or None if it fails."""
        return self._ask(self._scratch, *args, stdin=stdin)

    def _ask(self, folder: Path, *args: str, stdin: bytes = b"") -> str | None:
        try:
            return os.fsdecode(self._git.run(folder, *args, stdin=stdin)).removesuffix("\n")
        except GitFailed:
            return None


@contextmanager
def borrow_objects(repo: Path, environ: Mapping[str, str]) -> Iterator[Objects]:
    with tempfile.TemporaryDirectory(prefix="glovebox-audit-") as scratch:
        yield Objects(repo, Path(scratch), environ)
