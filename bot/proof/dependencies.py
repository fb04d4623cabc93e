"""Find dependencies that a patch or pull request changes but nothing installed, so tests use the old ones."""

import configparser
import json
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from bot.guard.kinds import is_lock_file, is_manifest
from sandbox.patch import Change, Patch

# Each version of a tool lists other files, and simplifies markers in its own way.
_STYLE = {"wheels", "sdist", "files", "marker", "markers", "resolution-markers"}
_TEST_DATA = re.compile(r"(?:^|/)(?:fixtures|__fixtures__|test[_-]?data|tests?/data)/")
_ABOUT_DEPENDENCIES = re.compile(
    r"(?i).*dependenc.*|requires?(?:-dev)?|(?:dev-)?packages|overrides|resolutions|patch|replace|sources"
    r"|imports|catalogs?"
)


def uninstalled(patch: Patch, prepared: Patch | None) -> tuple[str, ...]:
    """Return the manifests and lock files that differ from what the base or `prepare` installed."""
    prepared_changes = prepared.changes if prepared else ()
    installed = {change.path: change.content for change in prepared_changes}
    wanted = {change.path: change.before for change in prepared_changes}
    for change in patch.changes:
        installed.setdefault(change.path, change.before)
        wanted[change.path] = change.content
    return tuple(path for path, content in wanted.items() if _asks_for_more(path, installed[path], content))


def lists_dependencies(path: str) -> bool:
    return (is_lock_file(path) or is_manifest(path)) and not _TEST_DATA.search(path)


def is_enforced(path: str) -> bool:
    """Whether the build itself reads the file, and fails where the versions that it asks for are missing."""
    return path.endswith(
        ("Cargo.toml", "Cargo.lock", "go.mod", "go.sum", "pom.xml", ".gradle", ".gradle.kts")
    )


def missing_from(own: Patch, installed: Patch) -> tuple[str, ...]:
    """Return the files in which a pull request's `own` commits ask for dependencies that are not installed.

    Both patches are on its merge base. `installed` gives the tree that the dependencies came from.
    """
    contents = {change.path: change.content for change in installed.changes}
    return tuple(
        change.path
        for change in own.changes
        if _asks_for_more(change.path, change.before, change.content)
        and _asks_for_more(change.path, contents.get(change.path, change.before), change.content)
    )


def still_changed(changes: Iterable[Change], patch: Patch) -> list[str]:
    """Return the paths of those changes to dependencies that a later `patch` does not undo."""
    later = {change.path: change.content for change in patch.changes}
    return [
        change.path
        for change in changes
        if _asks_for_more(change.path, change.before, later.get(change.path, change.content))
    ]


def _asks_for_more(path: str, installed: bytes, wanted: bytes) -> bool:
    if not lists_dependencies(path):
        return False
    if is_lock_file(path):
        return _locked(path, wanted) != _locked(path, installed)
    return _needs(path, wanted) != _needs(path, installed)


def _locked(path: str, content: bytes) -> object:
    """Return the packages of a Python lock file, which an install may write again in its own style."""
    if path.endswith(("uv.lock", "poetry.lock", "pdm.lock")):
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            packages = tomllib.loads(content.decode())["package"]
            return [_package(each) for each in packages]
    return content


def _package(entry: Mapping[str, Any]) -> object:
    """Leave out how the repository's own package is installed."""
    is_own = bool({"editable", "virtual"} & entry.get("source", {}).keys())
    return _less_style(
        {key: entry[key] for key in entry.keys() - ({"version", "source"} if is_own else set())}
    )


def _less_style(value: object) -> object:
    if isinstance(value, dict):
        return {key: _less_style(value[key]) for key in value.keys() - _STYLE}
    return [*map(_less_style, value)] if isinstance(value, list) else value


def _needs(path: str, content: bytes) -> object:
    """Return a manifest's dependencies or, if it cannot be parsed, every line that is not a comment."""
    try:
        if path.endswith((".toml", "Pipfile")):
            return dict(_tables(tomllib.loads(content.decode())))
        if path.endswith(".json"):
            return dict(_tables(json.loads(content or b"{}")))
        if path.endswith("setup.cfg"):
            return _requirements(content.decode())
    except (ValueError, RecursionError, configparser.Error):
        pass
    if path.endswith("setup.py") and b"require" not in content:  # often a module like any other
        return []
    lines = (line.strip() for line in content.splitlines())
    return [line for line in lines if line and not line.startswith((b"#", b"//"))]


def _requirements(text: str) -> dict[str, str]:
    parser = configparser.RawConfigParser()
    parser.read_string(text)
    options = {f"{section}.{key}": value for section in parser for key, value in parser[section].items()}
    return {name: value for name, value in options.items() if "require" in name}


def _tables(value: object, prefix: str = "") -> Iterator[tuple[str, object]]:
    if not isinstance(value, dict):
        return
    for key, inner in value.items():
        if not _ABOUT_DEPENDENCIES.fullmatch(key):
            yield from _tables(inner, f"{prefix}{key}.")
        elif inner:
            yield prefix + key, inner
