"""The bare repository behind the double."""

import subprocess
import uuid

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
        lines = self.text("for-each-ref", "--format=%(refname) %(objectname)").splitlines()
        pairs = (line.split(" ") for line in lines)
        return {name.removeprefix(prefix): sha for name, sha in pairs if name.startswith(prefix)}

    def kinds(self, names):
        """The type of each named object, or "missing"."""
        asked = "".join(f"{name}\n" for name in names).encode()
        return [
            line.split()[-1]
            for line in self.text("cat-file", "--batch-check=%(objecttype)", stdin=asked).splitlines()
        ]

    def is_ancestor(self, older, newer):
        return self.succeeds("merge-base", "--is-ancestor", older, newer)

    def blob(self, data):
        return self.text("hash-object", "-w", "--stdin", stdin=data)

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
