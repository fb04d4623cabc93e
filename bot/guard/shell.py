"""The programs that a shell command would run, seen through wrappers such as `env`, `xargs` and `bash -c`."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from bot.lexer import MAX_DEPTH, Simple, TooDeep, split

HOME = "/~"  # stands for the home folder in a resolved path
FIND_RUNS = ("-exec", "-execdir", "-ok")

_PATH_MAX = 4096
_SHELLS = frozenset(("sh", "bash", "dash", "zsh", "ksh", "ash"))
# Programs that run the rest of their line, with those of their options that take a value.
_WRAPPERS = {
    "builtin": "",
    "busybox": "",
    "command": "",
    "doas": "u",
    "env": "uC",
    "exec": "a",
    "nice": "n",
    "nohup": "",
    "setsid": "",
    "stdbuf": "ioe",
    "sudo": "ug",
    "time": "fo",
    "timeout": "sk",
    "watch": "n",
    "xargs": "adEILnPs",
}
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")
_DURATION = re.compile(r"[\d.]+[smhd]?")
_HOME = re.compile(r"^(?:~[\w-]*|\$HOME|\$\{HOME\})(?=/|$)")
_HERE = re.compile(r"^(?:\$PWD|\$\{PWD\})(?=/|$)")


@dataclass(frozen=True)
class Program:
    name: str  # without its folder
    arguments: tuple[str, ...]
    files: tuple[str, ...]  # the targets of its redirections
    folder: str  # where it runs; it holds a `$` if only the shell can tell
    piped_to: tuple[str, ...] = ()  # the next command's words
    wrappers: tuple[str, ...] = ()  # the words before its name, in any enclosing command too

    @property
    def operands(self) -> tuple[str, ...]:
        return tuple(word for word in self.arguments if not word.startswith("-"))

    def has_option(self, letters: str, *long: str) -> bool:
        short = (word for word in self.arguments if re.fullmatch(r"-[A-Za-z]+", word))
        named = (word.partition("=")[0] for word in self.arguments)
        return any(letter in word for word in short for letter in letters) or any(n in long for n in named)


def resolve(word: str, folder: str) -> str:
    """Return the absolute path that a word names. Links and unknown variables are not resolved."""
    path = _HERE.sub(".", _HOME.sub(HOME, word))
    if path.startswith("$"):
        folder = "/"
    joined = posixpath.join(folder, path)
    return posixpath.normpath("/" + joined.lstrip("/"))


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(folder.rstrip("/") + "/")


def programs(script: str, folder: str) -> list[Program]:
    """Return every program that the script would run. Raise `TooDeep` if it is nested too deeply."""
    return list(_in_script(script, folder, (), 0))


def _in_script(script: str, folder: str, wrappers: tuple[str, ...], depth: int) -> Iterator[Program]:
    commands = split(script, depth)
    folders = {depth: folder}  # a subshell's `cd` ends with it
    for index, command in enumerate(commands):
        folders = {level: path for level, path in folders.items() if level <= command.subshells}
        here = folders[max(folders)]
        yield from _in_command(command, here, _piped_to(commands, index), wrappers, depth)
        if command.words[:1] in (["cd"], ["pushd"]):
            target = command.words[-1] if len(command.words) > 1 else "~"
            if target == "-":
                target = "$OLDPWD"
            folders[command.subshells] = resolve(target, here)[:_PATH_MAX]


def _piped_to(commands: list[Simple], index: int) -> tuple[str, ...]:
    """Return the words of the command that reads this one's output, skipping a `sort`."""
    for command, following in pairwise(commands[index : index + 3]):
        if command.separator not in ("|", "|&"):
            break
        if following.words != ["sort"] or following.files:
            return tuple(following.words)
    return ()


def unwrapped(words: Sequence[str]) -> list[str]:
    """Return a command's words, starting at its program's name."""
    name, *arguments = words[_start_of_program(words) :] or [""]
    return [posixpath.basename(name), *arguments]


def _in_command(
    command: Simple, folder: str, piped_to: tuple[str, ...], outer: tuple[str, ...], depth: int
) -> Iterator[Program]:
    if depth > MAX_DEPTH:
        raise TooDeep
    name, *arguments = unwrapped(command.words)
    wrappers = (*outer, *command.words[: _start_of_program(command.words)])
    program = Program(name, tuple(arguments), tuple(command.files), folder, piped_to, wrappers)
    yield program
    if program.name == "find":
        rest = iter(arguments)
        while any(word in FIND_RUNS for word in rest):
            inner = Simple(list(takewhile(lambda word: word not in (";", "+"), rest)))
            yield from _in_command(inner, folder, (), wrappers, depth + 1)
    elif script := _script_of(program, command.stdin):
        yield from _in_script(script, folder, wrappers, depth + 1)


def _script_of(program: Program, stdin: str) -> str:
    if program.name == "eval":
        return " ".join(program.arguments)
    if program.name not in _SHELLS or program.has_option("n"):
        return ""
    if not program.has_option("c"):
        return "" if program.operands else stdin
    return next((word for word in program.operands if word != "pipefail"), "")


def _start_of_program(words: Sequence[str]) -> int:
    """Skip assignments and wrappers. A wrapper with nothing to run, such as a bare `env`, is the program."""
    last_wrapper, valued, skip = len(words), None, False
    for index, word in enumerate(words):
        if skip or _ASSIGNMENT.match(word):
            skip = False
        elif valued is not None and (word.startswith("-") or _DURATION.fullmatch(word)):
            if words[last_wrapper] == "command" and word in ("-v", "-V"):
                return last_wrapper
            skip = word in [f"-{letter}" for letter in valued]
        elif (name := posixpath.basename(word)) in _WRAPPERS:
            last_wrapper, valued = index, _WRAPPERS[name]
        else:
            return index
    return last_wrapper
