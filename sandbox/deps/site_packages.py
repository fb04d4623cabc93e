"""Finds the project's own Python packages among the installed ones.

After a plain `pip install .`, tests import the installed copy, and a broken patch passes. The fix is to
import from the source folder, and to bring along what only the build made. An editable install of another
checkout, as a git worktree has, gets the same fix.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from sandbox.deps.built_files import of_other_commits, untracked_files
from sandbox.deps.distributions import MANIFESTS, Distribution, OwnDistributions
from sandbox.repo.base import Base
from sandbox.repo.folder import Folder, ancestors
from sandbox.repo.globs import matching

# A layer may be a whole prefix, or its `lib` alone.
_RECORDS = [f"{lib}python*/*-packages/*.dist-info/RECORD" for lib in ("lib/", "")]


@dataclass(frozen=True)
class Package:
    name: str
    project: str  # its folder in the workspace
    installed: Distribution
    prefix: Path  # where a sandbox sees the folder of `installed`
    sources: tuple[str, ...] = ()  # the folders to import it from, if any is laid out like the install
    built: Mapping[str, Path] = field(default_factory=dict)  # what the source lacks, by its workspace path
    leftovers: tuple[str, ...] = ()  # what the source lacks too, but another commit has
    replaced: tuple[str, ...] = ()  # the installed modules that must lead to the source, or to nothing
    scripts: Mapping[str, str] = field(default_factory=dict)  # the sources of those that it has in `bin`
    session: str = ""  # its environment's path in the workspace, if tox or nox made it

    @property
    def site(self) -> Path:
        return self.prefix / self.installed.site


def find_packages(
    base: Base, prefixes: Iterable[tuple[Path, Path]], uncommitted: Collection[str] = ()
) -> tuple[Package, ...]:
    """Return the project's packages that are installed in `prefixes`. The first prefix that has one wins.

    Each prefix is a folder of the host, and where a sandbox sees it.
    """
    if not any(path.endswith(MANIFESTS) for path in base.entries):
        return ()
    own = OwnDistributions(base)
    copies, editable = dict[str, Package](), dict[str, Package]()
    for prefix, seen_at in prefixes:
        for record, folder, _ in matching(_RECORDS, {"": Folder(prefix)}):
            found = Distribution(folder, PurePosixPath(record).parent)
            if (project := own.project(found)) is None or found.name in copies:
                continue
            package = Package(found.name, project, found, seen_at)
            is_local = own.origin(found) is not None
            if not found.code:
                if found.installed_from and own.checkout(found) != base.store.clone.root:
                    package = replace(package, sources=_linked_sources(base, project, found))
                editable.setdefault(found.name, package)
            elif is_local:
                copies[found.name] = _of_local_build(base, package, uncommitted)
            elif found.name not in editable:  # or it is a release that another environment happens to have
                copies[found.name] = _of_release(base, package)
    packages = (*copies.values(), *editable.values())
    return tuple(replace(each, scripts=_scripts(base, each)) for each in packages)


def _of_local_build(base: Base, package: Package, uncommitted: Collection[str]) -> Package:
    if (source := _source(base, package.project, package.installed.code)) is None:
        return package
    files = untracked_files(base, source, package.installed)
    leftovers = tuple(of_other_commits(base, files))
    built = {
        place: file for place, file in files.items() if place not in leftovers and place not in uncommitted
    }
    replaced = (file for file in _outermost(package) if posixpath.join(source, file) not in built)
    return replace(package, sources=(source,), built=built, leftovers=leftovers, replaced=tuple(replaced))


def _of_release(base: Base, package: Package) -> Package:
    """A release from an index may be of another version, so nothing is taken from it."""
    if (source := _source(base, package.project, package.installed.code)) is None:
        return package
    replaced = (file for file in _outermost(package) if posixpath.join(source, file) in base.entries)
    return replace(package, sources=(source,), replaced=tuple(replaced))


def _outermost(package: Package) -> Iterator[str]:
    """Yield the installed modules that are in no other package, and through which the rest are found."""
    modules = {file for file in package.installed.code if file.endswith(".py")}
    for file in sorted(modules):
        around = {f"{folder}/__init__.py" for folder in ancestors(file)} - {file}
        if around.isdisjoint(modules):
            yield file


def _scripts(base: Base, package: Package) -> dict[str, str]:
    """Return the source of each script that was copied to `bin`. An entry point's launcher has none."""
    found = package.installed
    names = {posixpath.basename(file) for file in found.files if re.fullmatch(r"(\.\./)+bin/[^/]+", file)}
    names -= found.entry_points.keys()
    if not names:
        return {}
    paths = [path for path in base.entries if posixpath.basename(path) in names]
    contents = base.contents([path for path in paths if PurePosixPath(path).is_relative_to(package.project)])
    nearest_last = sorted(contents, key=len, reverse=True)
    return {posixpath.basename(path): path for path in nearest_last if contents[path].startswith(b"#!")}


def _linked_sources(base: Base, project: str, found: Distribution) -> tuple[str, ...]:
    """Return our own folders that match those to which another checkout's editable install points."""
    names = (f"{found.site}/{file}" for file in found.files if file.endswith((".pth", ".py")))
    hooks = "\n".join(map(found.folder.text, names))
    sources = set()
    for inner in re.findall(rf"{re.escape(found.installed_from)}(?:/([^\n'\"]*)|(?=[\n'\"])|$)", hooks):
        path = PurePosixPath(project, inner)
        is_module = any(f"{path}{end}" in base.entries for end in ("", ".py", "/__init__.py"))
        sources.add("/".join((path.parent if is_module else path).parts))
    return tuple(sorted(sources))


def _source(base: Base, project: str, files: Iterable[str]) -> str | None:
    """Return the folder in which most of the installed modules have the same relative path."""
    modules = defaultdict(list)
    for file in files:
        if file.endswith(".py"):
            modules[file.rpartition("/")[2]].append(file)
    if not modules:
        return None
    votes = Counter(
        path.removesuffix(file).rstrip("/")
        for path in base.entries
        for file in modules.get(path.rpartition("/")[2], ())
        if f"/{path}".endswith(f"/{file}") and PurePosixPath(path).is_relative_to(project)
    )
    return min(votes, key=lambda folder: (-votes[folder], len(folder)), default=None)
