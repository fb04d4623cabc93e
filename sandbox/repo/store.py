"""The harness's own git directory. No sandbox sees it, and it borrows nothing from the user's clone."""

import hashlib
import itertools
import os
import re
import tempfile
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tenacity import retry, retry_if_exception, stop_after_attempt, wait_exponential

from sandbox.errors import BadInput, Unavailable
from sandbox.repo.clone import Clone
from sandbox.repo.git import GitFailed, split
from sandbox.source import Remote, Source

FILE, PROGRAM, LINK, SUBMODULE = "100644", "100755", "120000", "160000"
HISTORY_DEPTH = 500
WHOLE_HISTORY = 2**31 - 1  # git reads this depth as "all of it"
# Overrides every .gitattributes. Line endings and encodings are converted; no filter or driver is named.
RAW_ATTRIBUTES = "* -ident -filter !diff !merge !conflict-marker-size\n"


def _is_retryable(error: BaseException) -> bool:
    permanent = "could not read Username|Authentication failed|not found|remote ref|not our ref|run has ended"
    return isinstance(error, GitFailed) and not re.search(permanent, error.detail)


class Entry(NamedTuple):
    mode: str
    blob: str


class Store:
    """Stores commits in `history`, which sandboxes may read, and the harness's own objects elsewhere."""

    def __init__(self, clone: Clone, folder: Path) -> None:
        self.clone = clone
        self.history = folder / "history"
        self.git_dir = folder / "store"
        self.tags: dict[str, str] = {}
        self._commits: dict[str, str] = {}
        self._whole: list[str] = []  # the commits whose history `import_history` has loaded
        self._fetches = itertools.count()

    def load(self, source: Source) -> None:
        """Import the source's commits, from the clone and then from the remote."""
        (self.history / "pack").mkdir(parents=True)
        self.git_dir.mkdir(mode=0o700)
        self.run("init", "--bare", "--template=", f"--object-format={self.clone.object_format}")
        (self.git_dir / "info").mkdir()
        (self.git_dir / "info/attributes").write_text(RAW_ATTRIBUTES)
        (self.git_dir / "info/exclude").write_bytes(self.clone.read("info/exclude"))
        (self.git_dir / "objects/info/alternates").write_text("../../history\n")
        into = source.into.commit if source.into else source.commit
        names = {source.commit, source.trusted, source.setup or source.trusted, into}
        if not source.hide_later:
            names.add("HEAD")
        self._commits = {name: commit for name in names if (commit := self.clone.resolve(name))}
        depth = HISTORY_DEPTH
        if into != source.commit and {into, source.commit} <= self._commits.keys():
            depth += self.clone.distance(self._commits[into], self._commits[source.commit])
        if self._commits:
            self._import(sorted(set(self._commits.values())), depth)
        remote = source.remote
        if remote and any(self._commits.get(ref) != ref for ref in remote.refs):
            self._commits |= zip(remote.refs, self.fetch(remote, remote.refs, HISTORY_DEPTH), strict=True)

    def commit(self, name: str) -> str:
        """Return the id of one of the source's commits."""
        if name not in self._commits:
            fix = f"Check its spelling, or fetch it: `git fetch origin {name.removeprefix('origin/')}`."
            if name == "HEAD":
                fix = "Commit your files first."
            elif self.clone.resolve(f"refs/remotes/origin/{name}"):
                fix = f"Write `origin/{name}`."
            raise BadInput(f"{self.clone.root} has no commit {name}.", fix)
        return self._commits[name]

    @property
    def head(self) -> str | None:
        """The commit that the clone has checked out."""
        return self._commits.get("HEAD")

    @property
    def edge(self) -> bytes:
        """Git's `shallow` file: where the history stops."""
        path = self.git_dir / "shallow"
        return path.read_bytes() if path.exists() else b""

    def run(
        self,
        *args: str,
        stdin: bytes = b"",
        index: Path | None = None,
        work_tree: Path | None = None,
        env: Mapping[str, str] = {},
        settings: Mapping[str, str] = {},
        ok: tuple[int, ...] = (0,),
    ) -> bytes:
        places = {"GIT_DIR": self.git_dir, "GIT_INDEX_FILE": index, "GIT_WORK_TREE": work_tree}
        env = {**{name: str(path) for name, path in places.items() if path}, **env}
        folder = work_tree or self.git_dir
        return self.clone.git.run(folder, *args, stdin=stdin, env=env, settings=settings, ok=ok)

    @contextmanager
    def temporary(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.git_dir, prefix="tmp-") as folder:
            yield Path(folder)

    def tree(self, commit: str) -> str:
        return self.run("rev-parse", f"{commit}^{{tree}}").decode().strip()

    def diff(self, old: str, new: str, env: Mapping[str, str] = {}) -> bytes:
        """Return the diff between two trees or commits, for `git apply`."""
        return self.run("diff-tree", "-r", "--binary", "--full-index", "--no-renames", old, new, env=env)

    @staticmethod
    def borrowing(clone: Clone) -> dict[str, str]:
        """Return the variable with which one command reads the clone's objects.

        That command must write no object: git would touch the clone's pack that holds it.
        """
        objects = str(clone.common_dir / "objects").replace("\\", "\\\\").replace('"', '\\"')
        return {"GIT_ALTERNATE_OBJECT_DIRECTORIES": f'"{objects}"'}

    def entries(self, tree: str) -> dict[str, Entry]:
        rows = (row.partition("\t") for row in split(self.run("ls-tree", "-r", "-z", tree)))
        return {path: Entry(about[:6], about.rpartition(" ")[2]) for about, _, path in rows}

    def blobs(self, ids: Iterable[str]) -> dict[str, bytes]:
        wanted = sorted(set(ids))
        if not wanted:
            return {}
        output = self.run("cat-file", "--batch=%(objectsize)", stdin="\n".join(wanted).encode())
        found, start = {}, 0
        for blob in wanted:
            body = output.index(b"\n", start) + 1
            end = body + int(output[start:body])
            found[blob], start = output[body:end], end + 1
        return found

    def blob_id(self, content: bytes) -> str:
        return hashlib.new(self.clone.object_format, b"blob %d\0%b" % (len(content), content)).hexdigest()

    def add_blobs(self, contents: Sequence[bytes]) -> list[str]:
        if not contents:
            return []
        blobs = (
            b"blob\nmark :%d\ndata %d\n%b\nget-mark :%d\n" % (mark, len(content), content, mark)
            for mark, content in enumerate(contents, 1)
        )
        return self.run("fast-import", "--quiet", stdin=b"".join(blobs)).decode().split()

    def file(self, commit: str, path: str) -> bytes | None:
        """Return a file of a commit, following links that stay inside the commit."""
        request = os.fsencode(f"{commit}:{path}\n")
        output = self.run("cat-file", "--batch=%(objecttype)", "--follow-symlinks", stdin=request)
        kind, _, body = output.partition(b"\n")
        return body[:-1] if kind == b"blob" else None

    def grep(self, tree: str, *arguments: str, paths: Sequence[str] = ()) -> list[str]:
        """Return the files that match."""
        found = self.run("grep", "-lz", *arguments, tree, "--", *paths, ok=(0, 1))
        return [each.partition(":")[2] for each in split(found)]

    def contains(self, commit: str, text: str) -> bool:
        # git searches by line, so find the files by the longest line, then look for the whole text.
        line = os.fsencode(max(text.split("\n"), key=len))
        names = split(self.run("grep", "-lzF", "-f", "-", commit, stdin=line, ok=(0, 1)))
        return any(os.fsencode(text) in self.run("cat-file", "blob", name) for name in names)

    def import_tree(self, clone: Clone, commit: str) -> None:
        """Import the files of a submodule's commit, without its history."""
        self._pack(clone, [f"--shallow {commit}", commit], self.git_dir / "objects")

    def import_history(self, commit: str) -> None:
        """Import all that the clone has of a commit's history."""
        known = self.clone.history([commit], WHOLE_HISTORY).keys()
        old, cuts = set(self.edge.decode().split()), self.clone.edge() & known
        # What was fetched earlier may reach behind the clone's own edge.
        behind = {
            cut
            for cut in cuts - old
            if self.run("rev-parse", "-q", "--verify", f"{cut}^{{commit}}", ok=(0, 1))
        }
        edge = (old - known) | (cuts - behind)
        (self.git_dir / "shallow").write_text("".join(f"{each}\n" for each in sorted(edge)))
        if not edge:
            (self.git_dir / "shallow").unlink()
        loaded = [f"^{each}" for each in self._whole]
        self._pack(self.clone, [*(f"--shallow {cut}" for cut in cuts), commit, *loaded], self.history)
        self._whole.append(commit)

    def fetch_tags(self, remote: Remote) -> None:
        """Fetch every tag, with all its history. Raises `GitFailed`."""
        self._fetch_with_retries(remote, ["+refs/tags/*:refs/tags/*"], WHOLE_HISTORY)

    def _import(self, commits: list[str], depth: int) -> None:
        """Copy the objects reachable from these commits: no stash, staged file or other branch."""
        parents = self.clone.history(commits, depth)
        edge = self.clone.edge() & parents.keys()
        edge |= {commit for commit, own in parents.items() if not all(parent in parents for parent in own)}
        self.tags = {ref: own for ref, (own, marked) in self.clone.tags().items() if marked in parents}
        wanted = [*(f"--shallow {commit}" for commit in edge), *commits, *self.tags.values()]
        self._pack(self.clone, wanted, self.history)
        if edge:
            (self.git_dir / "shallow").write_text("".join(f"{commit}\n" for commit in sorted(edge)))
        # With refs, a fetch asks only for what is new.
        refs = "".join(f"{commit} refs/clone/{commit}\n" for commit in commits)
        (self.git_dir / "packed-refs").write_text(refs)

    def _pack(self, clone: Clone, wanted: list[str], objects: Path) -> None:
        self.run(
            *("pack-objects", "--quiet", "--revs", "--window=1", "--delta-base-offset"),
            "--missing=allow-any",  # a partial clone lacks old blobs
            str(objects / "pack/pack"),
            stdin="".join(f"{line}\n" for line in wanted).encode(),
            env=self.borrowing(clone),
        )

    def fetch(self, remote: Remote, wanted: Sequence[str], depth: int) -> list[str]:
        """Fetch refs or commit ids with `depth` commits of history each, and return their commits."""
        names = [f"refs/fetched/{next(self._fetches)}" for _ in wanted]
        refspecs = [f"{ref}:{name}" for ref, name in zip(wanted, names, strict=True)]
        try:
            self._fetch_with_retries(remote, refspecs, depth)
        except GitFailed as error:
            address = remote.url.rpartition("@")[2]  # a clone's origin may hold a password
            raise Unavailable(
                f"{', '.join(wanted)} could not be fetched from {address}: {error.detail}",
                "Check that the branch still exists and that the token has `contents: read`, then run again.",
            ) from None
        return self.run("rev-parse", *(f"{name}^{{commit}}" for name in names)).decode().split()

    @retry(
        retry=retry_if_exception(_is_retryable),
        stop=stop_after_attempt(4),
        wait=wait_exponential(0.25),
        reraise=True,
    )
    def _fetch_with_retries(self, remote: Remote, refspecs: list[str], depth: int) -> None:
        settings = {
            "http.followRedirects": "false",  # git would send the token on to the new address
            "http.lowSpeedLimit": "1",
            "http.lowSpeedTime": "60",
            "fetch.unpackLimit": "1",
        }
        if remote.token:
            basic = b64encode(f"x-access-token:{remote.token}".encode()).decode()
            settings["http.extraHeader"] = f"Authorization: Basic {basic}"
        self.run(
            *("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", f"--depth={depth}"),
            *("--", remote.url, *refspecs),
            env={"GIT_OBJECT_DIRECTORY": str(self.history)},
            settings=settings,
        )
