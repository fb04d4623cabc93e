"""The folders in which a Python manifest tells its build to look for packages."""

import configparser
import posixpath
import re
import tomllib
from contextlib import suppress
from typing import Any

_IN_TOML = (
    "setuptools.package-dir",
    "setuptools.packages.find.where",
    "pdm.build.package-dir",
    "uv.build-backend.module-root",
    "maturin.python-source",
)
_IN_INI = (("options", "package_dir"), ("options.packages.find", "where"))
_IN_SETUP = re.compile(
    r"""package_dir *= *\{[^}]*|find_(?:namespace_)?packages\( *(?:where *= *)?["'][^"']*"""
)


def source_roots(name: str, text: str) -> object:
    """Return a value that differs if they do. A malformed manifest gives None."""
    with suppress(ValueError, TypeError, AttributeError, RecursionError, configparser.Error):
        if name.endswith(".toml"):
            return _of_tools(tomllib.loads(text).get("tool", {}))
        if name.endswith(".cfg"):
            parser = configparser.RawConfigParser()
            parser.read_string(text)
            return ["".join(parser.get(*key, fallback="").split()) for key in _IN_INI]
        return ["".join(found.split()).replace("'", '"') for found in _IN_SETUP.findall(text)]
    return None


def _of_tools(tools: dict[str, Any]) -> list[object]:
    def value(keys: str) -> Any:
        found: Any = tools
        for key in keys.split("."):
            found = found.get(key) if isinstance(found, dict) else None
        return found

    of_poetry = {each.get("from", "") for each in value("poetry.packages") or ()}
    of_hatch = set(map(posixpath.dirname, value("hatch.build.targets.wheel.packages") or ()))
    return [*map(value, _IN_TOML), of_poetry - {""}, of_hatch - {""}]
