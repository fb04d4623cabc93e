"""The scripts that a test command runs, itself or through a task runner such as make or npm."""

import re
from collections.abc import Callable, Collection, Iterator
from fnmatch import fnmatchcase
from posixpath import basename, join, normpath

from bot.lexer import commands, steps
from bot.tasks import Files, call_of
from bot.tasks.calls import SCRIPT

_INTERPRETER = re.compile(r"python[\d.]*|node|ruby|perl|php|lua|(?:ba|da|z)?sh")
_TASK_RUNNERS = {"make": ("test", "check"), **dict.fromkeys(("npm", "yarn", "pnpm", "bun"), ("test",))}
_CAPTURES = re.compile(r"(?<!\|)\|(?!\|)|[<>`]|\$\$\(")
# A test script names the programs that it tests too, so only such a name makes a file the tests'.
_SERVES_TESTS = re.compile(
    r"((\.?ci|\.github|t|e2e)/.+|(.*/)?smoke|(scripts|tools)/prepare\w*)\.(sh|bash|py)"
    r"|(.*/)?(set)?env\.sh"
)
_A_DRIVER = re.compile(r"(.*/)?(run|driver|test|check)[^/]*")


def words_of(command: str) -> list[str]:
    """The command's words, with paths in their plain form."""
    return [normpath(word) for each in commands(command) for word in (*each.words, *each.files)]


def scripts_of(command: str, read: Callable[[str], str]) -> Iterator[str]:
    """The paths, or patterns of them, that the command runs or prepares the tests with.

    `read` gives a file's text.
    """
    compared = _compared(command)
    for folder, program in _programs(command, ""):
        if program in compared:
            continue
        yield normpath(join(folder, program))
        for step in _test_steps(program, Files(read, folder)):
            # A step that captures a program's output is testing that program.
            if not _CAPTURES.search(step):
                yield from (normpath(join(*each)) for each in _programs(step, folder))
    yield from filter(_SERVES_TESTS.fullmatch, _named_by(command, read))


def _compared(command: str) -> set[str]:
    """The programs whose output the command compares. They are what it tests, unless they run that."""
    if not any(each.words[:1] in (["diff"], ["cmp"]) for each in commands(command)):
        return set()
    capturing = (step.text for step in steps(command) if _CAPTURES.search(step.text))
    found = (program for text in capturing for _, program in _programs(text, ""))
    return {each for each in found if each not in _TASK_RUNNERS and not _A_DRIVER.fullmatch(each)}


def _named_by(command: str, read: Callable[[str], str]) -> Iterator[str]:
    """The files and the patterns that the command names, itself or in a shell script that it starts."""
    yield from words_of(command)
    for folder, program in _programs(command, ""):
        call = call_of([program], Files(read, folder))
        if call and call.runner == SCRIPT:
            yield from (normpath(join(folder, word)) for word in words_of(call.script))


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


def is_among(path: str, patterns: Collection[str]) -> bool:
    return path in patterns or any(fnmatchcase(path, each) for each in patterns if "*" in each)
