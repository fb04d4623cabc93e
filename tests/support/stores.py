"""The harness's git directory, without a workspace or a sandbox."""

import os
import tempfile
from pathlib import Path

from sandbox.repo.base import Base
from sandbox.repo.clone import Clone
from sandbox.repo.git import Git
from sandbox.repo.store import Store


def load_base(source, folder):
    """The commit that a run on `source` would start from."""
    clone = Clone.find(Git(os.environ, source.repo), source.repo)
    store = Store(clone, Path(tempfile.mkdtemp(dir=folder)))
    store.load(source)
    return Base(store, store.commit(source.commit))
