"""Finds what people's commits changed on a branch, as opposed to the harness's own commits."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from sandbox.repo.branch import Branch
from sandbox.repo.git import split
from sandbox.repo.store import Store

_GITHUB = "noreply@github.com"  # the committer of a commit that was made through the API
_CANNOT_MERGE = 255  # `git merge-file` refuses binary files


@dataclass(frozen=True)
class PeoplesFiles:
    """The files that people's commits changed."""

    store: Store = field(repr=False)
    head: str
    first_commits: Mapping[str, str]  # for each path, the first of those commits that changed it

    def reapplied(self, path: str, content: bytes | None) -> bytes:
        """Return `content` with people's changes to the file made again. Theirs win in a conflict."""
        written = self.store.file(self.head, path) or b""
        if content is None:
            return written
        earlier = self.store.file(f"{self.first_commits[path]}^", path) or b""
        with self.store.temporary() as folder:
            versions = {folder / "written": written, folder / "earlier": earlier, folder / "new": content}
            for file, data in versions.items():
                file.write_bytes(data)
            self.store.run("merge-file", "--ours", *map(str, versions), ok=(0, _CANNOT_MERGE))
            return (folder / "written").read_bytes()


def peoples_files(store: Store, branch: Branch, trailer: str) -> PeoplesFiles:
    """A commit is a person's unless it has `trailer` and was not amended. A merge has only its own edits."""
    command = ("log", "-z", "--reverse", "--topo-order", "--format=%H%n%ae%n%ce%n%at%n%ct%n%B")
    commits = []
    for record in split(store.run(*command, branch.head, "--not", branch.merge_base)):
        commit, author, committer, authored, committed, message = record.split("\n", 5)
        amended = committer not in (author, _GITHUB) or authored != committed
        if amended or f"\n{trailer}: " not in message:
            commits.append(commit)
    listing = ("diff-tree", "--stdin", "-r", "-c", "-z", "--name-only", "--no-renames")
    first_commits: dict[str, str] = {}
    known, commit = set(commits), ""
    for word in split(store.run(*listing, stdin="".join(f"{each}\n" for each in commits).encode())):
        if word in known:
            commit = word
        else:
            first_commits.setdefault(word, commit)
    return PeoplesFiles(store, branch.head, first_commits)
