"""C, C++, Cython and Rust that the test command did not compile again."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import partial

from sandbox.deps.build_times import C_SOURCES, HEADERS
from sandbox.deps.ignored_files import DEPENDENCIES
from sandbox.deps.installs import Installs
from sandbox.deps.site_packages import Package
from sandbox.repo.base import Base
from sandbox.repo.folder import ancestors
from sandbox.workspace.stale import cargo
from sandbox.workspace.stale.tested_copy import MAKEFILES, TestedCopy, left_behind, not_rebuilt, stem_of

_C = (*C_SOURCES, ".pyx", ".pxd", ".f90")
_RUST = (".rs",)
_EXTENSIONS = (".so", ".pyd", ".node")
_PYTHON_MODULE = re.compile(r"\.(cpython-|abi3\.|pypy)[^/]*$")
_OUTPUTS = (".o", ".a", ".rlib", ".rmeta", ".d", *_EXTENSIONS)
_BUILD_MARKS = {"CMakeCache.txt": _C, "build.ninja": _C, ".rustc_info.json": _RUST}
_MANIFESTS = ("pyproject.toml", "setup.py", "package.json", "Cargo.toml", "CMakeLists.txt", "meson.build")
_NOT_SHIPPED = re.compile(r"(^|/)(docs?|examples?|samples?|bench|benches|benchmarks|fuzz)/")


def reasons(copy: TestedCopy) -> Iterator[str]:
    yield from _old_extensions(copy)
    yield from _old_builds(copy)
    yield from _objects_without_source(copy)


def _old_extensions(copy: TestedCopy) -> Iterator[str]:
    found = _extensions(copy.base, copy.carried, copy.packages())
    for project, file in found:
        sources = _sources(copy, project, _C + _RUST, file)
        in_python = f"{_module(file)}.py"  # as mypyc compiles it
        sources += (path for path in copy.changed(project, (".py",)) if path == in_python)
        if sources and not _rebuilt_one(copy, [each for folder, each in found if folder == project]):
            yield not_rebuilt(sources, file)


def _rebuilt_one(copy: TestedCopy, extensions: Iterable[str]) -> bool:
    """Python finds a module beside the source before one that the command installs elsewhere."""
    written = {_module(path) for path in copy.written if path.endswith(_EXTENSIONS)}
    beside_source = {
        _module(each) for each in extensions if each in copy.carried and _PYTHON_MODULE.search(each)
    }
    return bool(written & beside_source if beside_source else written)


def _old_builds(copy: TestedCopy) -> Iterator[str]:
    for path in copy.carried:
        for mark, kinds in _BUILD_MARKS.items():
            sources = _sources(copy, _project(copy.base, path), kinds, path) if copy.find(path, mark) else []
            if not sources or copy.wrote(*_OUTPUTS):
                continue
            if used := cargo.old_inputs(copy, path, sources) if kinds is _RUST else sources:
                yield not_rebuilt(used, path)


def _sources(copy: TestedCopy, project: str, endings: tuple[str, ...], built: str) -> list[str]:
    """Return the project's changed sources. An example or a benchmark counts only if it has been built."""

    def is_apart(path: str) -> bool:
        return bool(_NOT_SHIPPED.search(path[len(project) :]))

    def has_output(source: str) -> bool:
        return built in copy.carried and (is_apart(built) or bool(copy.named(built, stem_of(source))))

    return [path for path in copy.changed(project, endings) if not is_apart(path) or has_output(path)]


def _objects_without_source(copy: TestedCopy) -> Iterator[str]:
    """make takes an object file that it cannot make for up to date."""
    builds = [path for path in copy.carried if not DEPENDENCIES.match(path)]
    for source in sorted(path for path in copy.deleted if path.endswith(_C) and not path.endswith(HEADERS)):
        stem = stem_of(source)
        objects = [path for build in builds for path in copy.named(build, stem) if path.endswith(f"{stem}.o")]
        old = copy.old_output(source, objects)
        if old and copy.grep("-wF", "-e", f"{stem}.o", "-e", posixpath.basename(source), paths=MAKEFILES):
            yield left_behind(source, old)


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
