"""The shell text behind a task: a make target, a just recipe, or a script that a manifest defines."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from bot.init.project import Project

_MAKEFILES = ("GNUmakefile", "Makefile", "makefile", "Makefile.am")
_JUSTFILES = ("justfile", "Justfile", ".justfile")
_MAKE_RULE = re.compile(r"^((?:\w|\.[a-z])[\w./ -]*):(?!=)(.*)\n((?:\t.*\n?|\n)*)", re.MULTILINE)
_JUST_RULE = re.compile(r"^@?([\w-]+)[^:\n]*:(?!=)(.*)\n((?:[ \t].*\n?|\n)*)", re.MULTILINE)
_IN_PYPROJECT = {"poe": ("poe", "tasks"), "task": ("taskipy", "tasks"), "pdm": ("pdm", "scripts")}
_COMMAND_KEYS = ("cmd", "shell", "ref", "sequence", "parallel", "composite")

Rules = Mapping[str, tuple[list[str], str]]  # by name: the tasks that it needs, and its own commands


@dataclass(frozen=True)
class Tasks:
    """The tasks of one folder. Each method returns "" or nothing for a task that it cannot find."""

    project: Project
    folder: str

    def path(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self.folder, name))

    def recipes(self, program: str, words: Sequence[str], names: Sequence[str]) -> dict[str, str]:
        """Return the commands of these tasks of a task runner, and then of those that they need."""
        if program.endswith("make"):
            rules = self._make_rules(next((value for flag, value in pairwise(words) if flag == "-C"), ""))
        elif program == "just":
            rules = _rules(_JUST_RULE, _filled(self._first_text(_JUSTFILES)))
        else:
            rules = _manifest_rules(self._python_table(program, "default"))
        return _with_needs(rules, names or [name for name in rules if name[0] != "."][:1])

    def python_script(self, manager: str, name: str) -> str:
        """Return what `hatch run ENV:NAME` or `pdm run NAME` runs."""
        environment, _, name = name.rpartition(":") if manager == "hatch" else ("", "", name)
        rules = _manifest_rules(self._python_table(manager, environment or "default"))
        return "".join(_with_needs(rules, [name]).values())

    def package_script(self, program: str, names: Sequence[str]) -> str:
        manifest = "composer.json" if program == "composer" else "package.json"
        scripts = self.project.table(self.path(manifest), "scripts")
        return "\n".join(script for name in names if isinstance(script := scripts.get(name), str))

    def shell_script(self, name: str) -> str:
        text = self._first_text([name])
        return text if name.endswith(".sh") or re.match(r"#!.*sh\b", text) else ""

    def _first_text(self, names: Sequence[str]) -> str:
        path = self.project.first(*map(self.path, names))
        return self.project.text(path) if path else ""

    def _make_rules(self, folder: str) -> Rules:
        text = self._first_text([posixpath.join(folder, name) for name in _MAKEFILES])
        text = re.sub(r"(?m)^ *(ifn?eq|ifn?def|else|endif)\b.*\n", "", text)  # read both branches
        return _rules(_MAKE_RULE, re.sub(r"\$\((\w+)\)", lambda variable: variable[1].lower(), text))  # $(CC)

    def _python_table(self, program: str, environment: str) -> Mapping[str, Any]:
        table, manifest = self.project.table, self.path("pyproject.toml")
        if program == "hatch":
            keys = ("envs", environment, "scripts")
            return table(self.path("hatch.toml"), *keys) or table(manifest, "tool", "hatch", *keys)
        return table(manifest, "tool", *_IN_PYPROJECT[program]) if program in _IN_PYPROJECT else {}


def _with_needs(rules: Rules, names: Sequence[str]) -> dict[str, str]:
    wanted = list(names)
    for name in wanted:
        wanted += [need for need in rules.get(name, ([], ""))[0] if need in rules and need not in wanted]
    return {name: rules.get(name, ([], ""))[1] for name in wanted}


def _filled(justfile: str) -> str:
    """Put in the variables that have a plain value. Any other expression counts as empty."""
    values = dict(re.findall(r"""(?m)^([\w-]+) *:= *["']([^"'\n]*)["'] *$""", justfile))
    return re.sub(r"\{\{ *(.*?) *\}\}", lambda found: values.get(found[1], ""), justfile)


def _rules(pattern: re.Pattern[str], text: str) -> Rules:
    return {
        name: (needs.split(), re.sub(r"(?m)^[ \t]+[@+-]*", "", recipe))
        for names, needs, recipe in pattern.findall(text.replace("\\\n", " "))
        for name in names.split()
    }


def _manifest_rules(table: Mapping[str, Any]) -> Rules:
    """A step that starts with the name of another task runs that task."""
    rules = {}
    for name, task in table.items():
        steps = [(step.split()[0], step) for step in _steps(task) if step.strip()]
        needs = [first for first, _ in steps if first in table and first != name]
        rules[name] = needs, "".join(f"{step}\n" for first, step in steps if first not in needs)
    return rules


def _steps(task: Any) -> Iterator[str]:
    if isinstance(task, str):
        yield task
    elif isinstance(task, list | dict):
        inner = task if isinstance(task, list) else (task.get(key) for key in _COMMAND_KEYS)
        yield from (step for each in inner for step in _steps(each))
