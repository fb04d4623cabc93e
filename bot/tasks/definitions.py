"""The tasks that a Makefile, a justfile, a Taskfile or a manifest defines, by name."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from bot.tables import mapping, sequence
from bot.tasks.files import Files

_MAKEFILES = ("GNUmakefile", "Makefile", "makefile", "Makefile.am")
_JUSTFILES = ("justfile", "Justfile", ".justfile")
_TASKFILES = ("Taskfile.yml", "taskfile.yml", "Taskfile.yaml", "taskfile.yaml", "Taskfile.dist.yml")
_MAKE_RULE = re.compile(r"^((?:\w|\.[a-z])[\w./ -]*):(?!=)(.*)\n((?:\t.*\n?|#.*\n|\n)*)", re.MULTILINE)
_MAKE_VARIABLE = re.compile(r"(?m)^(\w+) *[?:]?= *((?:[\w ./@=-]|\$\(\w+\)){1,80})$")
_MAKE_HEAD = re.compile(r"(?m)^[^\s#=:][^\n=:]*:(?!=)[^\n=]*$")
_MAKE_USE = re.compile(r"(?<!\$)\$\((\w+)\)")
_TASK_VARIABLE = re.compile(r"\{\{ *\.(\w+) *\}\}")
_JUST_RULE = re.compile(r"^@?([\w-]++)[^:\n]*:(?!=)(.*)\n((?:[ \t].*\n?|\n)*)", re.MULTILINE)
_IN_PYPROJECT = {"poe": ("poe", "tasks"), "task": ("taskipy", "tasks"), "pdm": ("pdm", "scripts")}
_COMMAND_KEYS = ("cmd", "shell", "ref", "sequence", "parallel", "composite", "depends-on", "task")


@dataclass(frozen=True)
class Task:
    script: str  # its own commands
    needs: Sequence[str] = ()  # the tasks that it runs too
    steps: Sequence[str] = ()  # its tasks and commands in order, if it is sure to be no more than those


def of_make(files: Files, name: str = "", given: Mapping[str, str] = {}) -> dict[str, Task]:
    """A variable with no plain value stands for the program of its name, as `$(CC)` does.

    `given` are those of the command line. A target's name takes only a variable that has one value.
    """
    text = files.text(name) if name else files.text(*_MAKEFILES)
    text, conditions = re.subn(r"(?m)^ *(ifn?eq|ifn?def|else|endif)\b.*\n", "", text)  # read both branches
    is_whole = not (conditions or re.search(r"(?m)^-?s?include ", text))
    values = dict(reversed(_MAKE_VARIABLE.findall(text)))
    times = Counter(re.findall(r"(?m)^[ \t]*(\w+) *[?:+]?=", text))
    sure = {name: value for name, value in values.items() if times[name] == 1} | dict(given)
    text = _MAKE_HEAD.sub(lambda head: _filled(_MAKE_USE, head[0], sure, keep=True), text)
    tasks = _rules(_MAKE_RULE, text, is_whole=is_whole)
    return {
        name: replace(task, script=_filled(_MAKE_USE, task.script, values)) for name, task in tasks.items()
    }


def of_just(files: Files, name: str = "") -> dict[str, Task]:
    """Variables with a plain value are filled in. Any other expression counts as empty."""
    text = files.text(name) if name else files.text(*_JUSTFILES)
    values = dict(re.findall(r"""(?m)^([\w-]+) *:= *["']([^"'\n]*)["'] *$""", text))
    text = re.sub(r"\{\{(.{0,300}?)\}\}", lambda found: values.get(found[1].strip(), ""), text)
    return _rules(_JUST_RULE, text, is_whole=True)


def of_task(files: Files, name: str = "") -> dict[str, Task]:
    """A variable with no plain value stands for the program of its name, as in a Makefile."""
    top = next(filter(None, map(files.table, [name] if name else _TASKFILES)), {})
    values = {
        name: text for name, text in mapping(top, "vars").items() if isinstance(text, str) and len(text) <= 80
    }
    tasks = {}
    for key, task in mapping(top, "tasks").items():
        fields = task if isinstance(task, dict) else {"cmds": task}
        items = [*sequence(fields.get("cmds")), *sequence(fields.get("cmd"))]
        called = [*sequence(fields.get("deps")), *(each for each in items if isinstance(each, dict))]
        needs = [each.get("task") if isinstance(each, dict) else each for each in called]
        commands = [each.get("cmd") if isinstance(each, dict) else each for each in items]
        script = "".join(f"{each}\n" for each in commands if isinstance(each, str))
        script = _filled(_TASK_VARIABLE, script.replace("{{.CLI_ARGS}}", ""), values)
        tasks[key] = Task(script, [each for each in needs if isinstance(each, str)])
    return tasks


def of_package(files: Files, program: str) -> dict[str, Task]:
    scripts = files.table("composer.json" if program == "composer" else "package.json", "scripts")
    return {
        name: Task(f"{script}\n", [each for each in (f"pre{name}", f"post{name}") if each in scripts])
        for name, script in scripts.items()
        if isinstance(script, str)
    }


def of_python_tool(files: Files, program: str, environment: str) -> dict[str, Task]:
    """A step that starts with the name of another task runs that task."""
    table, tasks = _python_table(files, program, environment), {}
    for name, task in table.items():
        steps = [step for step in _steps(task) if step.strip()]
        needs = dict.fromkeys(
            first for step in steps if (first := step.split()[0]) in table and first != name
        )
        script = "".join(f"{step}\n" for step in steps if step.split()[0] not in needs)
        tasks[name] = Task(script, list(needs), steps if len(steps) > 1 and _is_plain(task) else ())
    return tasks


def _python_table(files: Files, program: str, environment: str) -> Mapping[str, Any]:
    if program == "hatch":
        keys = ("envs", environment, "scripts")
        return files.table("hatch.toml", *keys) or files.table("pyproject.toml", "tool", "hatch", *keys)
    if program == "pixi":
        return _pixi_table(files)
    return files.table("pyproject.toml", "tool", *_IN_PYPROJECT[program]) if program in _IN_PYPROJECT else {}


def _pixi_table(files: Files) -> Mapping[str, Any]:
    """A feature or a platform may define a task anew. Every definition counts."""
    top = files.table("pixi.toml") or files.table("pyproject.toml", "tool", "pixi")
    features = [top, *mapping(top, "feature").values()]
    platforms = [each for feature in features for each in mapping(feature, "target").values()]
    tables = [mapping(each, "tasks") for each in (*features, *platforms)]
    return {name: [each[name] for each in tables if name in each] for table in tables for name in table}


def _filled(
    use: re.Pattern[str], text: str, values: Mapping[str, str], depth: int = 2, keep: bool = False
) -> str:
    """`keep` leaves a variable with no plain value as it is."""

    def value(found: re.Match[str]) -> str:
        if depth and found[1] in values:
            return _filled(use, values[found[1]], values, depth - 1, keep)
        return found[0] if keep else found[1].lower()

    return use.sub(value, text)


def _rules(pattern: re.Pattern[str], text: str, *, is_whole: bool) -> dict[str, Task]:
    """A target may have several rules. `is_whole` says that the text has them all, and that all apply."""
    needs: dict[str, list[str]] = defaultdict(list)
    scripts: dict[str, str] = defaultdict(str)
    for names, own, recipe in pattern.findall(text.replace("\\\n", " ") + "\n"):
        for name in names.split():
            needs[name] += own.partition("#")[0].split()
            scripts[name] += re.sub(r"(?m)^[ \t]+[@+-]*|^#.*\n|^\n", "", recipe)

    def steps(name: str) -> Sequence[str]:
        is_list = is_whole and not scripts[name] and all(need in scripts for need in needs[name])
        return needs[name] if is_list else ()

    return {name: Task(scripts[name], needs[name], steps(name)) for name in needs}


def _is_plain(task: Any) -> bool:
    """Whether it is only commands and other tasks, with no setting such as `env` or `cwd`."""
    if isinstance(task, dict):
        return task.keys() <= {"help", "cmd", "ref", "sequence"} and all(map(_is_plain, task.values()))
    return all(map(_is_plain, task)) if isinstance(task, list) else isinstance(task, str)


def _steps(task: Any) -> Iterator[str]:
    if isinstance(task, str):
        yield task
    elif isinstance(task, list | dict):
        inner = task if isinstance(task, list) else (task.get(key) for key in _COMMAND_KEYS)
        yield from (step for each in inner for step in _steps(each))
