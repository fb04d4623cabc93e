"""Which tasks a command calls, and the shell text behind each."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

from bot.tasks import definitions, tox
from bot.tasks.definitions import Task
from bot.tasks.files import Files
from bot.tasks.options import operands, separated, value_of
from bot.tasks.wrappers import INLINE_SCRIPT, SHELLS, program_name, unwrap

TASK_VARIABLES = (*tox.VARIABLES, "NOXSESSION")
MANAGERS_WITH_TASKS = ("hatch", "pdm", "pixi")  # `run NAME` starts a task of that name before a program
SCRIPT = "sh"  # the runner of a shell script

_TASK_RUNNERS = ("make", "gmake", "ninja", "just", "task", "rake", "invoke", "inv", "poe", "mage")
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun", "composer")
_PDM_COMMANDS = ("add", "build", "export", "fix", "init", "install", "lock", "publish", "sync", "update")
_MEMBER_OPTIONS = ("workspace", "--workspace", "--filter")  # the script is one of another package's
_TASK_NAME = re.compile(r"(_|\./)?[A-Za-z][\w:./-]*")
_ENVIRONMENT_OPTIONS = {
    "tox": ("-e", "--env", "-f"),
    "nox": ("-e", "-s", "--session", "--sessions", "-t", "--tags", "-k"),
}
_TOX_UNREAD = {"-f", "-c", "--conf"}  # environments by factor, or from another file


@dataclass(frozen=True)
class Call:
    runner: str
    names: Sequence[str]  # of the tasks that the command asks for
    tasks: Mapping[str, Task] = field(default_factory=dict)  # those that were found, and those that they need

    @property
    def script(self) -> str:
        return "".join(task.script for task in self.tasks.values())

    @property
    def own_script(self) -> str:
        """Without that of the tasks which they need."""
        return "".join(task.script for name, task in self.tasks.items() if name in self.names)

    @property
    def is_known(self) -> bool:
        """Whether each task that it asks for was found."""
        return bool(self.tasks) and self.tasks.keys() >= set(self.names)


def call_of(typed: Sequence[str], files: Files, env: Mapping[str, str] = {}) -> Call | None:
    """Return what a command asks of a task runner, or the shell script that it starts."""
    if not (words := unwrap(typed)):
        return None
    program = program_name(words[0])
    launcher = typed[: -len(words)]
    manager = next((word for word in launcher if word in MANAGERS_WITH_TASKS), "")
    if manager:
        environment, _, name = words[0].rpartition(":") if manager == "hatch" else ("", "", words[0])
        environment = environment or value_of(launcher, "-e", "--env", "--environment")
        if name in (tasks := definitions.of_python_tool(files, manager, environment or "default")):
            return _with_needs(manager, [name], tasks)
    if program == "pdm":
        return _of_pdm(words[1:], files)
    if program in ("tox", "nox"):
        names = _environments(words, {**env, **dict(word.split("=", 1) for word in typed if "=" in word)})
        return _of_tox(words, names, files) if program == "tox" else Call(program, names)
    if program in (*_PACKAGE_MANAGERS, *_TASK_RUNNERS):
        own = [*takewhile(lambda word: word != "--", words[1:])]
        names = _task_names(program, own)
        has_tasks = bool(names) or program in _TASK_RUNNERS
        return _with_needs(program, names, _defined(program, own, files) if has_tasks else {})
    if program in SHELLS and (script := _inline_script(words)):
        return Call(SCRIPT, [program], {program: Task(f"{script}\n")})
    text, is_started_by_shell = files.text(words[0]), program_name(typed[0]) in SHELLS
    if text and (is_started_by_shell or program.endswith(".sh") or re.match(r"#!.*sh\b", text)):
        return Call(SCRIPT, [program], {program: Task(text)})
    return None


def _of_pdm(arguments: Sequence[str], files: Files) -> Call | None:
    """`pdm NAME` is short for `pdm run NAME`, unless PDM has a command of that name."""
    tasks, name = definitions.of_python_tool(files, "pdm", "default"), "".join(arguments[:1])
    return _with_needs("pdm", [name], tasks) if name in tasks and name not in _PDM_COMMANDS else None


def _of_tox(words: Sequence[str], names: Sequence[str], files: Files) -> Call:
    labels = _values(words, ("-m",), None)
    selected = [tox.labelled(files, label) for label in labels]
    if not (_TOX_UNREAD.isdisjoint(words) and all(selected)):
        return Call("tox", labels or names)
    names = [name for each in selected for name in each] or names
    scripts = {name: tox.commands_of(files, name) for name in names}
    return Call("tox", names, {name: Task(script) for name, script in scripts.items() if script})


def _inline_script(words: Sequence[str]) -> str:
    return next((text for option, text in pairwise(words) if INLINE_SCRIPT.fullmatch(option)), "")


def _defined(program: str, arguments: Sequence[str], files: Files) -> Mapping[str, Task]:
    """Return the tasks of the file that the options point to."""
    if program == "just":
        return definitions.of_just(files, value_of(arguments, "-f", "--justfile"))
    short = "-d" if program == "task" else "-C"
    files_there = files.inside(value_of(arguments, short, "--directory", "--dir", "--prefix", "--cwd"))
    if program in _PACKAGE_MANAGERS:
        is_for_a_member = value_of(arguments, *_MEMBER_OPTIONS, "-w" if program == "npm" else "-F")
        return {} if is_for_a_member else definitions.of_package(files_there, program)
    if program.endswith("make"):
        given = dict(word.split("=", 1) for word in arguments if re.match(r"\w+=", word))
        return definitions.of_make(files_there, value_of(arguments, "-f", "--file"), given)
    of_task = (
        definitions.of_task(files_there, value_of(arguments, "-t", "--taskfile")) if program == "task" else {}
    )
    return of_task or definitions.of_python_tool(files_there, program, "default")


def _with_needs(runner: str, names: Sequence[str], defined: Mapping[str, Task]) -> Call:
    """With no name, a runner takes its first task."""
    wanted = list(names) or [name for name in defined if not name.startswith(".")][:1]
    found: dict[str, Task] = {}
    for name in wanted:
        if name in defined and name not in found:
            found[name] = defined[name]
            wanted += defined[name].needs
    return Call(runner, names, found)


def _environments(words: Sequence[str], env: Mapping[str, str]) -> list[str]:
    program = program_name(words[0])
    most = None if program == "nox" else 1  # tox 3 hands further words to the commands
    listed = _values(words, _ENVIRONMENT_OPTIONS[program], most)
    listed += [word[2:] for word in _own(words) if word.startswith("-e") and word != "-e"]
    listed = listed or [env[name] for name in TASK_VARIABLES if name in env]
    return [name for each in listed for name in each.split(",")]


def _values(words: Sequence[str], options: Sequence[str], most: int | None) -> list[str]:
    """Return the words that follow these options, up to the next option."""
    words = _own(words)
    return [
        name
        for index, option in enumerate(words)
        if option in options
        for name in takewhile(lambda word: not word.startswith("-"), words[index + 1 :][:most])
    ]


def _own(words: Sequence[str]) -> list[str]:
    return separated(takewhile(lambda word: word != "--", words))


def _task_names(program: str, arguments: Sequence[str]) -> list[str]:
    if program == "yarn" and "workspace" in arguments:
        arguments = arguments[arguments.index("workspace") + 2 :]
    names = [word for word in operands(program, arguments) if _TASK_NAME.fullmatch(word)]
    if program in _PACKAGE_MANAGERS:
        return [name for name in names if name not in ("run", "run-script")][:1]
    return names[:1] if program == "poe" else names  # the rest are that task's arguments
