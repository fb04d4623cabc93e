"""A search for tokens in cloned dependencies, which `sandbox.deps.credential_search` has replaced."""

from collections.abc import Iterator
from pathlib import Path

from sandbox.deps.credentials import GIT_TOKEN
from sandbox.repo.folder import Folder
from sandbox.repo.globs import matching

_GIT_CONFIGS = (".git/config", "*/.git/config", "*/*/.git/config")


def stored_tokens(source: Path) -> Iterator[str]:
    """Yield the git configs of cloned dependencies where actions/checkout, pip or Composer left a token."""
    if source.name != "node_modules":
        for path, folder, _ in matching(_GIT_CONFIGS, {"": Folder(source)}):
            if GIT_TOKEN.search(folder.text(path)):
                yield path
