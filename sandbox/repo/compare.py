"""A pull request's diff, made with git because the API's diff stops at 3,000 files."""

import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from sandbox.repo.clone import Clone
from sandbox.repo.git import Git
from sandbox.repo.store import Store
from sandbox.source import Source


def diff_between(source: Source, base: str, environ: Mapping[str, str], limit: int) -> str:
    """Return a summary and the diff of `source.commit` since its merge base with `base`, cut at `limit`."""
    clone = Clone.find(Git(environ, source.repo), source.repo)
    with tempfile.TemporaryDirectory(prefix="glovebox-") as folder:
        store = Store(clone, Path(folder))
        store.load(replace(source, trusted=base))
        start, head = store.commit(base), store.commit(source.commit)
        fork = store.run("merge-base", start, head, ok=(0, 1)).decode().strip() or start
        summary = ("--stat=160", "--stat-count=300")
        diff = store.run(
            "diff-tree", *summary, "--patch", "-M", fork, head, settings={"core.quotePath": "false"}
        )
    rest = f"\n[{len(diff) - limit:,} more bytes of the diff are left out]" if len(diff) > limit else ""
    return diff[:limit].decode(errors="replace") + rest
