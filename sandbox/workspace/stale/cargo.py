"""Whether a test run could have used what Cargo built from a changed source."""

import posixpath
import re
from collections.abc import Sequence

from sandbox.workspace.stale.tested_copy import TestedCopy

_NOT_RUN = (":!*.md", ":!*.rst", ":!*ignore", ":!*Dockerfile*", ":!.github")


def old_inputs(copy: TestedCopy, folder: str, sources: Sequence[str]) -> list[str]:
    """Return those of the sources whose output in Cargo's folder the run may have used."""
    if not _may_use(copy, posixpath.basename(folder)):
        return []
    lists = (copy.text(folder, path.removeprefix(f"{folder}/")) for path in copy.find(folder, "**/*.d"))
    words = {word.rstrip(":") for text in lists for word in text.split() if "/registry/" not in word}
    inputs = set(map(posixpath.basename, words))
    return [path for path in sources if not words or posixpath.basename(path) in inputs]


def _may_use(copy: TestedCopy, name: str) -> bool:
    """Tests in another language reach a program there only by a path that something names."""
    name = re.escape(name)
    path = rf"""(^|[^[:alnum:]_]){name}(/|["'] *[,/)])|TARGET_DIR|target_directory"""
    is_told = re.search(rf"(?<![\w.])cargo |\b{name}/", copy.how_it_ran)
    return bool(is_told or copy.grep("-IE", path, paths=(".", *_NOT_RUN)))
