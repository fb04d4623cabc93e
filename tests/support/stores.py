"""The harness's git directory, without a workspace or a sandbox."""

import os
import tempfile
from pathlib import Path

from sandbox.repo.base import Base
from sandbox.repo.branch import find_branch
from sandbox.repo.clone import Clone
from sandbox.repo.git import Git
from sandbox.repo.store import Store


def load_branch(source, folder, environ=os.environ):
    """The store, and how the source's commit stands to its destination."""
    clone = Clone.find(Git(environ, source.repo), source.repo)
    store = Store(clone, Path(tempfile.mkdtemp(dir=folder)))
    store.load(source)
    return store, find_branch(store, source)


def load_base(source, folder):
    """The commit that a run on `source` would start from."""
    store, branch = load_branch(source, folder)
    return Base(store, branch.start if branch else store.commit(source.commit))
