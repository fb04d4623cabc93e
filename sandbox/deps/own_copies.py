"""Finds the project's own code among what is installed, where it may be newer than the commit in hand."""

import glob
import json
import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

from sandbox.deps.distributions import OwnDistributions
from sandbox.repo.base import Base

# Each is relative to a mounted or carried folder, which may be a prefix, its `lib`, or a folder of prefixes.
_PREFIXES = ("", "*/", "envs/*/", "*/envs/*/")
_SITES = ("*-packages", "python*/*-packages", *(f"{each}lib/python*/*-packages" for each in _PREFIXES))
_GEMS = ("", "ruby/*/", "bundle/ruby/*/", "ruby/gems/*/", *(f"{each}lib/ruby/gems/*/" for each in _PREFIXES))
_NODE = ("node_modules/", *(f"{each}lib/node_modules/" for each in _PREFIXES))
# What tools made of the project's code, by the name of the folder that holds it.
_MADE = {
    ".tox": (".tmp", "dist", ".pkg*/dist", ".pkg*/.meta", "*/log", "*/tmp"),
    ".nox": ("*/tmp",),
    "node_modules": (".cache", ".vite*", ".tmp"),
    "caches": ("build-cache-*",),  # Gradle's
}
_NOT_PACKAGES = ("test", "tests", "docs", "examples", "scripts", "tools", "benchmarks")
_MANIFEST_DEPTH = 3  # deeper ones are test fixtures


class OwnCopies:
    """Knows the project's packages by the manifests of `base`."""

    def __init__(self, base: Base) -> None:
        self._base = base
        self._distributions = OwnDistributions(base)
        self._modules = {*_python_packages(base.entries)}
        self._node = {*self._node_names()}
        self._globs = [*self._crates(), *self._go_modules(), *self._maven_artifacts(), *self._gems()]
        self._globs += (f"{folder}{name}" for folder in _NODE for name in self._node)

    def find(self, root: Path) -> Iterator[Path]:
        """Yield the files and folders under `root` that hold the project's code. Links hold none."""
        globs = [*self._globs, *_MADE.get(root.name, ())]
        if root.name == "node_modules":
            globs += (f"{folder}{name}" for folder in ("", "**/node_modules/") for name in self._node)
        found = [path for pattern in globs for path in root.glob(pattern)]
        for site in self.sites(root):
            found += self._python(site)
        yield from (path for path in found if path.exists() and not _through_link(path, root))

    def sites(self, root: Path) -> set[Path]:
        return {site for pattern in _SITES for site in root.glob(pattern) if not _through_link(site, root)}

    def descriptions(self, root: Path) -> Iterator[Path]:
        """Yield the metadata files that hold the project's README."""
        for site in self.sites(root):
            yield from (site / info / "METADATA" for info in self._distributions.files(site))

    def _python(self, site: Path) -> Iterator[Path]:
        yield from (site / name for name in self._modules if os.path.exists(site / name / "__init__.py"))
        for files in self._distributions.files(site).values():
            packages = {PurePosixPath(file).parent for file in files if file.endswith("/__init__.py")}
            for file in map(PurePosixPath, files):
                # A folder above a package may be a namespace that other distributions share.
                outermost = next((each for each in reversed(file.parents) if each in packages), file)
                yield site / outermost
                if outermost == file:
                    yield from (site / file.parent).glob(f"__pycache__/{glob.escape(file.stem)}.*")

    def _node_names(self) -> Iterator[str]:
        for text in self._manifests("package.json"):
            with suppress(ValueError, KeyError, TypeError):
                yield from _plain(json.loads(text)["name"])

    def _crates(self) -> Iterator[str]:
        """A release that the commit's own lock file names is older than the commit, and is needed."""
        locked = "".join(self._manifests("Cargo.lock"))
        for text in self._manifests("Cargo.toml"):
            with suppress(ValueError, KeyError, TypeError):
                for name in _plain(tomllib.loads(text)["package"]["name"]):
                    yield from (f"{folder}/{name}-{'[0-9a-f]' * 16}" for folder in ("db", "checkouts"))
                    if not re.search(rf'name = "{re.escape(name)}"\s+version = "\S+"\s+source', locked):
                        yield from (f"{folder}/*/{name}-[0-9]*.[0-9]*" for folder in ("src", "cache"))

    def _go_modules(self) -> Iterator[str]:
        for text in self._manifests("go.mod"):
            for module in re.findall(r'(?m)^module\s+"?([^\s"]+)', text):
                for name in _plain(module):
                    escaped = "".join(f"!{each.lower()}" if each.isupper() else each for each in name)
                    yield from (f"{escaped}@*", f"cache/download/{escaped}/@v")

    def _maven_artifacts(self) -> Iterator[str]:
        for text in self._manifests("pom.xml"):
            with suppress(ElementTree.ParseError):
                pom = ElementTree.fromstring(text)
                group = pom.findtext("{*}groupId") or pom.findtext("{*}parent/{*}groupId") or ""
                yield from _plain(f"{group.replace('.', '/')}/{pom.findtext('{*}artifactId')}")

    def _gems(self) -> Iterator[str]:
        specs = (PurePosixPath(path).stem for path in self._base.entries if path.endswith(".gemspec"))
        for name in (name for spec in specs for name in _plain(spec)):
            yield from (f"{home}{kind}/{name}-[0-9]*" for home in _GEMS for kind in ("gems", "cache", "doc"))

    def _manifests(self, name: str) -> list[str]:
        blobs = (
            entry.blob
            for path, entry in self._base.entries.items()
            if path.rpartition("/")[2] == name and path.count("/") <= _MANIFEST_DEPTH
        )
        return [blob.decode("utf-8-sig", "replace") for blob in self._base.store.blobs(blobs).values()]


def _python_packages(tracked: Iterable[str]) -> Iterator[str]:
    """Yield the packages at the top or in `src`. An install by a system's package manager has no RECORD."""
    for path in tracked:
        name, _, rest = path.removeprefix("src/").partition("/")
        if rest == "__init__.py" and name not in _NOT_PACKAGES:
            yield name


def _plain(name: str) -> list[str]:
    """Return a name from a manifest in a list, if it is a relative path with no wildcard. Else return []."""
    return re.findall(r"\A[\w@][\w.~-]*(?:/\w[\w.~-]*)*\Z", name)


def _through_link(path: Path, root: Path) -> bool:
    return path.resolve() != root.resolve() / path.relative_to(root)
