"""Finds what people's commits changed on a branch, as opposed to the harness's own commits."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from sandbox.repo.branch import Branch
from sandbox.repo.git import split
from sandbox.repo.store import Store

_GITHUB = "noreply@github.com"  # the committer of a commit that was made through the API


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
        return with_peoples_lines(earlier, written, content)


def with_peoples_lines(earlier: bytes, written: bytes, new: bytes) -> bytes:
    """Undo each edit from `written` to `new` that touches a line which people wrote since `earlier`.

    Lines that are added next to theirs, such as a skip marker, count too. A rewrite of the line next to
    theirs does not, though a merge by git would call it a conflict.
    """
    old, theirs, ours = (each.splitlines(keepends=True) for each in (earlier, written, new))
    edits = SequenceMatcher(None, old, theirs).get_opcodes()
    own = {line for tag, _, _, start, end in edits if tag != "equal" for line in range(start, end)}
    lines: list[bytes] = []
    for _, start, end, new_start, new_end in SequenceMatcher(None, theirs, ours).get_opcodes():
        margin = new_end - new_start > end - start or not b"".join(theirs[start:end]).strip()
        touches = not own.isdisjoint(range(start - margin, end + margin))
        lines += theirs[start:end] if touches else ours[new_start:new_end]
    return b"".join(lines)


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
