"""What tox's settings say: which environments there are, and what each one runs."""

import configparser
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice, product
from typing import Any

from bot.tables import mapping, sequence
from bot.tasks.files import Files

NOTHING = "true\n"
VARIABLES = ("TOXENV", "TOX_ENV")

_MAX_NAMES = 1_000
_MAX_PATTERN = 200
_CONDITION = re.compile(r"([\w!{},.-]+): +(.*)")  # as in `tests: pytest`
_INTERPRETER_KEYS = ("basepython", "base_python")


def named_by(env: Mapping[str, str]) -> str:
    """Return the environments that the variables select, as `-e` takes them."""
    return next(filter(None, map(env.get, VARIABLES)), "")


def by_default(files: Files) -> list[str]:
    """Return the environments that a plain `tox` runs."""
    config = _ini(files)
    listed = config.get("tox", "envlist", fallback="") or config.get("tox", "env_list", fallback="")
    in_toml = (name for name in sequence(_toml(files).get("env_list")) if isinstance(name, str))
    return [*_names(listed or " ".join(in_toml))]


def labelled(files: Files, label: str) -> list[str]:
    """Return the environments that `tox -m` selects. The label may list them, or they may list the label."""
    config, toml = _ini(files), _toml(files)
    listed = _rows(config.get("tox", "labels", fallback="")).get(label, [])
    listed += map(str, sequence(mapping(toml, "labels").get(label)))
    for section in islice(config, _MAX_NAMES):
        if label in _names(config.get(section, "labels", fallback="")):
            listed += _names(section.partition("testenv:")[2])
    in_toml = (
        name for name in mapping(toml, "env") if label in sequence(mapping(toml, "env", name).get("labels"))
    )
    is_for_all = label in _names(config.get("testenv", "labels", fallback="")) or label in sequence(
        mapping(toml, "env_run_base").get("labels")
    )
    return [] if is_for_all else [*dict.fromkeys((*listed, *in_toml))]


def selected_in_ci(files: Files, python: str, env: Mapping[str, str]) -> list[str]:
    """Return the environments that tox-gh-actions or tox-gh selects for this Python and these variables."""
    config = _ini(files)
    listed = by_default(files)
    by_variable = (
        _rows(config.get("gh-actions:env", name, fallback="")).get(value) for name, value in env.items()
    )
    selected: list[str] = []
    for choice in product(_by_python(files).get(python, ()), *filter(None, by_variable)):
        factors = {*"-".join(choice).split("-")}
        matching = [name for name in listed if factors <= {*name.split("-")}]
        selected += matching or choice[:1]
    return [name for name in dict.fromkeys(selected) if re.fullmatch(r"[\w.-]+", name)]


def _by_python(files: Files) -> dict[str, list[str]]:
    config, toml = _ini(files), _toml(files)
    for plugin in ("gh-actions", "gh"):
        setting = config.get(plugin, "python", fallback="") or mapping(toml, plugin).get("python")
        if isinstance(setting, dict):
            return {version: list(map(str, sequence(names))) for version, names in setting.items()}
        if setting:
            return _rows(str(setting))
    return {}


def _rows(setting: str) -> dict[str, list[str]]:
    return {key: list(_names(names)) for key, names in re.findall(r"(?m)^\s*([\w.-]+) *[:=](.*)", setting)}


def interpreter_of(files: Files, name: str) -> str:
    """Return the Python that an environment asks for, in its own section or by a factor, or ""."""
    config = _ini(files)
    tables = (*(config[each] for each in _sections(config, name)), mapping(_toml(files), "env", name))
    own = [str(table[key]) for table in tables for key in _INTERPRETER_KEYS if key in table]
    shared = "\n".join(config.get("testenv", key, fallback="") for key in _INTERPRETER_KEYS)
    by_factor = (_for_environment(name, line) for line in shared.splitlines() if _CONDITION.fullmatch(line))
    return " ".join(own or filter(None, by_factor))


def commands_of(files: Files, name: str) -> str:
    """Return an environment's commands as a script: "" if none is set, `NOTHING` if none is for it."""
    config, toml = _ini(files), _toml(files)
    script = _script(config, toml, name, "commands")
    if script in ("", NOTHING):
        return script
    return _script(config, toml, name, "commands_pre").removeprefix(NOTHING) + script


def _script(config: configparser.ConfigParser, toml: Mapping[str, Any], name: str, key: str) -> str:
    texts = (config.get(section, key, fallback="") for section in (*_sections(config, name), "testenv"))
    if text := next(filter(None, texts), ""):
        lines = [_for_environment(name, line) for line in text.replace("\\\n", " ").splitlines()]
        if not any(lines):
            return NOTHING
    else:
        commands = mapping(toml, "env", name).get(key) or mapping(toml, "env_run_base").get(key)
        words = ([word for word in sequence(each) if isinstance(word, str)] for each in sequence(commands))
        lines = [shlex.join(each) for each in words]
    script = "".join(f"{line.lstrip('-! ')}\n" for line in lines if line)
    script = re.sub(r"\{posargs:([^{}]*)\}", r"\1", script)
    return re.sub(r"\{(?:env_?python|base_?python)\}", "python", script)


def _sections(config: configparser.ConfigParser, name: str) -> list[str]:
    return [each for each in islice(config, _MAX_NAMES) if name in _names(each.partition("testenv:")[2])]


def _for_environment(name: str, line: str) -> str:
    """Return a line without its condition, or "" if the environment's factors do not meet that."""
    if not (found := _CONDITION.fullmatch(line)):
        return line
    factors = [*name.split("-"), "linux"]
    choices = (choice.split("-") for choice in _names(found[1]))
    is_met = any(all((each.lstrip("!") in factors) != each.startswith("!") for each in c) for c in choices)
    return found[2] if is_met else ""


def _toml(files: Files) -> Mapping[str, Any]:
    return files.table("tox.toml") or files.table("pyproject.toml", "tool", "tox")


def _ini(files: Files) -> configparser.ConfigParser:
    config = configparser.ConfigParser(interpolation=None, strict=False)
    with suppress(configparser.Error):
        config.read_string(files.text("tox.ini") or str(_toml(files).get("legacy_tox_ini", "")))
    return config


def _names(listed: str) -> Iterator[str]:
    patterns = re.findall(r"(?:\{[^{}]*\}|[^\s,{])+", listed)
    return islice((name for each in patterns for name in _expanded(each[:_MAX_PATTERN])), _MAX_NAMES)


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
