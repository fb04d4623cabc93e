"""The scripts that a test command runs, itself or through a task runner such as make or npm."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from posixpath import basename, join, normpath

from bot.lexer import commands
from bot.proof.parts import build_files

_INTERPRETER = re.compile(r"python[\d.]*|node|ruby|perl|php|lua|(?:ba|da|z)?sh")
_PACKAGE_MANAGERS = ("npm", "yarn", "pnpm", "bun")
_TASK_FILES = {
    **dict.fromkeys(_PACKAGE_MANAGERS, ("package.json",)),
    **dict.fromkeys(("pdm", "poe"), ("pyproject.toml",)),
    "composer": ("composer.json",),
    "hatch": ("hatch.toml", "pyproject.toml"),
    "just": ("justfile", "Justfile"),
    "make": ("GNUmakefile", "Makefile", "makefile", "Makefile.am"),
    "nox": ("noxfile.py",),
    "rake": ("Rakefile",),
    "tox": ("tox.ini", "tox.toml", "pyproject.toml", "setup.cfg"),
}
_CAPTURES = re.compile(r"(?<!\|)\|(?!\|)|[<>`]|\$\$\(")


def words_of(command: str) -> list[str]:
    """The command's words, with paths in their plain form."""
    return [normpath(word) for each in commands(command) for word in (*each.words, *each.files)]


def scripts_of(command: str, read: Callable[[str], str]) -> Iterator[str]:
    """The paths that the command runs as programs. `read` gives a file's text."""
    for folder, program in _programs(command, ""):
        yield normpath(join(folder, program))
        for step in _test_steps(program, folder, read):
            # A step that captures a program's output is testing that program.
            if not _CAPTURES.search(step):
                yield from (normpath(join(*each)) for each in _programs(step, folder))


def task_files_of(command: str, files: Iterable[str]) -> set[str]:
    """The files, in any folder, from which the command's task runners may take their steps."""
    names = {name for word in words_of(command) for name in _TASK_FILES.get(basename(word), ())}
    return {path for path in files if basename(path) in names}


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


def _test_steps(program: str, folder: str, read: Callable[[str], str]) -> list[str]:
    if program == "make":
        return build_files.recipes_of_tests(read(normpath(join(folder, "Makefile"))))
    if program in _PACKAGE_MANAGERS:
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            return [str(json.loads(read(normpath(join(folder, "package.json"))))["scripts"]["test"])]
    return []
