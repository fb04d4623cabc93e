"""What a statement is for. A script, make target or package script is judged by its name and its text."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from bot.init.ci.programs import (
    IN_REPOSITORY,
    REFUSED,
    TASK_VARIABLES,
    Kind,
    kind_of_name,
    kind_of_program,
    program_name,
    unwrap,
)
from bot.init.ci.statements import Statement, statements
from bot.init.ci.tasks import Tasks
from bot.init.ci.tox import commands_of
from bot.init.project import Project

_VARIABLE = re.compile(r"\$(?:\{(\w+)(?::?-([^}]*))?\}|(\w+))")
_TASK_RUNNERS = ("make", "gmake", "ninja", "just", "task", "rake", "invoke", "inv", "poe", "mage")
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun", "composer")
_TAKES_A_VALUE = (
    "-C",
    "-f",
    "--directory",
    "--filter",
    "-F",
    "--prefix",
    "--workspace",
    "workspace",
    "--cwd",
)
_ENVIRONMENT_OPTIONS = ("-e", "-f", "-m", "-s", "--session", "--sessions", "-t")
_TOX_UNREAD = {"-f", "-m", "-c", "--conf"}  # environments by factor or label, or from another file
_SUITE_SCRIPT = re.compile(r"(^|/)tests?/(.*/)?(run|all|main|ci\b|unit\b)[^/]*$")
_BUILDS_THE_PROJECT = re.compile(r"\b(go|cargo|cmake|meson) (--)?(install|build)(?!.*@)")
_NO_TESTS = (Kind.LINT, Kind.UNNEEDED, Kind.PUBLISH, Kind.COVERAGE)  # a name of these kinds decides
_MAX_DEPTH = 3


@dataclass(frozen=True)
class Purpose:
    kind: Kind
    commands: tuple[tuple[str, ...], ...] = ()  # unwrapped, with those of the scripts that it calls
    text: str = ""  # of those scripts
    installs: tuple[str, ...] = ()  # a make target's prerequisites that only install dependencies

    def runs(self, *programs: str) -> bool:
        return any(program_name(words[0]) in programs for words in self.commands)

    @property
    def may_not_test(self) -> bool:
        """Whether it is an environment of tox whose commands were read, and hold no known test runner."""
        is_read = self.runs("tox") and bool(self.text)
        return is_read and [*map(kind_of_program, self.commands)].count(Kind.TEST) == 1

    @property
    def downloads(self) -> bool:
        kinds = map(kind_of_program, self.commands)
        return self.runs("docker") or any(kind in (Kind.INSTALL, Kind.DOWNLOAD) for kind in kinds)

    @property
    def fetches_a_repository(self) -> bool:
        return any(
            words[:2] == ("git", "clone") or kind_of_program(words) is Kind.FETCH for words in self.commands
        )


@dataclass(frozen=True)
class Reader:
    """Classifies statements that run in one folder, with these variables."""

    project: Project
    folder: str
    env: Mapping[str, str]
    depth: int = 0

    def purpose(self, statement: Statement) -> Purpose:
        found = _merged([self._command(words) for words in statement.commands])
        if statement.background and found.kind is not Kind.TEST:
            return replace(found, kind=Kind.DAEMON)
        if found.kind is Kind.PRINT and (files := _files_written(statement)):
            is_inside = statement.simple and all(re.match(IN_REPOSITORY, file) for file in files)
            return replace(found, kind=Kind.FILES if is_inside else Kind.OTHER)
        return found

    def _command(self, typed: Sequence[str]) -> Purpose:
        words = unwrap([word for each in typed for word in self._expanded(each)])
        if not words:
            return Purpose(Kind.STATE)
        program, kind = program_name(words[0]), kind_of_program(words)
        inner = Purpose(Kind.OTHER)
        manager = next((first for first, second in pairwise(typed) if second == "run"), "")
        if manager in ("hatch", "pdm") and (script := self._tasks.python_script(manager, words[0])):
            inner = self._read(script)
            kind = _decide([words[0]], inner, Kind.OTHER)
        elif kind is Kind.TEST and program in ("tox", "nox"):
            kind, inner = self._environments(program, words)
        elif kind is None:
            kind, inner = self._indirect(program, words)
        if kind in (Kind.BUILD, Kind.FILES, Kind.STATE) and typed[0] == "sudo":
            kind = Kind.INSTALL
        return replace(inner, kind=kind, commands=(tuple(words), *inner.commands))

    def _expanded(self, word: str) -> list[str]:
        """Fill in known variables. An unknown one, as in `${PREFIX}pytest`, counts as empty."""
        if "$" not in word or re.match(r"\w+=", word):
            return [word]
        if word.startswith(("$/", "${{")) or re.match(r"\$\{?\w+\}?/", word):
            return [word]
        return _VARIABLE.sub(lambda found: self.env.get(found[1] or found[3], found[2] or ""), word).split()

    def _environments(self, program: str, words: Sequence[str]) -> tuple[Kind, Purpose]:
        """tox and nox run linters and documentation builds too."""
        listed = [name for option, name in pairwise(words) if option in _ENVIRONMENT_OPTIONS]
        listed += [word[2:] for word in words if word.startswith("-e") and word != "-e"]
        listed = listed or [self.env[name] for name in TASK_VARIABLES if name in self.env]
        names = [name for each in listed for name in each.split(",")]
        is_read = program == "tox" and _TOX_UNREAD.isdisjoint(words)
        inner = [self._read(commands_of(self.project, self.folder, name) * is_read) for name in names]
        kinds = [_of_environment(name, each) for name, each in zip(names, inner, strict=True)]
        return _first(kinds, None) or Kind.TEST, _merged(inner)

    def _indirect(self, program: str, words: Sequence[str]) -> tuple[Kind, Purpose]:
        default, recipes, tasks = Kind.OTHER, {}, self._tasks
        if program in _TASK_RUNNERS:
            names = _operands(words)[: 1 if program == "poe" else None]  # the rest are that task's arguments
            recipes = tasks.recipes(program, words, names)
            script = "".join(recipes.values())
            default = Kind.BUILD if program.endswith(("make", "ninja")) else default
        elif program in _PACKAGE_MANAGERS:
            names = [name for name in _operands(words) if name not in ("run", "run-script")][:1]
            script = tasks.package_script(program, names)
        elif "/" in words[0] or "." in program or tasks.path(program) in self.project.files or ":" in program:
            names, script = [program], tasks.shell_script(words[0])
            if bodies := _only_other_work(script, words[1:]):
                names, script = list(words[1:]), bodies
            elif _SUITE_SCRIPT.search(tasks.path(words[0])) and not kind_of_name(program):
                names = ["test"]
        else:
            names, script = [program] if program in ("test", "tests", "cov") else [], ""
        inner = self._read(script)
        needs = list(recipes)[max(len(names), 1) :] if program.endswith("make") else []
        installs = tuple(name for name in needs if self._only_installs(recipes[name]))
        if not program.endswith("make"):  # make's prerequisite `tests` may only build them
            names = [*names, *(name for name in recipes if re.fullmatch(r"tests?", name))]
        return _decide(names, inner, default), replace(inner, installs=installs)

    def _only_installs(self, recipe: str) -> bool:
        return self._read(recipe).kind is Kind.INSTALL and not _BUILDS_THE_PROJECT.search(recipe)

    def _read(self, script: str) -> Purpose:
        if self.depth == _MAX_DEPTH or not script:
            return Purpose(Kind.OTHER)
        deeper = replace(self, depth=self.depth + 1)
        found = _merged([deeper.purpose(statement) for statement in statements(script)])
        return replace(found, text=script + found.text)

    @property
    def _tasks(self) -> Tasks:
        return Tasks(self.project, self.folder)


def _only_other_work(script: str, arguments: Sequence[str]) -> str:
    """Return the functions that `./run.sh lint docs` calls, if every argument names one that is no test."""
    pattern = r"(?ms)^(?:function +)?{} *(?:\(\) *)?\{{$(.*?)^\}}"
    found = [re.search(pattern.format(re.escape(name)), script) for name in arguments]
    is_other = all(found) and all(kind_of_name(name) in _NO_TESTS for name in arguments)
    return "".join(each[1] for each in found if each) if is_other else ""


def _of_environment(name: str, inner: Purpose) -> Kind:
    """An environment runs tests unless its name, or every one of its commands, says otherwise."""
    if (named := _by_name([name], inner)) and named in _NO_TESTS:
        return named
    is_known = inner.commands and all(map(kind_of_program, inner.commands))
    return Kind.LINT if is_known and inner.kind is not Kind.TEST else Kind.TEST


def _by_name(names: Sequence[str], inner: Purpose) -> Kind | None:
    """A task may run the tests to report their coverage."""
    named = _first([kind for name in names if (kind := kind_of_name(name))], None)
    return Kind.TEST if named is Kind.COVERAGE and inner.kind is Kind.TEST else named


def _decide(names: Sequence[str], inner: Purpose, default: Kind) -> Kind:
    """Weigh a task's names against its commands. `make check` may be the tests or the linter."""
    named = _by_name(names, inner)
    if named in _NO_TESTS:
        return named
    if named is Kind.TEST:
        is_linter = inner.kind is Kind.LINT and not any("test" in name for name in names)
        return Kind.LINT if is_linter else Kind.TEST
    if list(names) == ["ci"] and not inner.text:
        return Kind.TEST
    if inner.kind is Kind.TEST and named is not Kind.INSTALL:
        has_runner = any(kind_of_program(words) is Kind.TEST for words in inner.commands)
        if has_runner or default is not Kind.BUILD:
            return Kind.TEST
    if inner.kind in (*REFUSED, Kind.DATABASE, Kind.DOWNLOAD, Kind.INSTALL, Kind.LINT):
        return Kind.INSTALL if inner.kind is Kind.DOWNLOAD else inner.kind
    if inner.kind is Kind.UNNEEDED and default is Kind.OTHER:  # a package or a manual: once is enough
        return Kind.OTHER
    return named or (Kind.BUILD if inner.kind is Kind.BUILD else default)


def _operands(words: Sequence[str]) -> list[str]:
    def each() -> Iterator[str]:
        for before, word in pairwise(words):
            is_option = word in _TAKES_A_VALUE or before in _TAKES_A_VALUE or word.startswith("-")
            if not is_option and re.fullmatch(r"[A-Za-z][\w:./-]*", word):
                yield word

    return list(each())


def _files_written(statement: Statement) -> list[str]:
    targets = re.findall(r""">>? *["']?((?:\$\{\{.*?\}\}|[^\s&>])\S*)""", statement.text)
    return [target for target in targets if "/dev/" not in target and "STEP_SUMMARY" not in target]


def _first(kinds: Sequence[Kind], default: Kind | None) -> Kind | None:
    return next((kind for kind in Kind if kind in kinds), default)


def _merged(parts: Sequence[Purpose]) -> Purpose:
    kind = _first([part.kind for part in parts], None) or Kind.PRINT
    commands = tuple(words for part in parts for words in part.commands)
    installs = tuple(name for part in parts for name in part.installs)
    return Purpose(kind, commands, "".join(part.text for part in parts), installs)
