"""Recognises the commands that check code without testing it."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from bot.lexer import split, steps
from bot.tasks import Call, Files, call_of, tox
from bot.tasks.calls import SCRIPT
from bot.tasks.linters import DJANGO_CHECK, LINTERS
from bot.tasks.options import operands
from bot.tasks.wrappers import program_name, unwrap

_CARGO_CHECK, _DJANGO_CHECK = "cargo check", "manage.py check"
_CHECKERS = LINTERS | {
    *(_CARGO_CHECK, _DJANGO_CHECK),
    *("checkstyle", "clippy", "fmt", "format", "lint", "spotless", "standard", "style", "tsc", "vet"),
    *("type", "typecheck", "types", "typing"),
}
_SURE_NAMES = sorted(LINTERS | {"checkstyle", "clippy", "lint", "qa", "spotless", "typecheck"})
_A_LINTER = re.compile(rf"(?<![a-z\d])({'|'.join(_SURE_NAMES).replace('-', '[-_]')})(?![a-z\d])")
# With these, a later word names the work.
_ONE_SUBCOMMAND = ("cargo", "deno", "dotnet", "go", "hatch", "mix", "next", "pdm", "poetry", "uv")
_SEVERAL_GOALS = ("gradle", "gradlew", "mvn", "mvnw")
_LEADS_TO_THE_WORK = ("run", "tool", "hack", "make", "poe", "task")
_TASKS_TAKE_ARGUMENTS = ("just", "task")
_PREPARATIONS = ("source", ".", "echo", "set", "touch", "rm", "mkdir", "cp", "chmod")
_FILTERS = ("cat", "find", "grep", "head", "ls", "sort", "tail", "tee")  # as in `ls | xargs shellcheck`
# A script of the project's with such a name may test a feature of that name, so its text decides.
_AMBIGUOUS = re.compile(r"style|type(?!.?check)|format|standard")
_OWN_SCRIPTS = (SCRIPT, "make", "npm", "yarn", "pnpm", "bun")
_MOST_NESTED, _MOST_STEPS = 2, 50


def is_check(command: str, read: Callable[[str], str] = lambda path: "") -> bool:
    """Return whether the command runs only linters, formatters and type checkers.

    `read` gives a file's text. Without the text of a script or a task, its name decides.
    """
    work = _work(command, Files(read))
    return bool(work) and all(_only_checks(step, _MOST_NESTED) for step in work)


def linter_in(command: str, read: Callable[[str], str] = lambda path: "") -> str:
    """Return a word that names a linter in the command, or in any script or task that it calls; or ""."""
    scripts, seen = [(command, Files(read))], {command}
    for script, files in scripts:
        for step in _work(script, files):
            if word := step.linter:
                return word
            if step.call and step.call.script not in seen:
                seen.add(step.call.script)
                scripts.append((step.call.script, step.files))
    return ""


def reaches_every_step(command: str, read: Callable[[str], str]) -> bool:
    """Return whether no part of the command, or of its script, is seen to wait for another to pass."""
    match _work(command, Files(read)):
        case [step] if step.call and step.call.runner != "tox":  # glovebox_tox.py makes tox go on
            return len(_work(step.call.script, step.files)) <= 1
        case work:
            return len(work) == 1


@dataclass(frozen=True)
class _Step:
    words: list[str]
    files: Files
    env: Mapping[str, str]  # what the steps before it export

    @cached_property
    def call(self) -> Call | None:
        return call_of(self.words, self.files, self.env)

    @property
    def names(self) -> Sequence[str]:
        """The names of what does the work: a program, a subcommand, or tasks."""
        if self.call:
            return self.call.names[: 1 if self.call.runner in _TASKS_TAKE_ARGUMENTS else None]
        words = unwrap(self.words)
        program = program_name(words[0])
        goals = [
            program_name(word) for word in operands(program, words[1:]) if word not in _LEADS_TO_THE_WORK
        ]
        if program == "cargo" and goals[:1] == ["check"]:
            return [_CARGO_CHECK]
        if DJANGO_CHECK.match(" ".join([program, *words[1:]])):
            return [_DJANGO_CHECK]
        if program in _ONE_SUBCOMMAND:
            return goals[:1]
        return goals if program in _SEVERAL_GOALS else [program]

    @property
    def linter(self) -> str:
        """A word that may name a linter, wherever it stands; or ""."""
        names = [*self.names, *(self.call.tasks if self.call else ())]
        if self.call and self.call.runner == "tox" and not names:
            names = tox.by_default(self.files)
        if self.call and self.call.runner == SCRIPT:  # its text says more
            names = [name for name in names if not _AMBIGUOUS.search(name)]
        words = (re.sub(r"\S*/|\btest[-_]\S*", "", word) for word in (*self.words, *names))
        found = (match[0] for word in words if (match := _A_LINTER.search(word)))
        return next(found, "") or next(filter(_names_a_checker, names), "")


def _only_checks(step: _Step, depth: int) -> bool:
    call, is_named = step.call, bool(step.names) and all(map(_names_a_checker, step.names))
    if not (depth and call and call.is_known):
        return is_named
    if is_named and not (call.runner in _OWN_SCRIPTS and _AMBIGUOUS.search(" ".join(call.names))):
        return True
    # What a linter's task needs is a preparation, such as an install.
    inner = _work(call.own_script, step.files) or _work(call.script, step.files)
    checks = [_only_checks(each, depth - 1) for each in inner[:_MOST_STEPS]]
    return (all(checks) or (any(checks) and is_named)) if inner else is_named


def _work(script: str, files: Files) -> list[_Step]:
    work, env = [], dict[str, str]()
    for step in steps(script):
        found = step.commands
        if step.simple and found[0].words[:2] == ["test", "-z"]:  # test -z "$(gofmt -l .)"
            found = split(step.text)[:-1] or found
        for words in _without_filters([each.words for each in found if each.words]):
            if words[0] == "cd":
                files = files.inside(words[-1])
            elif words[0] == "export":
                env = env | dict(word.split("=", 1) for word in words if "=" in word)
            elif words[0] not in _PREPARATIONS and unwrap(words):  # more than an assignment
                work.append(_Step(words, files, env))
    return work


def _without_filters(commands: Sequence[list[str]]) -> list[list[str]]:
    """Return a pipeline's programs, less those that only list files. A last `grep` may be an assertion."""
    work: list[list[str]] = []
    for words in commands:
        is_filter = words[0] in _FILTERS or words[:2] == ["git", "ls-files"]
        if words[0] == "find" and "-exec" in words:
            work += (words[index + 1 :] for index, word in enumerate(words[:-1]) if word == "-exec")
        elif not is_filter or (words[0] == "grep" and work and words is commands[-1]):
            work.append(words)
    return work or [*commands]


def _names_a_checker(name: str) -> bool:
    """Match `eslint`, and also a script's name such as `lint:js`, `test:types` or `spotlessCheck`."""
    parts = re.split(r"[-_:.]|(?=[A-Z])", name)
    if parts[0] in ("test", "tests") and ":" not in name:  # a test file, such as test_format.py
        return False
    return name in _CHECKERS or (not _CHECKERS.isdisjoint(parts) and not {"test", "tests"} & set(parts[1:]))
