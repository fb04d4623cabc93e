"""Ignored sources that came along with the builds, and that the patch needs though no commit has them."""

import os
import posixpath
import re
from collections.abc import Iterator

from sandbox.workspace.stale.tested_copy import PROGRAMS, TestedCopy

# A common .gitignore hides these at any depth, so a package that a person writes there passes for a build.
_HIDDEN = ("lib", "build", "dist", "target", "out", "obj")


def reasons(copy: TestedCopy) -> Iterator[str]:
    for folder in (path for path in copy.carried if posixpath.basename(path) in _HIDDEN):
        yield from _newly_imported(copy, folder)
    for path in sorted(copy.deleted.intersection(copy.carried)):
        if path.endswith(PROGRAMS) and copy.old_output(path, [path]):
            yield (
                f"{path} is deleted from git, but the tests still had it as an ignored file. "
                "Delete it in your clone too, or make it in the test command."
            )


def _newly_imported(copy: TestedCopy, folder: str) -> Iterator[str]:
    endings = PROGRAMS if f"/{folder}".endswith("/src/lib") else (".py",)
    for path in copy.changed("", endings):
        old, new = (_modules(os.fsdecode(text), posixpath.basename(folder)) for text in copy.versions(path))
        # Not at any depth, where a build has copies of the source.
        globs = [glob for name in sorted(new - old) for glob in (f"{name}.*", f"{name}/__init__.py")]
        for file in copy.find(folder, *globs):
            if file.endswith(endings) and file not in copy.written:
                yield (
                    f"{path} now needs {file}, which git ignores. "
                    "Add it with `git add -f`, or make it in the test command."
                )


def _modules(text: str, package: str) -> set[str]:
    """Return the names that the text takes from a package, with `__init__` if it imports that at all."""
    names = set(re.findall(rf"\b{package}(?:[./]| import )([\w-]+)", text))
    is_imported = re.search(rf"(?m)^\s*(from|import) .*\b{package}\b", text)
    return names | ({"__init__"} if is_imported else set())
