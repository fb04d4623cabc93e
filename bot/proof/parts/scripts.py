"""The scripts that a test command runs, itself or through a task runner such as make or npm."""

import re
from collections.abc import Callable, Iterator
from posixpath import basename, join, normpath

from bot.lexer import commands
from bot.tasks import Files, call_of

_INTERPRETER = re.compile(r"python[\d.]*|node|ruby|perl|php|lua|(?:ba|da|z)?sh")
_TASK_RUNNERS = {"make": ("test", "check"), **dict.fromkeys(("npm", "yarn", "pnpm", "bun"), ("test",))}
_CAPTURES = re.compile(r"(?<!\|)\|(?!\|)|[<>`]|\$\$\(")


def words_of(command: str) -> list[str]:
    """The command's words, with paths in their plain form."""
    return [normpath(word) for each in commands(command) for word in (*each.words, *each.files)]


def scripts_of(command: str, read: Callable[[str], str]) -> Iterator[str]:
    """The paths that the command runs as programs. `read` gives a file's text."""
    for folder, program in _programs(command, ""):
        yield normpath(join(folder, program))
        for step in _test_steps(program, Files(read, folder)):
            # A step that captures a program's output is testing that program.
            if not _CAPTURES.search(step):
                yield from (normpath(join(*each)) for each in _programs(step, folder))


def _programs(command: str, folder: str) -> Iterator[tuple[str, str]]:
    """The first word of each step, and what an interpreter is given, each with the folder it runs in."""
    for each in commands(command):
        starts, words = True, [*map(normpath, each.words)]
        if words[:1] == ["cd"]:
            folder, words = join(folder, words[-1]), []
        for word in words:
            if _INTERPRETER.fullmatch(basename(word)):
                starts = True
            elif starts and "=" not in word and (word == "-m" or not word.startswith("-")):
                starts = False
                yield folder, word


def _test_steps(program: str, files: Files) -> list[str]:
    """The commands of the task runner's own tasks for the tests."""
    if program not in _TASK_RUNNERS:
        return []
    calls = {name: call_of([program, name], files) for name in _TASK_RUNNERS[program]}
    tasks = (call.tasks[name] for name, call in calls.items() if call and call.is_known)
    return [line for task in tasks for line in task.script.splitlines()]
