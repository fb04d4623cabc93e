"""What a statement is for. A script, make target or package script is judged by its name and its text."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from bot.init.ci.programs import BUILDS_A_PACKAGE, IN_REPOSITORY, REFUSED, Kind, kind_of_name, kind_of_program
from bot.init.ci.statements import Statement, statements
from bot.init.ci.variables import TOP, expand
from bot.init.project import Project
from bot.tasks import Call, Files, call_of, options, tox
from bot.tasks.calls import MANAGERS_WITH_TASKS, SCRIPT
from bot.tasks.wrappers import TOOL_RUNNERS, program_name, unwrap

_WAITS = re.compile(  # a pause, or a loop that asks a local server
    r"sleep \S+$|(until|while|for|timeout) (?=.*\bsleep )(?=.*(localhost|127\.0\.0\.1|pg_isready| ping))",
    re.DOTALL,
)
_SUITE_SCRIPT = re.compile(r"(^|/)tests?/(.*/)?(run|all|main|ci\b|unit\b)[^/]*$")
_BUILDS_THE_PROJECT = re.compile(r"\b(go|cargo|cmake|meson) (--)?(install|build)(?!.*@)")
_PACKAGES = re.compile(rf"{BUILDS_A_PACKAGE}( |$)")
_FETCH_AS_THEY_RUN = ("pre-commit", "prek", "build", "check-manifest", "pip-audit")
_NO_TESTS = (Kind.LINT, Kind.UNNEEDED, Kind.PUBLISH, Kind.COVERAGE)  # a name of these kinds decides
_MAX_DEPTH = 3


@dataclass(frozen=True)
class Purpose:
    kind: Kind
    commands: tuple[tuple[str, ...], ...] = ()  # unwrapped, with those of the scripts that it calls
    text: str = ""  # of those scripts
    installs: tuple[str, ...] = ()  # a make target's prerequisites that only install dependencies
    interpreters: str = ""  # those that its environments of tox ask for

    def runs(self, *programs: str) -> bool:
        return any(program_name(words[0]) in programs for words in self.commands)

    @property
    def may_not_test(self) -> bool:
        """Whether it is an environment of tox whose commands were read, and hold no known test runner."""
        is_read = self.runs("tox") and bool(self.text)
        return is_read and [*map(kind_of_program, self.commands)].count(Kind.TEST) == 1

    @property
    def changes_folder(self) -> bool:
        return self.runs("cd", "pushd")

    @property
    def downloads(self) -> bool:
        kinds = map(kind_of_program, self.commands)
        return self.runs("docker") or any(kind in (Kind.INSTALL, Kind.DOWNLOAD) for kind in kinds)

    @property
    def needs_the_network(self) -> bool:
        """Whether it downloads, also through a tool that fetches what it is asked to run."""
        fetches_tools = any(f"{runner} " in self.text for runner in TOOL_RUNNERS) or self.runs(
            *_FETCH_AS_THEY_RUN
        )
        return self.downloads or fetches_tools

    @property
    def builds_a_package(self) -> bool:
        """Whether it only makes a Python package, for which it fetches a build backend."""
        packages = any(words[0] == "build" or _PACKAGES.match(" ".join(words)) for words in self.commands)
        return packages and Kind.BUILD not in map(kind_of_program, self.commands)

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
        if _WAITS.match(statement.text) and found.kind is not Kind.TEST:
            return replace(found, kind=Kind.WAIT)
        if statement.background and found.kind is not Kind.TEST:
            return replace(found, kind=Kind.DAEMON)
        if found.kind in (Kind.BUILD, Kind.FILES, Kind.STATE) and statement.needs_root:
            return replace(found, kind=Kind.INSTALL)
        if found.kind is Kind.PRINT and (files := _files_written(statement)):
            is_inside = statement.simple and all(re.match(IN_REPOSITORY, file) for file in files)
            return replace(found, kind=Kind.FILES if is_inside else Kind.OTHER)
        return found

    @property
    def files(self) -> Files:
        return Files(self.project.tracked_text, self.folder)

    def after(self, statement: Statement) -> "Reader":
        """Return the reader for the statements that follow this one."""
        match statement.commands:
            case [["cd", folder]]:
                return replace(self, folder=self.files.path("".join(self._expanded(folder))))
            case [[word]] if assigned := re.fullmatch(r"(\w+)=([^$`]*)", word):
                return replace(self, env={**self.env, assigned[1]: assigned[2]})
        return self

    def of_tox(self, environment: str) -> Purpose:
        return self._command(["tox", "-e", environment])

    def of_sourced(self, purpose: Purpose) -> Purpose:
        """Judge `source ci/install.sh` as that script, or by its text alone if it only sets variables."""
        match purpose.commands:
            case [["source" | ".", path, *arguments]] if script := self.files.text(path):
                inner = self._read(script)
                if not all(kind_of_program(words) in (Kind.STATE, Kind.PRINT) for words in inner.commands):
                    return self._command(["sh", path, *arguments])
                return replace(inner, commands=(*purpose.commands, *inner.commands))
        return purpose

    def _command(self, typed: Sequence[str]) -> Purpose:
        expanded = [*self._words(typed)]
        if not (words := unwrap(expanded)):
            return Purpose(Kind.STATE)
        if not self.depth and words[0] in ("rm", "mv") and self._removes_files(words):
            return Purpose(Kind.DELETE, (tuple(words),))
        call = call_of(expanded, self.files, self.env)
        if not call and "hatch" in expanded:
            words = _without_environment(words)
        kind, inner = kind_of_program(words), Purpose(Kind.OTHER)
        if call and call.runner in ("tox", "nox"):
            kind, inner = self._environments(call) if kind is Kind.TEST else (kind or Kind.OTHER, inner)
        elif call and call.runner != SCRIPT and (kind is None or call.runner in MANAGERS_WITH_TASKS):
            kind, inner = self._tasks(call)
        elif kind is None:
            kind, inner = self._program(words, call.script if call else "")
        return replace(inner, kind=kind, commands=(tuple(words), *inner.commands))

    def _removes_files(self, words: Sequence[str]) -> bool:
        """CI may remove the sources, to test what it installed. A user may run these steps in a clone."""
        paths = [self.files.path(word) for word in words[1:] if not word.startswith("-")]
        inside = [posixpath.normpath(f"{path}/*") for path in paths]
        if words[0] == "mv":
            return bool(self.project.matching(*inside[:-1]))
        return bool(self.project.matching(*paths, *inside))

    def _words(self, typed: Sequence[str]) -> Iterator[str]:
        """The value of an option such as `--python` stays one word, or the program would be taken for it."""
        for option, word in pairwise(["", *typed]):
            if option in (*options.LONG, "-p"):
                yield " ".join(self._expanded(word))
            else:
                yield from self._expanded(word)

    def _expanded(self, word: str) -> list[str]:
        """Fill in known variables. An unknown one, as in `${PREFIX}pytest`, counts as empty."""
        if "$" not in word or re.match(r"\w+=", word):
            return [word]
        if top := re.match(f"{TOP}/", word):
            return [f"{posixpath.relpath('/', '/' + self.folder)}/{word[top.end() :]}"]
        if word.startswith(("$/", "${{")) or re.match(r"\$\{?\w+\}?/", word):
            return [word]
        return expand(word, self.env, others_are_unset=True).split()

    def _environments(self, call: Call) -> tuple[Kind, Purpose]:
        """tox and nox run linters and documentation builds too."""
        inner = {name: self._read(task.script) for name, task in call.tasks.items()}
        kinds = [_of_environment(name, inner.get(name, Purpose(Kind.OTHER))) for name in call.names]
        interpreters = " ".join(tox.interpreter_of(self.files, name) for name in call.names)
        return _first(kinds, None) or Kind.TEST, replace(
            _merged([*inner.values()]), interpreters=interpreters
        )

    def _tasks(self, call: Call) -> tuple[Kind, Purpose]:
        inner = self._read(call.script)
        if not call.runner.endswith(("make", "ninja")):  # make's prerequisite `tests` may only build them
            names = [*call.names, *(name for name in call.tasks if re.fullmatch(r"tests?", name))]
            return _decide(names, inner, Kind.OTHER), inner
        needs = [name for name in call.tasks if name not in (call.names or list(call.tasks)[:1])]
        installs = tuple(name for name in needs if self._only_installs(call.tasks[name].script))
        if installs and not self.depth:  # `-o` leaves them out, but not those of an inner make
            others = (task.script for name, task in call.tasks.items() if name not in installs)
            if (rest := self._read("".join(others))).kind in (Kind.TEST, Kind.LINT, Kind.BUILD):
                inner = rest
        return _decide(call.names, inner, Kind.BUILD), replace(inner, installs=installs)

    def _program(self, words: Sequence[str], script: str) -> tuple[Kind, Purpose]:
        """Judge a program that no rule knows. One of the project's own goes by its name and its text."""
        program, path = program_name(words[0]), self.files.path(words[0])
        if not (re.search(r"[/.:]", words[0]) or path in self.project.files):
            names = [program] if program in ("test", "tests", "cov") else []
        elif bodies := _only_other_work(script, words[1:]):
            names, script = list(words[1:]), bodies
        elif _SUITE_SCRIPT.search(path) and not kind_of_name(program):
            names = ["test"]
        else:
            names = [program]
        inner = self._read(script)
        return _decide(names, inner, Kind.OTHER), inner

    def _only_installs(self, recipe: str) -> bool:
        return self._read(recipe).kind in (Kind.INSTALL, Kind.DOWNLOAD) and not _BUILDS_THE_PROJECT.search(
            recipe
        )

    def _read(self, script: str) -> Purpose:
        if self.depth == _MAX_DEPTH or not script:
            return Purpose(Kind.OTHER)
        deeper = replace(self, depth=self.depth + 1)
        found = _merged([deeper.purpose(statement) for statement in statements(script)])
        return replace(found, text=script + found.text)


def _without_environment(words: list[str]) -> list[str]:
    """Return what Hatch starts for `test:python -m pip install`, if that is a known program."""
    typed = [words[0].rpartition(":")[2] or words[0], *words[1:]]
    is_known = unwrap(typed) != typed or kind_of_program(typed) not in (None, Kind.PRINT)
    return (is_known and unwrap(typed)) or words


def _only_other_work(script: str, arguments: Sequence[str]) -> str:
    """Return the functions that `./run.sh lint docs` calls, if every argument names one that is no test."""
    pattern = r"(?ms)^(?:function +)?{} *(?:\(\) *)?\{{$(.*?)^\}}"
    found = [re.search(pattern.format(re.escape(name)), script) for name in arguments]
    is_other = all(found) and all(kind_of_name(name) in _NO_TESTS for name in arguments)
    return "".join(each[1] for each in found if each) if is_other else ""


def _of_environment(name: str, inner: Purpose) -> Kind:
    """An environment runs tests unless its name, or every one of its commands, says otherwise."""
    name = name.partition("(")[0]  # without the parameters of a session of nox
    if (named := _by_name([name], inner)) and named in _NO_TESTS:
        return named
    if named is Kind.BUILD and not inner.commands:  # only its name can say what a session of nox does
        return Kind.OTHER
    if inner.kind is Kind.INSTALL and re.match(r"(prepare|setup)\b", name):
        return Kind.INSTALL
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
    if not named and any(name.startswith(("check-", "check_")) for name in names):
        return Kind.LINT
    return named or (Kind.BUILD if inner.kind is Kind.BUILD else default)


def _files_written(statement: Statement) -> list[str]:
    targets = re.findall(r""">>? *["']?((?:\$\{\{.*?\}\}|[^\s&>])\S*)""", statement.text)
    return [target for target in targets if "/dev/" not in target and "STEP_SUMMARY" not in target]


def _first(kinds: Sequence[Kind], default: Kind | None) -> Kind | None:
    return next((kind for kind in Kind if kind in kinds), default)


def _merged(parts: Sequence[Purpose]) -> Purpose:
    kind = _first([part.kind for part in parts], None) or Kind.PRINT
    commands = tuple(words for part in parts for words in part.commands)
    installs = tuple(name for part in parts for name in part.installs)
    interpreters = " ".join(part.interpreters for part in parts if part.interpreters)
    return Purpose(kind, commands, "".join(part.text for part in parts), installs, interpreters)
