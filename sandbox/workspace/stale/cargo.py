"""Whether a test run could have used what Cargo built from a changed source."""

import os
import posixpath
import re
from collections.abc import Sequence

from sandbox.repo.store import LINK
from sandbox.workspace.stale.tested_copy import TestedCopy

_OF_A_DEPENDENCY = re.compile(r"/.*/registry/src/")  # the project's own files have relative paths
_NOT_RUN = (":!*.rs", ":!*.md", ":!*.rst", ":!*.min.js", ":!*ignore", ":!*Dockerfile*", ":!.github")


def old_inputs(copy: TestedCopy, folder: str, sources: Sequence[str]) -> list[str]:
    """Return those of the sources whose output in Cargo's folder the run may have used."""
    if not _may_use(copy, posixpath.basename(folder)):
        return []
    lists = (copy.text(folder, path.removeprefix(f"{folder}/")) for path in copy.find(folder, "**/*.d"))
    words = {word.rstrip(":") for text in lists for word in text.split() if not _OF_A_DEPENDENCY.match(word)}
    inputs = set(map(posixpath.basename, words))
    return [path for path in sources if not words or posixpath.basename(path) in inputs]


def _may_use(copy: TestedCopy, name: str) -> bool:
    """Tests in another language reach a program there only by a path that something names."""
    name = re.escape(name)
    links = copy.base.store.blobs(each.blob for each in copy.base.entries.values() if each.mode == LINK)
    told = [copy.how_it_ran, *map(os.fsdecode, links.values())]
    if any(re.search(rf"(?<![\w.])cargo |\b{name}(/|$)", text) for text in told):
        return True
    in_a_file = rf"""(^|[^[:alnum:]_]){name}(/|["']([^]:]|$))|TARGET_DIR|target_directory"""
    return bool(copy.grep("-IE", in_a_file, paths=(".", *_NOT_RUN)))
