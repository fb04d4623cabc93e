"""The bare repository behind the double. The commonest calls skip git: a process costs milliseconds."""

import hashlib
import subprocess
import uuid
import zlib
from pathlib import Path

from tests.support.repos import GIT_ENV


class GitFailed(Exception):
    pass


class Bare:
    def __init__(self, path, source):
        self.path = path
        path.mkdir(parents=True)
        self.run("clone", "--quiet", "--bare", "--template=", str(source), ".")

    def run(self, *args, stdin=b"", env=None):
        command = ["git", "-c", "safe.bareRepository=all", *args]
        done = subprocess.run(
            command, cwd=self.path, input=stdin, env=GIT_ENV | (env or {}), capture_output=True
        )
        if done.returncode:
            raise GitFailed(done.stderr.decode(errors="replace"))
        return done.stdout

    def text(self, *args, **options):
        return self.run(*args, **options).decode(errors="surrogateescape").strip()

    def succeeds(self, *args):
        try:
            self.run(*args)
        except GitFailed:
            return False
        return True

    def refs(self, prefix="refs/"):
        packed = self.path / "packed-refs"
        lines = packed.read_text().splitlines() if packed.exists() else []
        found = {line[41:]: line[:40] for line in lines if line[0] not in "#^"}
        for path in filter(Path.is_file, (self.path / "refs").rglob("*")):
            found[path.relative_to(self.path).as_posix()] = path.read_text().strip()
        return {name.removeprefix(prefix): found[name] for name in sorted(found) if name.startswith(prefix)}

    def kind(self, sha):
        """The object's type, or "missing"."""
        if (loose := self._loose(sha)).exists():
            return zlib.decompressobj().decompress(loose.read_bytes(), 32).split()[0].decode()
        return self.text("cat-file", "--batch-check=%(objecttype)", stdin=f"{sha}\n".encode()).split()[-1]

    def _loose(self, sha):
        return self.path / "objects" / sha[:2] / sha[2:]

    def is_ancestor(self, older, newer):
        return self.succeeds("merge-base", "--is-ancestor", older, newer)

    def blob(self, data):
        stored = b"blob %d\0%b" % (len(data), data)
        sha = hashlib.sha1(stored).hexdigest()
        if not (loose := self._loose(sha)).exists():
            loose.parent.mkdir(exist_ok=True)
            loose.write_bytes(zlib.compress(stored))
        return sha

    def entries(self, tree, *flags):
        """(mode, type, sha, path) of each entry."""
        lines = self.run("ls-tree", "-z", *flags, tree).decode(errors="replace").split("\0")[:-1]
        return [(*line.split("\t", 1)[0].split(), line.split("\t", 1)[1]) for line in lines]

    def tree(self, base, entries):
        """Write `base` with (mode, sha, path) entries laid over it in order. A sha of None deletes."""
        index = self.path / f"index-{uuid.uuid4().hex}"
        env = {"GIT_INDEX_FILE": str(index)}
        lines = "".join(f"{mode if sha else 0} {sha or '0' * 40}\t{path}\0" for mode, sha, path in entries)
        try:
            self.run("read-tree", base or "--empty", env=env)
            self.run("update-index", "-z", "--index-info", stdin=lines.encode(), env=env)
            return self.text("write-tree", env=env)
        finally:
            index.unlink(missing_ok=True)

    def commit(self, tree, parents, message, author, committer):
        env = {
            f"GIT_{role}_{key.upper()}": value
            for role, person in (("AUTHOR", author), ("COMMITTER", committer))
            for key, value in person.items()
        }
        flags = [flag for parent in parents for flag in ("-p", parent)]
        return self.text("commit-tree", *flags, tree, stdin=message.encode(), env=env)
