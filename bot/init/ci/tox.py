"""What tox's settings say: which environments CI selects, and what each one runs."""

import configparser
import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from bot.init.ci.documents import mapping, sequence
from bot.init.ci.programs import Kind, kind_of_name
from bot.init.project import Project

NOTHING = "true\n"

_MAX_ENVIRONMENTS = 4
_MAX_NAMES = 10_000
_PYTHON = re.compile(r"py[\d.]+|[\d.]+")
_CONDITION = re.compile(r"([\w!{},.-]+): +(.*)")  # as in `tests: pytest`


def environments_for(project: Project, python: str) -> str | None:
    """Return the test environments that tox-gh-actions or tox-gh selects for this Python, as `-e` takes them.

    In CI they go by variables that the sandbox lacks.
    """
    factor = next(iter(_by_python(project).get(python, ())), "")
    if not _PYTHON.fullmatch(factor):
        return None
    config = _ini(project, "")
    listed = config.get("tox", "envlist", fallback="") or config.get("tox", "env_list", fallback="")
    tests = (
        name
        for name in _names(listed)
        if re.fullmatch(r"[\w.-]+", name)
        and factor in name.split("-")
        and kind_of_name(name) not in (Kind.LINT, Kind.UNNEEDED)
    )
    return ",".join(islice(tests, _MAX_ENVIRONMENTS)) or factor


def other_environments(project: Project, python: str) -> list[str]:
    """Return what else those plugins select for this Python, such as `lint`."""
    return [name for name in _by_python(project).get(python, ()) if not _PYTHON.fullmatch(name)]


def _by_python(project: Project) -> dict[str, list[str]]:
    config, toml = _ini(project, ""), _toml(project, "")
    for plugin in ("gh-actions", "gh"):
        setting = config.get(plugin, "python", fallback="") or mapping(toml, plugin).get("python")
        if isinstance(setting, dict):
            return {version: list(map(str, sequence(names))) for version, names in setting.items()}
        if setting:
            rows = re.findall(r"(?m)^\s*([\w.-]+) *[:=](.*)", str(setting))
            return {version: list(_names(names)) for version, names in rows}
    return {}


def commands_of(project: Project, folder: str, name: str) -> str:
    """Return an environment's commands as a script: "" if none is set, `NOTHING` if none is for it."""
    config, toml = _ini(project, folder), _toml(project, folder)
    own = (section for section in config if name in _names(section.partition("testenv:")[2]))
    texts = (config.get(section, "commands", fallback="") for section in (*own, "testenv"))
    if text := next(filter(None, texts), ""):
        lines = [_for_environment(name, line) for line in text.replace("\\\n", " ").splitlines()]
        if not any(lines):
            return NOTHING
    else:
        commands = mapping(toml, "env", name).get("commands") or mapping(toml, "env_run_base").get("commands")
        words = ([word for word in sequence(each) if isinstance(word, str)] for each in sequence(commands))
        lines = [shlex.join(each) for each in words]
    script = "".join(f"{line.lstrip('-! ')}\n" for line in lines if line)
    script = re.sub(r"\{posargs:([^{}]*)\}", r"\1", script)
    return re.sub(r"\{(?:env_?python|base_?python)\}", "python", script)


def _for_environment(name: str, line: str) -> str:
    """Return a line without its condition, or "" if the environment's factors do not meet that."""
    if not (found := _CONDITION.fullmatch(line)):
        return line
    factors = [*name.split("-"), "linux"]
    choices = (choice.split("-") for choice in _names(found[1]))
    is_met = any(all((each.lstrip("!") in factors) != each.startswith("!") for each in c) for c in choices)
    return found[2] if is_met else ""


def _toml(project: Project, folder: str) -> Mapping[str, Any]:
    own, shared = (
        posixpath.normpath(posixpath.join(folder, name)) for name in ("tox.toml", "pyproject.toml")
    )
    return project.table(own) or project.table(shared, "tool", "tox")


def _ini(project: Project, folder: str) -> configparser.ConfigParser:
    config = configparser.ConfigParser(interpolation=None, strict=False)
    text = project.text(posixpath.join(folder, "tox.ini"))
    with suppress(configparser.Error):
        config.read_string(text or str(_toml(project, folder).get("legacy_tox_ini", "")))
    return config


def _names(listed: str) -> Iterator[str]:
    patterns = re.findall(r"(?:\{[^}]*\}|[^\s,{])+", listed)
    return islice((name for pattern in patterns for name in _expanded(pattern)), _MAX_NAMES)


def _expanded(pattern: str) -> Iterator[str]:
    """Yield `py311` and `py312` for `py{311,312}` or `py3{11-12}`."""
    group = re.search(r"\{([^}]*)\}", pattern)
    if not group:
        yield pattern
        return
    choices = group[1].split(",")
    if span := re.fullmatch(r"(\d{1,3})-(\d{1,3})", group[1]):
        choices = [str(number) for number in range(int(span[1]), int(span[2]) + 1)]
    for choice in choices:
        yield from _expanded(pattern[: group.start()] + choice.strip() + pattern[group.end() :])
