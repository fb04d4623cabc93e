"""Which of the installed Python distributions are the project's own, and what each has installed."""

import csv
import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from sandbox.repo.base import Base
from sandbox.repo.folder import Folder

MANIFESTS = ("pyproject.toml", "setup.cfg", "setup.py")

_NAME = {
    "setup.cfg": re.compile(r"(?m)^\[metadata\]\s*\n(?:[^\[\n].*\n|\n)*?name *[=:] *([\w.-]+)"),
    "setup.py": re.compile(r"""\bsetup\((?:[^()]*?[\s,])?name *= *["']([\w.-]+)["']"""),
}
_FOREIGN = re.compile(
    r"(^|/)_?(tests?|testing|fixtures|examples?|samples?|vendor\w*|third.?party|extern\w*)/"
)


@dataclass(frozen=True)
class Distribution:
    folder: Folder
    info: PurePosixPath  # its dist-info in that folder

    @property
    def name(self) -> str:
        return _normalized(self.info.name.partition("-")[0])

    @property
    def site(self) -> str:
        return str(self.info.parent)

    def metadata(self, name: str) -> str:
        return self.folder.text(f"{self.info}/{name}")

    @cached_property
    def files(self) -> list[str]:
        """All that it installed, by paths from `site`."""
        return [row[0] for row in csv.reader(self.metadata("RECORD").splitlines()) if row]

    @cached_property
    def code(self) -> tuple[str, ...]:
        """Its modules and their data, without metadata, scripts and the hook of an editable install."""
        return tuple(filter(_is_code, self.files))

    @property
    def entry_points(self) -> dict[str, str]:
        return dict(re.findall(r"(?m)^([^\s=\[]+) *= *([\w.:]+)", self.metadata("entry_points.txt")))

    @cached_property
    def direct_url(self) -> dict[str, object]:
        with suppress(ValueError, TypeError):
            return dict(json.loads(self.metadata("direct_url.json")))
        return {}

    @property
    def installed_from(self) -> str:
        return unquote(str(self.direct_url.get("url", ""))).removeprefix("file://").rstrip("/")


class OwnDistributions:
    """Recognizes the project's installs: by a name that it declares, or by where they were installed from."""

    def __init__(self, base: Base) -> None:
        self._projects, self._checkouts = dict(_projects(base)), base.store.clone.checkouts()

    def project(self, distribution: Distribution) -> str | None:
        """Return the folder of its project, if it is ours."""
        return self._projects.get(distribution.name, self.origin(distribution))

    def origin(self, distribution: Distribution) -> str | None:
        """Return the folder of a checkout that it was installed from: the root for a wheel built there."""
        if not (checkout := self.checkout(distribution)):
            return None
        folder = Path(distribution.installed_from).relative_to(checkout)
        return "/".join(folder.parts) if "dir_info" in distribution.direct_url else ""

    def checkout(self, distribution: Distribution) -> Path | None:
        """A worktree may lie inside the main clone."""
        around = filter(Path(distribution.installed_from).is_relative_to, self._checkouts)
        return max(around, key=lambda each: len(each.parts), default=None)

    def files(self, site: Path) -> dict[str, tuple[str, ...]]:
        """Return the code of each of the project's installs in `site`, by the name of its dist-info."""
        found = (Distribution(Folder(site), PurePosixPath(info.name)) for info in site.glob("*.dist-info"))
        return {each.info.name: each.code for each in found if self.project(each) is not None}


def _normalized(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _projects(base: Base) -> Iterator[tuple[str, str]]:
    """Yield each declared project name and its folder, the outermost last."""
    paths = [path for path in _manifests(base.entries) if not _FOREIGN.search(path) or _is_near_the_top(path)]
    for path, content in sorted(base.contents(paths).items(), key=lambda each: -each[0].count("/")):
        folder, _, file = path.rpartition("/")
        with suppress(ValueError, KeyError, TypeError):
            yield _normalized(_declared_name(file, content.decode("utf-8-sig"))), folder


def _manifests(paths: Iterable[str]) -> Iterator[str]:
    return (path for path in paths if path.rpartition("/")[2] in MANIFESTS)


def _is_near_the_top(path: str) -> bool:
    """Such a project, even an example or a plugin for the tests, is likely to be installed from here."""
    return path.endswith("pyproject.toml") and path.count("/") <= 2


def _declared_name(file: str, text: str) -> str:
    if file in _NAME:
        return found[1] if (found := _NAME[file].search(text)) else ""
    tables = tomllib.loads(text)
    return str((tables.get("project") or tables["tool"]["poetry"])["name"])


def _is_code(file: str) -> bool:
    top = file.partition("/")[0]
    hook = "editable" in top or top.endswith((".pth", ".dist-info"))
    return top not in ("", "..") and not hook and not file.endswith(".pyc")
