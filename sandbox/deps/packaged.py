"""Tells a package's own files, such as its test keys, from files that a user put beside them."""

import re
from pathlib import Path

from sandbox.repo.folder import Folder

SITES = ("site-packages", "dist-packages")
_PACKAGE_FOLDERS = (*SITES, "node_modules", "bower_components", "vendor", "gems", "deps", "_deps", "Pods")
_SAMPLE_FOLDERS = ("test", "spec", "fixture", "example", "sample", "demo", "cert", "ssl")
# The tests of Python's and Go's standard libraries.
_STANDARD_TESTS = re.compile(r"(?:\A|/)(?:(?:python|pypy)[\d.]+t?/test|testdata)/")


def in_package(path: str) -> bool:
    return bool(_folders_in_package(path))


def is_sample(path: str) -> bool:
    """Whether the file lies among a package's tests or samples."""
    if ".git/" in path:
        return False
    _, *folders = _folders_in_package(path) or [""]
    return any(folder.strip("_").startswith(_SAMPLE_FOLDERS) for folder in folders) or bool(
        _STANDARD_TESTS.search(path)
    )


def recorded_files(site: str) -> set[str]:
    """Return the files that Python's installers put in a site-packages folder, relative to it."""
    folder = Folder(Path(site))
    records = (folder.text(f"{info.name}/RECORD") for info in folder.root.glob("*.dist-info"))
    return {row.rsplit(",", 2)[0].strip('"') for record in records for row in record.splitlines()}


def _folders_in_package(path: str) -> list[str]:
    """Return the folders from the innermost package down to the file. The first is the package's own."""
    folders = path.split("/")[:-1]
    for depth in reversed(range(len(folders) - 1)):
        if folders[depth] in _PACKAGE_FOLDERS:
            return folders[depth + 1 :]
    return []
