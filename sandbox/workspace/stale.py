"""Detects that tests ran old code instead of the patched code.

Every changed file in a copy is newer than every build that came along, so any build tool will rebuild.
This module detects a test command that runs no build tool. Its guesses only hold a patch back. Breaking
the code, as `doctor` does, cannot replace them: it costs a run, and cannot tell stale from unused code.
"""

import glob
import json
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import PurePosixPath
from typing import Any

from sandbox.deps.installs import Installs
from sandbox.deps.site_packages import Package
from sandbox.patch import Patch
from sandbox.repo.base import Base
from sandbox.repo.folder import Folder, ancestors
from sandbox.repo.git import split
from sandbox.repo.globs import matching
from sandbox.workspace.checkout import Checkout
from sandbox.workspace.notes import listed
from sandbox.workspace.stale_python import installed_copy, old_built_files, old_installed_files

_C = (".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".pyx", ".pxd", ".f90")
_RUST = (".rs",)
_EXTENSIONS = (".so", ".pyd", ".node")
_PYTHON_MODULE = re.compile(r"\.(cpython-|abi3\.|pypy)[^/]*$")
_RECORD = (".dist-info/RECORD",)  # which an install writes
_OBJECTS = (".o", ".a", ".rlib", ".rmeta", ".d", *_EXTENSIONS)
_BUILD_MARKS = {"CMakeCache.txt": _C, "build.ninja": _C, ".rustc_info.json": _RUST}
_MANIFESTS = ("pyproject.toml", "setup.py", "package.json", "Cargo.toml", "CMakeLists.txt", "meson.build")


def stale_code(patch: Patch, checkout: Checkout) -> tuple[str, ...]:
    """Return the reasons why the tests that ran in `checkout` may have run old code."""
    check = _StaleCheck(patch, checkout)
    found = (*check.extensions(), *check.builds(), *check.python(), *check.node_copies(), *check.typescript())
    return tuple(dict.fromkeys(found))


def extension_sources(base: Base, installs: Installs) -> tuple[str, ...]:
    """Return the likeliest source of each extension. An edit of it shows whether a command rebuilds."""
    sources = set()
    for project, file in _extensions(base, installs.carried.paths, installs.packages):
        inside = (path for path in base.entries if path.startswith(f"{project}/".lstrip("/")))
        if candidates := [path for path in inside if path.endswith(_C + _RUST)]:
            sources.add(min(candidates, key=partial(_unlikeliness, file)))
    return tuple(sorted(sources))


def _unlikeliness(extension: str, source: str) -> tuple[bool, bool, bool, str]:
    def stem(path: str) -> str:
        return posixpath.basename(_stem(path)).strip("_")

    return (
        stem(source) not in (stem(extension), "lib"),
        "test" in source,
        source.endswith((".h", ".hpp")),
        source,
    )


def _extensions(base: Base, carried: Iterable[str], packages: Iterable[Package]) -> list[tuple[str, str]]:
    """Return the project folder and the path of each compiled extension that the tests can import."""
    files = [(_project(base, path), path) for path in carried if path.endswith(_EXTENSIONS)]
    for package in packages:
        if not package.built:
            files += [
                (package.project, file) for file in package.installed.code if file.endswith(_EXTENSIONS)
            ]
    return files


def _stem(file: str) -> str:
    """Return `calc/fast` for `calc/fast.abi3.so`."""
    folder, name = posixpath.split(file)
    return posixpath.join(folder, name.partition(".")[0])


def _project(base: Base, path: str) -> str:
    """Return the nearest folder above `path` that has a build of its own."""
    marked = (
        folder for folder in ancestors(path) if any(f"{folder}/{name}" in base.entries for name in _MANIFESTS)
    )
    return next(marked, "")


def _not_rebuilt(sources: Sequence[str], built: str) -> str:
    return (
        f"{listed(sources)} changed, but the test command did not rebuild {built}. "
        "Put the build step before the tests, joined by `&&`. If it is there, it does not compile that code."
    )


class _StaleCheck:
    def __init__(self, patch: Patch, checkout: Checkout) -> None:
        self._checkout, self._base, self._installs = checkout, checkout.base, checkout.installs
        # On a pull request, the installs are the default branch's: its own changes count too.
        self._trees = trees = (self._installs.tree, patch.tree)
        self._changed = split(self._base.store.run("diff-tree", "-r", "-z", "--name-only", *trees))

    def extensions(self) -> Iterator[str]:
        """Python finds a module beside the source before one that the command installs elsewhere."""
        found = _extensions(self._base, self._checkout.carried, self._packages())
        written = {_stem(path) for path in self._written if path.endswith(_EXTENSIONS)}
        for project, file in found:
            sources = self._sources(project, _C + _RUST)
            sources += (path for path in self._changed if path == f"{_stem(file)}.py")  # as mypyc compiles
            in_place = {_stem(each) for folder, each in found if folder == project and self._is_module(each)}
            if sources and not (written & in_place if in_place else written):
                yield _not_rebuilt(sources, file)

    def _is_module(self, file: str) -> bool:
        return file in self._checkout.carried and bool(_PYTHON_MODULE.search(file))

    def builds(self) -> Iterator[str]:
        for path in self._checkout.carried:
            for mark, kinds in _BUILD_MARKS.items():
                sources = self._sources(_project(self._base, path), kinds) if self._find(path, mark) else []
                if sources and not self._wrote(_OBJECTS):
                    yield _not_rebuilt(sources, path)

    def python(self) -> Iterator[str]:
        """Report what an install has copied from the source, and no import path can replace."""
        for package in self._packages():
            changed = [path for path in self._changed if PurePosixPath(path).is_relative_to(package.project)]
            yield from old_built_files(package, changed, self._versions)
            if (old := [*old_installed_files(package, changed, self._versions)]) and not self._wrote(_RECORD):
                yield from old

    def node_copies(self) -> Iterator[str]:
        """Report `file:` dependencies that Yarn, pnpm or `npm --install-links` copied."""
        for modules in self._checkout.carried:
            for name, folder in self._local_dependencies(modules):
                manifest = f"{name}/package.json"
                sources = self._sources(folder, (".js", ".cjs", ".mjs", ".json", ".ts"))
                copied = sources and self._find(modules, manifest, f".pnpm/*file+*/node_modules/{manifest}")
                if copied and not self._wrote((f"/{manifest}",)):
                    yield installed_copy(sources, name, "Make it a workspace, or depend on it with `link:`.")

    def typescript(self) -> Iterator[str]:
        """Report old compiler output, but only if it is imported: most runners compile as they go."""
        for output in self._checkout.carried:
            project, _, last = output.rpartition("/")
            if last not in ("dist", "lib", "build", "out"):
                continue
            sources = self._sources(project, (".ts", ".tsx"))
            built = [
                path
                for path in sources
                if self._find(output, f"**/{glob.escape(PurePosixPath(path).stem)}.*js")
            ]
            rebuilt = built and any(path.startswith(f"{output}/") for path in self._written)
            if built and not rebuilt and self._is_imported(project, last):
                yield _not_rebuilt(built, output)

    @cached_property
    def _written(self) -> list[str]:
        return list(self._checkout.written())

    def _wrote(self, endings: tuple[str, ...]) -> bool:
        return any(path.endswith(endings) for path in self._written)

    def _versions(self, path: str) -> list[bytes]:
        return [self._base.store.file(tree, path) or b"" for tree in self._trees]

    def _sources(self, project: str, endings: tuple[str, ...]) -> list[str]:
        prefix = f"{project}/" if project else ""
        return [path for path in self._changed if path.startswith(prefix) and path.endswith(endings)]

    def _packages(self) -> Iterator[Package]:
        """Yield the installed copies, less those of tox environments that did not run. tox logs every run."""
        for package in self._installs.packages:
            is_tox = PurePosixPath(package.session).parent.name == ".tox"
            if not is_tox or any(path.startswith(f"{package.session}/log/") for path in self._written):
                yield package

    def _find(self, carried: str, *globs: str) -> bool:
        return any(
            any(matching(globs, {"": Folder(layer)})) for layer in self._installs.carried.sources(carried)
        )

    def _manifest(self, project: str) -> dict[str, Any]:
        with suppress(ValueError, TypeError):
            path = str(PurePosixPath(project, "package.json"))
            return dict(json.loads(self._base.store.file(self._base.commit, path) or b""))
        return {}

    def _local_dependencies(self, modules: str) -> Iterator[tuple[str, str]]:
        project, _, last = modules.rpartition("/")
        manifest = self._manifest(project) if last == "node_modules" else {}
        for table in (manifest.get("dependencies"), manifest.get("devDependencies")):
            for name, wanted in table.items() if isinstance(table, dict) else ():
                if str(wanted).startswith("file:"):
                    yield name, posixpath.normpath(posixpath.join(project, wanted.removeprefix("file:")))

    def _is_imported(self, project: str, output: str) -> bool:
        """Whether a test of the package, or another package of the workspace, imports the output."""

        def search(*arguments: str) -> list[str]:
            return split(self._base.store.run("grep", "-lz", *arguments, ok=(0, 1)))

        commit, name = self._base.commit, self._manifest(project).get("name")
        relative = rf"""(from|import|require)[ (]*['"](\.\.?/)+{output}['"/]"""
        importers = search("-E", relative, commit, "--", f":(literal){project or '.'}")
        dependents = search("-F", f'"{name}":', commit, "--", "*package.json") if project and name else []
        return bool(dependents) or any("test" in path or "spec" in path for path in importers)
