"""The tasks that a Makefile, a justfile or a manifest defines, by name."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from bot.tasks.files import Files

_MAKEFILES = ("GNUmakefile", "Makefile", "makefile", "Makefile.am")
_JUSTFILES = ("justfile", "Justfile", ".justfile")
_MAKE_RULE = re.compile(r"^((?:\w|\.[a-z])[\w./ -]*):(?!=)(.*)\n((?:\t.*\n?|\n)*)", re.MULTILINE)
_MAKE_VARIABLE = re.compile(r"(?m)^(\w+) *[?:]?= *((?:[\w ./@=-]|\$\(\w+\)){1,80})$")
_JUST_RULE = re.compile(r"^@?([\w-]++)[^:\n]*:(?!=)(.*)\n((?:[ \t].*\n?|\n)*)", re.MULTILINE)
_IN_PYPROJECT = {"poe": ("poe", "tasks"), "task": ("taskipy", "tasks"), "pdm": ("pdm", "scripts")}
_COMMAND_KEYS = ("cmd", "shell", "ref", "sequence", "parallel", "composite")


@dataclass(frozen=True)
class Task:
    script: str  # its own commands
    needs: Sequence[str] = ()  # the tasks that it runs too
    steps: Sequence[str] = ()  # in a manifest: its commands and those tasks, in order


def of_make(files: Files) -> dict[str, Task]:
    """A variable with no plain value stands for the program of its name, as `$(CC)` does."""
    text = files.text(*_MAKEFILES)
    text = re.sub(r"(?m)^ *(ifn?eq|ifn?def|else|endif)\b.*\n", "", text)  # read both branches
    values = dict(reversed(_MAKE_VARIABLE.findall(text)))

    def filled(text: str, depth: int) -> str:
        def value(found: re.Match[str]) -> str:
            return filled(values[found[1]], depth - 1) if depth and found[1] in values else found[1].lower()

        return re.sub(r"(?<!\$)\$\((\w+)\)", value, text)

    return {
        name: replace(task, script=filled(task.script, 2)) for name, task in _rules(_MAKE_RULE, text).items()
    }


def of_just(files: Files) -> dict[str, Task]:
    """Variables with a plain value are filled in. Any other expression counts as empty."""
    text = files.text(*_JUSTFILES)
    values = dict(re.findall(r"""(?m)^([\w-]+) *:= *["']([^"'\n]*)["'] *$""", text))
    return _rules(
        _JUST_RULE, re.sub(r"\{\{(.{0,300}?)\}\}", lambda found: values.get(found[1].strip(), ""), text)
    )


def of_package(files: Files, program: str) -> dict[str, Task]:
    scripts = files.table("composer.json" if program == "composer" else "package.json", "scripts")
    return {name: Task(script) for name, script in scripts.items() if isinstance(script, str)}


def of_python_tool(files: Files, program: str, environment: str) -> dict[str, Task]:
    """A step that starts with the name of another task runs that task."""
    table, tasks = _python_table(files, program, environment), {}
    for name, task in table.items():
        steps = [step for step in _steps(task) if step.strip()]
        needs = dict.fromkeys(
            first for step in steps if (first := step.split()[0]) in table and first != name
        )
        script = "".join(f"{step}\n" for step in steps if step.split()[0] not in needs)
        tasks[name] = Task(script, list(needs), steps)
    return tasks


def _python_table(files: Files, program: str, environment: str) -> Mapping[str, Any]:
    if program == "hatch":
        keys = ("envs", environment, "scripts")
        return files.table("hatch.toml", *keys) or files.table("pyproject.toml", "tool", "hatch", *keys)
    return files.table("pyproject.toml", "tool", *_IN_PYPROJECT[program]) if program in _IN_PYPROJECT else {}


def _rules(pattern: re.Pattern[str], text: str) -> dict[str, Task]:
    """A target may have several rules, of which one has its commands."""
    needs: dict[str, list[str]] = {}
    scripts: dict[str, str] = {}
    for names, own, recipe in pattern.findall(text.replace("\\\n", " ") + "\n"):
        for name in names.split():
            needs.setdefault(name, []).extend(own.partition("#")[0].split())
            if recipe.strip():
                scripts[name] = re.sub(r"(?m)^[ \t]+[@+-]*", "", recipe)
    return {name: Task(scripts.get(name, ""), needs[name]) for name in needs}


def _steps(task: Any) -> Iterator[str]:
    if isinstance(task, str):
        yield task
    elif isinstance(task, list | dict):
        inner = task if isinstance(task, list) else (task.get(key) for key in _COMMAND_KEYS)
        yield from (step for each in inner for step in _steps(each))
