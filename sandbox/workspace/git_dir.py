"""The `.git` folder that a sandbox sees."""

import os
from collections.abc import Iterable
from pathlib import Path

from sandbox.repo.base import Base
from sandbox.repo.store import RAW_ATTRIBUTES

HISTORY = "/glovebox/history"
_GIT_CONFIG = """\
[core]
repositoryformatversion = {version}
# The files changed owner after the index was written.
checkStat = minimal
trustctime = false
[gc]
auto = 0
"""


def make_git_dir(root: Path, base: Base, excluded: Iterable[str], tree: str | None) -> None:
    """Make a `.git` that has the history and accepts commits, with no remote, hook or credential.

    A `tree` becomes one more commit.
    """
    store, head = base.store, _commit(root, base, tree) if tree else base.commit
    extension = "[extensions]\nobjectFormat = sha256\n" if store.clone.object_format == "sha256" else ""
    files = {
        "HEAD": "ref: refs/heads/glovebox\n",
        "refs/heads/glovebox": f"{head}\n",
        "packed-refs": "".join(f"{tag} {ref}\n" for ref, tag in store.tags.items()),
        "config": _GIT_CONFIG.format(version=int(bool(extension))) + extension,
        "objects/info/alternates": f"{HISTORY}\n",
        "info/attributes": RAW_ATTRIBUTES,
        "info/exclude": "".join(f"/{path}\n" for path in excluded),
        "shallow": store.edge.decode(),
    }
    for name, text in files.items():
        if text:
            (root / ".git" / name).parent.mkdir(parents=True, exist_ok=True)
            (root / ".git" / name).write_bytes(os.fsencode(text))
    (root / ".git/glovebox").mkdir()


def _commit(root: Path, base: Base, tree: str) -> str:
    """It has the base's author, dates and message, so a test that reads the log sees no difference there."""
    run = base.store.run
    headers, _, message = run("cat-file", "commit", base.commit).partition(b"\n\n")
    kept = [
        line for line in headers.split(b"\n") if line.startswith((b"author ", b"committer ", b"encoding "))
    ]
    text = b"\n".join([f"tree {tree}\nparent {base.commit}".encode(), *kept, b"", message])
    made = run("hash-object", "-w", "-t", "commit", "--literally", "--stdin", stdin=text)
    (packs := root / ".git/objects/pack").mkdir(parents=True)  # no sandbox sees the harness's own objects
    run("pack-objects", "--quiet", "--revs", f"{packs}/pack", stdin=made + f"^{base.commit}\n".encode())
    return made.decode().strip()
