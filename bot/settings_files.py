"""The two settings files, and how they combine with flags and inputs. docs/settings.md has the rules."""

import os
import shlex
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from bot.settings import Settings, Suite
from bot.tomlfile import MAX_BYTES, Key, TomlFile
from bot.xdg import config_folder
from sandbox.errors import BadInput
from sandbox.repo.clone import Clone

FILE = "glovebox.toml"
# A clone may be a stranger's, so its file only describes the tests.
REPOSITORY_KEYS = (
    *("test-command", "suite", "test-paths", "test-report", "test-timeout"),
    *("proof-minutes", "env", "protected-paths"),
)
# Each gives a repository's code the network, or something of the user's. `env` may hold their secrets.
_OPENING_KEYS = ("setup", "prepare", "services", "mounts", "network", "web-domains", "allow-paths", "env")
_ALL_KEYS = (*Settings.descriptions(), "suite")
_COMMANDS = {"test_command", "suite"}


@dataclass(frozen=True)
class Layer:
    """The settings that one source sets. The others keep their defaults, and count for nothing."""

    source: str
    settings: Settings


@dataclass(frozen=True)
class Chosen:
    settings: Settings
    sources: Mapping[str, tuple[str, ...]]  # of each setting that is set, by its hyphenated name
    notes: tuple[str, ...] = ()


def in_workflow(given: Settings, repo: Path, environ: Mapping[str, str], trusted: str = "HEAD") -> Settings:
    """Return the given settings over those of the trusted commit."""
    committed = _committed(Clone.at(repo, environ), trusted)
    return combine(*committed, Layer("an input", given)).settings


def at_terminal(given: Settings, repo: Path, environ: Mapping[str, str], trusted: str = "HEAD") -> Chosen:
    """Return the flags over the repository's settings, over the user's own."""
    clone, flags = Clone.at(repo, environ), Layer("a flag", given)
    users = list(_users(config_folder(environ) / "config.toml", clone, environ))
    committed, path = _committed(clone, trusted), clone.root / FILE
    notes = tuple(_about_folder(given, repo, clone))
    if committed or path.is_symlink() or not path.is_file():
        return replace(combine(*users, *committed, flags), notes=notes)
    own = repository_layer(_read(path), f"{FILE} in the working tree")
    chosen = combine(*users, own, flags)
    settings = chosen.settings
    if own.settings.env and (settings.setup or settings.prepare):
        raise BadInput(
            f"{own.source} sets `env`, which would reach a script that has the network.",
            f"Merge the file into {trusted} first, or give its variables with --env.",
        )
    return replace(
        chosen,
        notes=(
            *notes,
            f"{trusted} has no {FILE}, so the working tree's is used.",
        ),
    )


def _about_folder(given: Settings, repo: Path, clone: Clone) -> Iterator[str]:
    """A command that was typed in a folder of the clone may be meant for that folder."""
    folder = os.path.relpath(repo.resolve(), clone.root)
    for command in given.test_command[:1] if folder != "." else ():
        if not command.startswith("cd "):
            meant = f"cd {shlex.quote(folder)} && {command}"
            yield f"Test commands run at the repository's top. For this folder, write `{meant}`."


def combine(*layers: Layer) -> Chosen:
    """A later layer beats an earlier one: for `env`, variable by variable. `protected-paths` add up."""
    values: dict[str, Any] = {}
    sources: dict[str, tuple[str, ...]] = {}
    for layer in layers:
        names = layer.settings.model_fields_set
        for name in _COMMANDS if names & _COMMANDS else ():  # together they are one setting: what runs
            values.pop(name, None)
        for name in names:
            value = getattr(layer.settings, name)
            earlier: tuple[str, ...] = ()
            if name == "env" and name in values:
                value, earlier = values[name] | value, sources[name]
            elif name == "protected_paths" and name in values:
                value, earlier = tuple(dict.fromkeys(values[name] + value)), sources[name]
            values[name], sources[name] = value, (*earlier, layer.source)
    by_name = {name.replace("_", "-"): sources[name] for name in sorted(values)}
    return Chosen(Settings().model_copy(update=values), by_name)


def repository_layer(content: bytes, source: str = FILE) -> Layer:
    file = TomlFile(source, content)
    for name in file.values:
        if name in _ALL_KEYS and name not in REPOSITORY_KEYS:
            raise file.fault(
                (name,),
                f"`{name}` cannot be set by a repository, since a clone may be a stranger's.",
                f"Give it as an input of the action, as --{name}, or in ~/.config/glovebox/config.toml.",
            )
    return Layer(source, _settings(file, (), file.values, REPOSITORY_KEYS))


def _committed(clone: Clone, trusted: str) -> list[Layer]:
    commit = clone.resolve(trusted)
    content = clone.file(commit, FILE) if commit else None
    return [] if content is None else [repository_layer(content, f"{FILE} in {trusted}")]


def _users(path: Path, clone: Clone, environ: Mapping[str, str]) -> Iterator[Layer]:
    """Yield the user's settings for every repository, then those for this clone and its worktrees."""
    if not path.exists():
        return
    file = TomlFile(str(path), _read(path))
    general = dict(file.values)
    repositories = _table(file, ("repository",), general.pop("repository", {}))
    for name in filter(general.__contains__, _OPENING_KEYS):
        raise file.fault(
            (name,),
            f"`{name}` opens something, so it cannot apply to every repository.",
            f'Move it under a table that names one, such as [repository."{clone.root}"].',
        )
    yield Layer(file.name, _settings(file, (), general, (*_ALL_KEYS, "repository")))
    for name, values in repositories.items():
        key = ("repository", name)
        folder = Path(environ.get("HOME", "~"), name[2:]) if name.startswith("~/") else Path(name)
        if not folder.is_absolute():
            fix = f'Give the whole path of the clone, such as [repository."{clone.root}"].'
            raise file.fault(key, f"`{name}` is not the path of a clone.", fix)
        settings = _settings(file, key, _table(file, key, values), _ALL_KEYS)
        if clone.is_checkout_of(folder.resolve()):
            yield Layer(f"{file.name}, for {name}", settings)


def _settings(file: TomlFile, at: Key, values: Mapping[str, Any], known: Collection[str]) -> Settings:
    _check_names(file, at, values, known)
    suites = values.get("suite", [])
    if not isinstance(suites, list):
        raise file.fault((*at, "suite"), "`suite` is a list of tables.", "Start each with [[suite]].")
    for number, suite in enumerate(suites):
        key = (*at, "suite", number)
        _check_names(file, key, _table(file, key, suite), Suite.descriptions())
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        name = next(part for part in reversed(fault["loc"]) if part in (*_ALL_KEYS, "paths"))
        described = {**Suite.descriptions(), **Settings.descriptions()}
        what = f"`{name}` is not valid: {fault['msg'].removeprefix('Value error, ')}."
        raise file.fault((*at, *fault["loc"]), what, described.get(str(name), "")) from None


def _check_names(file: TomlFile, at: Key, values: Mapping[str, Any], known: Collection[str]) -> None:
    for name in values:
        if name in known:
            continue
        if name in _ALL_KEYS:
            fix = "Move it above the first [[suite]]: a key belongs to the table above it."
            raise file.fault((*at, name), f"a suite has no `{name}` of its own.", fix)
        nearest = get_close_matches(name, known, 1, 0.5)
        fix = f"Write `{nearest[0]}`." if nearest else f"The keys are {', '.join(known)}."
        raise file.fault((*at, name), f"there is no setting `{name}`.", fix)
    for name in filter(_ALL_KEYS.__contains__, env if isinstance(env := values.get("env"), dict) else ()):
        fix = "Move it above [env]: a key belongs to the table above it."
        raise file.fault((*at, "env", name), f"`{name}` is a setting, and stands among the variables.", fix)


def _table(file: TomlFile, key: Key, value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise file.fault(key, "this must be a table.", "docs/settings.md has an example.")
    return value


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.", "Make it a readable file.") from None
