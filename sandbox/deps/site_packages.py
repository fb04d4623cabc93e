"""Finds the project's own Python packages among the installed ones.

After a plain `pip install .`, tests import the installed copy, and a broken patch passes. The fix is to
import from the source folder, and to bring along what only the build made. An editable install of another
checkout, as a git worktree has, gets the same fix.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from sandbox.deps.distributions import MANIFESTS, Distribution, OwnDistributions
from sandbox.repo.base import Base
from sandbox.repo.folder import Folder, ancestors
from sandbox.repo.globs import matching

# A layer may be a whole prefix, or its `lib` alone.
_RECORDS = [f"{lib}python*/*-packages/*.dist-info/RECORD" for lib in ("lib/", "")]
_LARGEST_SOURCE = 10_000_000


@dataclass(frozen=True)
class Package:
    name: str
    project: str  # its folder in the workspace
    installed: Distribution
    prefix: Path  # where a sandbox sees the folder of `installed`
    sources: tuple[str, ...]  # the folders to import it from; none if no folder is laid out like the install
    built: Mapping[str, Path] = field(default_factory=dict)  # what the source lacks, by its workspace path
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
            name, project, is_local = found.name, own.project(found), own.origin(found) is not None
            if project is None or name in copies:
                continue
            if not found.code:
                is_elsewhere = found.installed_from and own.checkout(found) != base.store.clone.root
                sources = _linked_sources(base, project, found) if is_elsewhere else ()
                editable.setdefault(name, Package(name, project, found, seen_at, sources))
            elif is_local or name not in editable:  # or it is a release that another environment has
                source = _source(base, project, found.code)
                if source is None:
                    copies[name] = Package(name, project, found, seen_at, ())
                    continue
                # A release from an index may be of another version.
                built = _built(base, source, found, uncommitted) if is_local else {}
                replaced = _replaced(base, source, found, built if is_local else None)
                copies[name] = Package(name, project, found, seen_at, (source,), built, replaced)
    return tuple(
        replace(each, scripts=_scripts(base, each)) for each in (*copies.values(), *editable.values())
    )


def _built(base: Base, source: str, found: Distribution, uncommitted: Collection[str]) -> dict[str, Path]:
    """Return the installed files that a build made. The others are the sources of some other commit."""
    files = {posixpath.join(source, file): file for file in _existing_files(found)}
    files = {place: file for place, file in files.items() if place not in base.entries}
    leftovers = {*uncommitted, *_once_tracked(base, found, files)}
    return {
        place: found.folder.root / found.site / file
        for place, file in files.items()
        if place not in leftovers
    }


def _once_tracked(base: Base, found: Distribution, files: Mapping[str, str]) -> Iterator[str]:
    """Yield the places at which some commit has the installed file's very content."""
    store, clone, blobs = base.store, base.store.clone, {}
    if not files:
        return
    for place, file in files.items():
        with suppress(OSError):
            blobs[place] = store.blob_id(found.folder.read(f"{found.site}/{file}", _LARGEST_SOURCE))
    asked = "".join(f"{blob}\n" for blob in blobs.values()).encode()
    known = (
        store.run("cat-file", "--batch-check=%(objectname)", stdin=asked, env=store.borrowing(clone))
        .decode()
        .splitlines()
    )
    for place, blob in blobs.items():
        if blob in known:  # the history is walked only then
            objects = clone.git.run(
                clone.root, "rev-list", "--all", "--objects", "--missing=print", "--", f":(literal){place}"
            )
            yield from [place] if blob.encode() in objects else []


def _replaced(base: Base, source: str, found: Distribution, built: Collection[str] | None) -> tuple[str, ...]:
    """Return the outermost modules. `built` is None if the install may have any that the source lacks."""
    modules = {file for file in found.code if file.endswith(".py")}
    outermost = (
        file
        for file in sorted(modules)
        if all(each == file or each not in modules for each in map("{}/__init__.py".format, ancestors(file)))
    )
    if built is None:
        return tuple(file for file in outermost if posixpath.join(source, file) in base.entries)
    return tuple(file for file in outermost if posixpath.join(source, file) not in built)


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


def _existing_files(found: Distribution) -> Iterator[str]:
    """Yield the listed files that exist as regular files. A sandbox may have written the list."""
    listed, site = set(found.code), found.site
    for top in {file.partition("/")[0] for file in listed}:
        for path, _, _ in matching([f"{site}/{top}/**", f"{site}/{top}"], {"": found.folder}):
            if (file := path.removeprefix(f"{site}/")) in listed:
                yield file
