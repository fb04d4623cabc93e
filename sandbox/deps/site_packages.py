"""Finds the project's own Python packages among the installed ones.

After a plain `pip install .`, tests import the installed copy, and a broken patch passes. The fix is to put
the source folder first on PYTHONPATH, and to bring along what only the build made. An editable install of
another checkout, as a git worktree has, gets the same fix.
"""

import csv
import json
import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from sandbox.repo.base import Base
from sandbox.repo.folder import Folder
from sandbox.repo.globs import matching

# A layer may be a whole prefix, or its `lib` alone.
_RECORDS = [f"{lib}python*/*-packages/*.dist-info/RECORD" for lib in ("lib/", "")]


@dataclass(frozen=True)
class Package:
    name: str
    project: str  # its folder in the workspace
    files: tuple[str, ...]  # as installed
    source: str | None  # the folder to import it from, if one is laid out like the install
    built: Mapping[str, Path]  # what the source lacks, by its path in the workspace
    site: str = ""  # the folder of its environment that holds it
    session: str = ""  # that environment's path in the workspace, if tox or nox made it


class OwnDistributions:
    """Recognizes the project's installs: by a name that it declares, or by where they were installed from."""

    def __init__(self, base: Base) -> None:
        self._projects, self._checkouts = dict(_projects(base)), base.store.clone.checkouts()

    def identify(self, folder: Folder, info: PurePosixPath) -> tuple[str, str | None, str | None]:
        """Return an install's name, its project's folder if it is ours, and the folder that it came from."""
        name = _normalized(info.name.partition("-")[0])
        origin = _origin(folder.text(f"{info}/direct_url.json"), self._checkouts)
        return name, self._projects.get(name, origin), origin

    def files(self, site: Path) -> dict[str, tuple[str, ...]]:
        """Return the code of each of the project's installs in `site`, by the name of its dist-info."""
        folder, infos = Folder(site), (PurePosixPath(info.name) for info in site.glob("*.dist-info"))
        ours = (info for info in infos if self.identify(folder, info)[1] is not None)
        return {info.name: _code_files(folder, f"{info}/RECORD") for info in ours}


def find_packages(base: Base, prefixes: Iterable[Path]) -> tuple[Package, ...]:
    """Return the project's packages that are installed in `prefixes`. The first prefix that has one wins."""
    if not any(path.endswith(("pyproject.toml", "setup.py")) for path in base.entries):
        return ()
    own = OwnDistributions(base)
    packages: dict[str, Package] = {}
    editable, linked = set[str](), list[Package]()
    for prefix in prefixes:
        for record, folder, _ in matching(_RECORDS, {"": Folder(prefix)}):
            info = PurePosixPath(record).parent
            name, project, origin = own.identify(folder, info)
            if project is None or name in packages:
                continue
            if name in editable and origin is None:  # a release that another environment happens to have
                continue
            files = _code_files(folder, record)
            source = _source(base, project, files)
            built = {}
            if source is not None and origin is not None:  # a release from an index may be of another version
                existing = dict(_existing_files(folder, str(info.parent), files))
                places = ((str(PurePosixPath(source, file)), path) for file, path in existing.items())
                built = {place: path for place, path in places if place not in base.entries}
            if files:
                packages[name] = Package(name, project, files, source, built, str(info.parent))
            elif name not in editable:
                editable.add(name)
                sources = _sources_elsewhere(base, project, folder, record)
                linked += (Package(name, project, (), each, {}, str(info.parent)) for each in sources)
    return (*packages.values(), *linked)


def _sources_elsewhere(base: Base, project: str, folder: Folder, record: str) -> list[str]:
    """Return our own folders that match those to which another checkout's editable install points."""
    info = PurePosixPath(record).parent
    origin, clone = _installed_from(folder.text(f"{info}/direct_url.json")), base.store.clone
    if not origin or _checkout_of(Path(origin), clone.checkouts()) == clone.root:
        return []
    files = (row[0] for row in csv.reader(folder.text(record).splitlines()) if row)
    hooks = "\n".join(
        folder.text(f"{info.parent}/{file}") for file in files if file.endswith((".pth", ".py"))
    )
    sources = set()
    for inner in re.findall(rf"{re.escape(origin)}(?:/([^\n'\"]*)|(?=[\n'\"])|$)", hooks):
        path = PurePosixPath(project, inner)
        is_module = any(f"{path}{end}" in base.entries for end in ("", ".py", "/__init__.py"))
        sources.add("/".join((path.parent if is_module else path).parts))
    return sorted(sources)


def _installed_from(direct_url: str) -> str:
    with suppress(ValueError, KeyError, TypeError, AttributeError):
        return unquote(json.loads(direct_url)["url"]).removeprefix("file://").rstrip("/")
    return ""


def _normalized(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _projects(base: Base) -> Iterator[tuple[str, str]]:
    """Yield each declared project name and its folder. Deeply nested ones are skipped as test fixtures."""
    files = {
        path: entry.blob
        for path, entry in base.entries.items()
        if f"/{path}".endswith("/pyproject.toml") and path.count("/") <= 2
    }
    blobs = base.store.blobs(files.values())
    for path, blob in files.items():
        with suppress(ValueError, KeyError, TypeError):
            tables = tomllib.loads(blobs[blob].decode())
            yield (
                _normalized((tables.get("project") or tables["tool"]["poetry"])["name"]),
                path.rpartition("/")[0],
            )


def _origin(direct_url: str, checkouts: Iterable[Path]) -> str | None:
    """Return the folder of a checkout that a package was installed from: the root for a wheel built there."""
    path = Path(_installed_from(direct_url))
    if not (checkout := _checkout_of(path, checkouts)):
        return None
    return "/".join(path.relative_to(checkout).parts) if "dir_info" in json.loads(direct_url) else ""


def _checkout_of(path: Path, checkouts: Iterable[Path]) -> Path | None:
    """A worktree may lie inside the main clone."""
    return max(filter(path.is_relative_to, checkouts), key=lambda each: len(each.parts), default=None)


def _code_files(folder: Folder, record: str) -> tuple[str, ...]:
    rows = csv.reader(folder.text(record).splitlines())
    return tuple(row[0] for row in rows if row and _is_code(row[0]))


def _is_code(file: str) -> bool:
    """Whether an installed file is code, and not metadata, a script or the hook of an editable install."""
    top = file.partition("/")[0]
    hook = "editable" in top or top.endswith((".pth", ".dist-info"))
    return top not in ("", "..") and not hook and not file.endswith(".pyc")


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


def _existing_files(folder: Folder, site: str, files: Iterable[str]) -> Iterator[tuple[str, Path]]:
    """Yield the listed files that exist as regular files. A sandbox may have written the list."""
    listed = set(files)
    for top in {file.partition("/")[0] for file in listed}:
        for path, _, _ in matching([f"{site}/{top}/**", f"{site}/{top}"], {"": folder}):
            if (file := path.removeprefix(f"{site}/")) in listed:
                yield file, folder.root / path
