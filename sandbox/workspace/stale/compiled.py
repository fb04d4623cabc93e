"""C, C++, Cython and Rust that the test command did not compile again."""

import glob
import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import partial

from sandbox.deps.ignored_files import DEPENDENCIES
from sandbox.deps.installs import Installs
from sandbox.deps.site_packages import Package
from sandbox.repo.base import Base
from sandbox.repo.folder import ancestors
from sandbox.workspace.stale.tested_copy import TestedCopy, left_behind, not_rebuilt, stem_of

_C = (".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".pyx", ".pxd", ".f90")
_RUST = (".rs",)
_EXTENSIONS = (".so", ".pyd", ".node")
_PYTHON_MODULE = re.compile(r"\.(cpython-|abi3\.|pypy)[^/]*$")
_OBJECTS = (".o", ".a", ".rlib", ".rmeta", ".d", *_EXTENSIONS)
_BUILD_MARKS = {"CMakeCache.txt": _C, "build.ninja": _C, ".rustc_info.json": _RUST}
_MANIFESTS = ("pyproject.toml", "setup.py", "package.json", "Cargo.toml", "CMakeLists.txt", "meson.build")
_CACHED = re.compile(rb"(?im)^\s*(?:option\s*\([^)]*|set\s*\([^)]*\sCACHE\s)")
_MAKEFILES = (":(glob)**/[Mm]akefile", "*.mk")


def reasons(copy: TestedCopy) -> Iterator[str]:
    yield from _old_extensions(copy)
    yield from _old_builds(copy)
    yield from _old_options(copy)
    yield from _objects_without_source(copy)


def _old_extensions(copy: TestedCopy) -> Iterator[str]:
    """Python finds a module beside the source before one that the command installs elsewhere."""
    found = _extensions(copy.base, copy.carried, copy.packages())
    for project, file in found:
        sources = copy.changed(project, _C + _RUST)
        sources += (path for path in copy.changed(project) if path == f"{_module(file)}.py")  # as by mypyc
        if not sources:
            continue
        own = (each for folder, each in found if folder == project and each in copy.carried)
        in_place = {_module(each) for each in own if _PYTHON_MODULE.search(each)}
        written = {_module(path) for path in copy.written if path.endswith(_EXTENSIONS)}
        if not (written & in_place if in_place else written):
            yield not_rebuilt(sources, file)


def _old_builds(copy: TestedCopy) -> Iterator[str]:
    for path in copy.carried:
        for mark, kinds in _BUILD_MARKS.items():
            sources = copy.changed(_project(copy.base, path), kinds) if copy.find(path, mark) else []
            if sources and not copy.wrote(*_OBJECTS):
                yield not_rebuilt(sources, path)


def _old_options(copy: TestedCopy) -> Iterator[str]:
    """CMake keeps an option's first value. It writes CMakeSystem.cmake only when it starts from nothing."""
    for path in copy.changed("", ("CMakeLists.txt", ".cmake")):
        old, new = (
            {b" ".join(each.split()) for each in _CACHED.findall(text)} for text in copy.versions(path)
        )
        caches = [cache for folder in copy.carried for cache in copy.find(folder, "CMakeCache.txt")]
        if old - new and caches and not copy.wrote("/CMakeSystem.cmake"):
            yield (
                f"{path} changes an option, but {caches[0]} keeps one value for the base and the patch. "
                "Configure with `cmake --fresh` in the test command."
            )


def _objects_without_source(copy: TestedCopy) -> Iterator[str]:
    """make takes an object file that it cannot make for up to date."""
    for source in copy.deleted(_C):
        name = f"{stem_of(source)}.o"
        objects = [path for path in copy.carried if posixpath.basename(path) == name]
        objects += (
            file
            for folder in copy.carried
            if not DEPENDENCIES.match(folder)
            for file in copy.find(folder, f"**/{glob.escape(name)}")
        )
        objects = [path for path in objects if copy.remains(path) and path not in copy.written]
        if objects and copy.grep("-wF", "-e", name, "-e", posixpath.basename(source), paths=_MAKEFILES):
            yield left_behind(source, objects[0])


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
        return stem_of(path).strip("_")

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


def _module(file: str) -> str:
    return posixpath.join(posixpath.dirname(file), stem_of(file))


def _project(base: Base, path: str) -> str:
    """Return the nearest folder above `path` that has a build of its own."""
    marked = (
        folder for folder in ancestors(path) if any(f"{folder}/{name}" in base.entries for name in _MANIFESTS)
    )
    return next(marked, "")
