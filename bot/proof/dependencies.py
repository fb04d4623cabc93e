"""Find dependencies that a patch or pull request changes but nothing installed, so tests use the old ones."""

import configparser
import json
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from bot.guard.kinds import is_lock_file, is_manifest
from bot.proof.parts import pom
from bot.proof.parts.lines import text_of
from sandbox.patch import Change, Patch

_FILE_LISTS = {"wheels", "sdist", "files"}
_OWN_VERSION = re.compile(rb"""(?m)(?:^ +|[(,] *)version=["'][\w.+-]+["']""")  # an argument of `setup`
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
    of_go = ("go.mod", "go.sum", "go.work", "go.work.sum")
    return path.endswith(("Cargo.toml", "Cargo.lock", *of_go, "pom.xml", ".gradle", ".gradle.kts"))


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
        return not _is_same(_locked(path, installed), _locked(path, wanted))
    return _needs(path, wanted) != _needs(path, installed)


def _locked(path: str, content: bytes) -> object:
    """Return the packages of a Python lock file, which an install may write again in its own style."""
    if path.endswith(("uv.lock", "poetry.lock", "pdm.lock")):
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            packages = tomllib.loads(content.decode())["package"]
            return [_package(each) for each in packages]
    return content


def _package(entry: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out the lists of files. Of a package that is the repository's own, the folder is enough."""
    package, source = {key: entry[key] for key in entry.keys() - _FILE_LISTS}, entry.get("source", {})
    if folder := source.get("editable") or source.get("virtual"):
        package |= {"version": None, "source": folder}
    return package


def _is_same(old: object, new: object) -> bool:
    """A newer uv drops the markers that it finds redundant. That takes no package away from the tests."""
    if isinstance(old, dict) and isinstance(new, dict):
        return old.keys() - {"marker"} <= new.keys() <= old.keys() and all(
            _is_same(old[key], new[key]) for key in new
        )
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(_is_same, old, new))
    return old == new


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
    if path.endswith("pom.xml"):
        return pom.without_test_settings(text_of(content))
    if path.endswith("setup.py"):
        if b"require" not in content:  # often a module like any other
            return []
        content = _OWN_VERSION.sub(b"", content)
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
