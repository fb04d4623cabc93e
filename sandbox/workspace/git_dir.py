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


def make_git_dir(root: Path, base: Base, excluded: Iterable[str]) -> None:
    """Make a `.git` that has the history and accepts commits, with no remote, hook or credential."""
    store = base.store
    extension = "[extensions]\nobjectFormat = sha256\n" if store.clone.object_format == "sha256" else ""
    files = {
        "HEAD": "ref: refs/heads/glovebox\n",
        "refs/heads/glovebox": f"{base.commit}\n",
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
