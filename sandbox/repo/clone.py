"""The user's clone. The git commands here write nothing and run no filter or hook."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from sandbox.errors import BadInput
from sandbox.repo.git import Git, GitFailed


@dataclass(frozen=True)
class Clone:
    git: Git
    root: Path
    git_dir: Path
    common_dir: Path  # differs from `git_dir` in a linked worktree
    object_format: str

    @classmethod
    def at(cls, folder: Path, environ: Mapping[str, str]) -> Self:
        """Return the clone that holds a folder that the user named."""
        return cls.find(Git(environ, folder.expanduser()), folder.expanduser())

    @classmethod
    def find(cls, git: Git, folder: Path) -> Self:
        options = ("--show-toplevel", "--git-dir", "--git-common-dir", "--show-object-format")
        try:
            answer = git.run(folder.absolute(), "rev-parse", "--path-format=absolute", *options)
        except GitFailed as error:
            raise BadInput(
                f"{folder} is not a git clone ({error.detail.removeprefix('fatal: ')}).",
                "Point --repo at a clone that has a commit. In a workflow, run actions/checkout first.",
            ) from None
        root, git_dir, common_dir, object_format = os.fsdecode(answer).removesuffix("\n").split("\n")
        return cls(git, Path(root), Path(git_dir), Path(common_dir), object_format)

    def resolve(self, name: str) -> str | None:
        """Return the id of the commit that `name` refers to, if the clone has it."""
        command = ("rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}")
        return self.git.run(self.root, *command, ok=(0, 1, 128)).decode().strip() or None

    def file(self, commit: str, path: str) -> bytes | None:
        """Return a file of a commit, or None if it has none. A link is refused: its target could change."""
        about = self.git.run(self.root, "ls-tree", commit, "--", path).decode().split()
        if not about:
            return None
        if not about[0].startswith("100"):
            raise BadInput(f"{path} is a link or a folder in {commit[:12]}.", "Make it a plain file.")
        return self.git.run(self.root, "cat-file", "blob", about[2])

    def is_checkout_of(self, folder: Path) -> bool:
        """Whether this is the clone at `folder`, or a worktree that that clone itself lists."""
        if folder == self.root:
            return True
        listed = self.git_dir / "gitdir"
        if self.git_dir.parent != folder / ".git/worktrees" or not listed.is_file():
            return False
        return (self.git_dir / os.fsdecode(listed.read_bytes()).rstrip("\n")).resolve() == self.root / ".git"

    def checkouts(self) -> list[Path]:
        """Return the folders of this clone's worktrees, the main one and this one among them."""
        listed = (
            os.fsdecode(file.read_bytes()).rstrip("\n") for file in self.common_dir.glob("worktrees/*/gitdir")
        )
        main = [self.common_dir.parent] if self.common_dir.name == ".git" else []
        return [self.root, *main, *(Path(each).parent for each in listed if os.path.isabs(each))]

    def branch(self) -> str | None:
        """Return the branch that is checked out, or None if HEAD is detached."""
        ref = os.fsdecode(self.git.run(self.root, "symbolic-ref", "--quiet", "HEAD", ok=(0, 1)))
        return ref.removesuffix("\n").removeprefix("refs/heads/") or None

    def origin(self) -> str | None:
        """Return the address of the remote `origin`, with a local path made absolute."""
        answer = self.git.run(self.root, "config", "--get", "remote.origin.url", ok=(0, 1))
        url = os.fsdecode(answer).removesuffix("\n")
        if url and ":" not in url:
            return str(self.root / url)
        return url or None

    def distance(self, one: str, other: str) -> int:
        """Return the number of commits that only one of the two has."""
        return int(self.git.run(self.root, "rev-list", "--count", f"{one}...{other}"))

    def history(self, commits: list[str], depth: int) -> dict[str, list[str]]:
        """Return the parents of each commit and its latest ancestors. A shallow boundary commit has none."""
        listings = (
            self.git.run(self.root, "rev-list", "--parents", f"--max-count={depth}", commit)
            for commit in commits
        )
        lines = (line.split() for listing in listings for line in listing.decode().splitlines())
        return {commit: parents for commit, *parents in lines}

    def edge(self) -> set[str]:
        """Return the commits whose parents a shallow clone lacks."""
        return set(self.read("shallow").decode().split())

    def tags(self) -> dict[str, tuple[str, str]]:
        """Return, for each tag's ref, the tag's id and the id of the object that it points to."""
        fields = "--format=%(refname) %(objectname) %(*objectname)"
        listing = os.fsdecode(self.git.run(self.root, "for-each-ref", fields, "refs/tags"))
        rows = (line.rstrip(" ").split(" ") for line in listing.split("\n")[:-1])
        return {ref: (ids[0], ids[-1]) for ref, *ids in rows}

    def read(self, name: str) -> bytes:
        """Return a file of the git directory, or b"" if it does not exist."""
        path = self.common_dir / name
        return path.read_bytes() if path.is_file() else b""

    def submodule(self, path: str) -> "Clone | None":
        """Return the clone that is checked out at `path`."""
        folder = self.root / path
        if folder.resolve() != folder or not os.path.exists(folder / ".git"):
            return None
        try:
            return Clone.find(self.git, folder)
        except BadInput:
            return None
