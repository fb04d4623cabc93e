"""The scripts that a test command runs, itself or through a task runner such as make or npm."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from posixpath import basename, join, normpath

from bot.lexer import commands
from bot.proof.parts import build_files

_INTERPRETER = re.compile(r"python[\d.]*|node|ruby|perl|php|lua|(?:ba|da|z)?sh")
_PACKAGE_MANAGERS = ("npm", "yarn", "pnpm", "bun")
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


def script_behind(words: Sequence[str], read: Callable[[str], str]) -> str:
    """The shell text that one step runs, if it starts a script, an npm script or a make target."""
    program, *rest = [normpath(word) for word in words if "=" not in word and word[:1] != "-"] or [""]
    if program == "make":
        recipes = [build_files.recipes_of(read("Makefile"), (target,)) for target in rest]
        return "\n".join(chain(*recipes)) if all(recipes) else ""
    if program in _PACKAGE_MANAGERS:
        return _package_script("", next((word for word in rest if word != "run"), ""), read)
    path = rest[0] if rest and program.endswith("sh") and _INTERPRETER.fullmatch(program) else program
    text = read(path)
    return text if path != program or text.partition("\n")[0].endswith("sh") or path.endswith(".sh") else ""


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
        return build_files.recipes_of(read(normpath(join(folder, "Makefile"))), ("test", "check"))
    return [_package_script(folder, "test", read)] if program in _PACKAGE_MANAGERS else []


def _package_script(folder: str, name: str, read: Callable[[str], str]) -> str:
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return str(json.loads(read(normpath(join(folder, "package.json"))))["scripts"][name])
    return ""
