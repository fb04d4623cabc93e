"""Turns a job's pieces into steps for the runner and commands for the sandbox."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from bot.init.ci.offline import make_offline, without_installs
from bot.init.ci.pieces import Piece, Script
from bot.init.ci.programs import Kind
from bot.init.lines import Command, Stage
from bot.init.linters import why_not_live
from bot.init.plan import Omission, Plan, Step
from bot.init.project import Project
from bot.tasks import TASK_VARIABLES

_ON_THE_RUNNER = (Kind.UNNEEDED, Kind.DOWNLOAD, Kind.INSTALL, Kind.BUILD, Kind.OTHER, Kind.FILES)
# The sandbox gets a fresh copy of the tracked files, so each test line makes these again.
_IN_THE_SANDBOX = (Kind.BUILD, Kind.FILES, Kind.DATABASE)
_FOR_THE_RUNNER = re.compile(r"GITHUB_(ENV|PATH|OUTPUT)|\b(install|update)\b|~/|\$HOME")
_TOO_LATE = "comes after the tests"
_UNINSTALLED = "a later step may uninstall it"


@dataclass
class Assembler:
    project: Project
    plan: Plan
    has_servers: bool
    tox_environments: str | None
    tests: list[Command] = field(default_factory=list)
    linters: list[Command] = field(default_factory=list)
    _rebuilds: list[Stage] = field(default_factory=list)
    _files: list[Stage] = field(default_factory=list)  # what a linter may need, made before any build
    _has_built: bool = False
    _cargo_build: Stage | None = None  # the last, which tests that are not Cargo's own must repeat
    _later_installs: list[Step] = field(default_factory=list)  # taken only if a linter follows them
    _has_second_set_up: bool = False  # those installs are for other tests, and would undo the first

    def add_job(self, items: Sequence[Step | Script], *, whole: bool) -> None:
        """Take the job as far as its last test, or with `whole` to its end."""
        last = (
            None if whole else _last(self.project, items, Kind.TEST) or _last(self.project, items, Kind.LINT)
        )
        over = False
        for item in items:
            if isinstance(item, Script):
                over = self._add_script(item, last, over)
            else:
                (self._later_installs if over else self.plan.steps).append(item)
        for step in self._later_installs:
            self.plan.left_out.append(Omission(step.summary, step.origin, _TOO_LATE))

    def _add_script(self, script: Script, last: Piece | None, over: bool) -> bool:
        run: list[Piece] = []
        warm: list[str] = []
        state: list[str] = []
        again: list[str] = []  # this step's share of a test line
        for piece in script.pieces:
            text = piece.statement.chainable
            if piece.kind is Kind.STATE and not _needs_the_runner(text):
                state.append(text)
                again.append(text)
            if piece.kind is Kind.LINT:
                before = self._add_linter(script, piece, state)
                warm += _unless_just_done([*state, *before], warm) if before else []
            elif piece.kind is Kind.TEST and over:
                self._has_second_set_up = True
                self.plan.not_run.append(
                    Omission(text, script.origin, "CI installs or cleans again before it")
                )
            elif piece.kind is Kind.TEST:
                before = self._add_test(script, piece, again)
                warm += _unless_just_done([*state, *before], warm) if before else []
            elif _cleans(piece) and not over:
                self._rebuilds, again = [], list(state)
                if piece.statement.text.startswith("git clean"):
                    self.plan.left_out.append(
                        Omission(piece.statement.text, script.origin, Kind.DELETE.value)
                    )
                else:
                    run.append(piece)
            elif over or piece.kind is Kind.UNNEEDED:
                self._leave_out(piece, script, over)
            else:
                again += self._repeated(script, piece, state, again)
                run += [piece] if self._is_for_the_runner(piece) else []
            over = over or piece is last
        if len(again) > len(state):
            self._rebuilds.append(Stage(script.folder, script.env, tuple(again)))
        self._add_steps(script, run, warm)
        return over

    def _repeated(
        self, script: Script, piece: Piece, state: Sequence[str], earlier: Sequence[str]
    ) -> list[str]:
        """Return a preparation's share of a test line, which may be nothing."""
        text = re.sub(r"^mkdir (?!-p)", "mkdir -p ", piece.statement.chainable)
        if piece.kind is Kind.DAEMON:
            return [f"({text})"]
        if piece.kind is Kind.WAIT:  # for a server of CI's, unless the line starts one
            if "\n" not in text and any(each.endswith(" &)") for each in earlier):
                return [text]
            self._leave_out(piece, script, over=False)
            return []
        if text.startswith("cargo build") and " --target" not in text:
            self._cargo_build = Stage(script.folder, script.env, (*state, text))
        if not _is_needed_again(piece, script):
            return []
        if piece.statement.simple and piece.purpose.commands[0][0].endswith("make"):
            text = without_installs(text, piece.purpose)
        self._has_built |= piece.kind is not Kind.FILES
        if not self._has_built:
            self._files.append(Stage(script.folder, script.env, (*state, text)))
        return [text]

    def _is_for_the_runner(self, piece: Piece) -> bool:
        is_for_a_service = piece.kind is Kind.DATABASE and self.has_servers
        return not is_for_a_service and piece.kind not in (Kind.DAEMON, Kind.WAIT)

    def _leave_out(self, piece: Piece, script: Script, over: bool) -> None:
        if piece.kind is Kind.INSTALL:
            self._later_installs.append(_step(script, {}, piece.statement.text, script.origin))
        elif piece.kind not in (Kind.STATE, Kind.PRINT) and piece is not _comparison(script):
            reason = _TOO_LATE if over else piece.kind.value
            self.plan.left_out.append(Omission(piece.statement.text, script.origin, reason))

    def _add_test(self, script: Script, piece: Piece, again: Sequence[str]) -> tuple[str, ...]:
        offline = make_offline(piece.statement, piece.purpose, script.env, self.tox_environments)
        if self.tests and self.tests[-1].purpose.runs("make") and _is_a_built_program(piece):
            self._rebuilds = list(self.tests.pop().stages)  # that `make tests` only built them
        commands = (*again, offline.command)
        if comparison := _comparison(script):  # with the patch staged, only what the tests change differs
            commands = ("git add --all", *commands, comparison.statement.text)
        stages = (*self._rebuilds, Stage(script.folder, script.env, commands))
        if self._cargo_build and not piece.purpose.runs("cargo"):
            stages = (self._cargo_build, *stages)
        self.tests.append(Command(stages, script.origin, piece.purpose))
        self.plan.advice += [offline.advice] if offline.advice else []
        return offline.before

    def _add_linter(self, script: Script, piece: Piece, state: Sequence[str]) -> tuple[str, ...]:
        offline = make_offline(piece.statement, piece.purpose, script.env, None)
        stages = (*self._files, Stage(script.folder, script.env, (*state, offline.command)))
        command = Command(stages, script.origin, piece.purpose)
        reason = why_not_live(self.project, script, piece, offline, command.text(script.env))
        if reason or self._has_second_set_up:
            reason = reason or "CI installs or cleans again before it"
            chosen = "".join(f"{name}={script.env[name]} " for name in TASK_VARIABLES if name in script.env)
            self.plan.not_run.append(Omission(chosen + piece.statement.text, script.origin, reason))
            return ()
        self.plan.steps += self._later_installs
        self._later_installs = []
        self.linters.append(command)
        return offline.before

    def _add_steps(self, script: Script, run: Sequence[Piece], warm: Sequence[str]) -> None:
        if any(piece.kind in _ON_THE_RUNNER for piece in run):
            text = "\n".join(piece.statement.text for piece in run)
            if script.text and len(run) == len(script.pieces):
                text = script.text
            step = _step(script, script.fields, text, script.origin)
            is_warm_up, uninstalls = all(map(_only_fills_a_cache, run)), any(map(_uninstalls, run))
            self.plan.steps.append(replace(step, is_warm_up=is_warm_up, uninstalls=uninstalls))
            if uninstalls and not self.tests:
                self.plan.not_run += (Omission(each.bare, each.origin, _UNINSTALLED) for each in self.linters)
                self.linters = []
        elif "id" in script.fields and run:  # a later step may name its outputs
            self.plan.steps.append(_step(script, script.fields, "true", script.origin))
        if warm:
            shell = {key: value for key, value in script.fields.items() if key == "shell"}
            step = _step(script, shell, "\n".join(warm), f"{script.origin}, to fetch what it needs")
            self.plan.steps.append(replace(step, is_warm_up=True))


def _unless_just_done(commands: list[str], done: list[str]) -> list[str]:
    return [] if done[-len(commands) :] == commands else commands


def _last(project: Project, items: Sequence[Step | Script], kind: Kind) -> Piece | None:
    """Return the last such piece to take. The runner holds one set-up, so stop where CI makes another."""
    last = None
    installers = set()
    for script in (item for item in items if isinstance(item, Script)):
        for piece in script.pieces:
            installer = (script.folder, program) if (program := _installer(project, piece)) else None
            removes = re.search(r"\bpip3? uninstall ", piece.statement.text)
            if last and (_cleans(piece) or removes or installer in installers):
                return last
            if piece.kind is kind:
                last = piece
            elif installer:
                installers.add(installer)
    return last


def _installer(project: Project, piece: Piece) -> str:
    """Return the program by which a piece installs, or "". A project's own command does so through pip.

    apt only adds to a set-up.
    """
    program, *arguments = piece.purpose.commands[0] if piece.purpose.commands else [""]
    if arguments[:1] == ["install"] and program in project.table("pyproject.toml", "project", "scripts"):
        return "pip"
    return program if piece.kind is Kind.INSTALL and program not in ("apt", "apt-get") else ""


def _comparison(script: Script) -> Piece | None:
    """Return the `git diff` that ends a step whose tests rewrite their expected output."""
    has_tests = any(piece.kind is Kind.TEST for piece in script.pieces)
    if has_tests and re.match(r"git diff .*--(exit-code|quiet)", script.pieces[-1].statement.text):
        return script.pieces[-1]
    return None


def _only_fills_a_cache(piece: Piece) -> bool:
    return piece.kind in (Kind.PRINT, Kind.STATE) or bool(
        re.match(r"(cargo|go) build\b|cargo .*( --no-run\b| -- --help$)", piece.statement.text)
    )


def _is_needed_again(piece: Piece, script: Script) -> bool:
    """Whether a test line must repeat it. An unknown command in the tests' own step may make their files."""
    text = piece.statement.text
    if (
        "\n" in text
        or piece.statement.needs_root
        or piece.purpose.builds_a_package
        or any(each.kind is Kind.DOWNLOAD for each in script.pieces)
    ):
        return False
    if piece.kind is not Kind.OTHER or not piece.statement.simple or _only_fills_a_cache(piece):
        return piece.kind in _IN_THE_SANDBOX
    later = script.pieces[script.pieces.index(piece) + 1 :]
    return any(each.kind is Kind.TEST for each in later) and not _FOR_THE_RUNNER.search(text)


def _uninstalls(piece: Piece) -> bool:
    """A plain `uv sync` is given `--inexact`. One in a script cannot be."""
    is_exact = re.search(r"\b(poetry|pdm) (sync|install .*--sync)", piece.statement.text + piece.purpose.text)
    return bool(is_exact or re.search(r"\buv sync\b(?!.*--inexact)", piece.purpose.text))


def _cleans(piece: Piece) -> bool:
    return piece.kind is Kind.UNNEEDED and bool(re.search(r"clean$|^git clean", piece.statement.text))


def _is_a_built_program(piece: Piece) -> bool:
    return "/" in piece.purpose.commands[0][0] and not piece.purpose.text


def _step(script: Script, fields: Mapping[str, object], text: str, origin: str) -> Step:
    env = {name: value for name, value in script.env.items() if value != f"${{{{ env.{name} }}}}"}
    more = {"run": text.strip(), "working-directory": script.folder, "env": env}
    return Step({**fields, **{key: value for key, value in more.items() if value}}, origin)


def _needs_the_runner(text: str) -> bool:
    return text.startswith(("set ", "shopt ")) or "GITHUB_ENV" in text
