"""Recognise test files, runners' configuration, and commands that check code without testing it."""

import posixpath
import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from bot.lexer import split, steps
from bot.proof.runners.registry import RUNNERS

_CHECKERS = frozenset(
    """actionlint bandit biome black checkstyle clang-format clang-tidy clippy codespell cppcheck detekt
    dprint eslint flake8 fmt format gofmt gofumpt goimports golangci-lint hadolint isort ktlint lint
    markdownlint mypy oxlint php-cs-fixer phpcs phpstan pre-commit prettier psalm pycodestyle pydocstyle
    pyflakes pylint pyre pyright pytype rubocop ruff rustfmt shellcheck shfmt spotless standard standardrb
    staticcheck style stylelint tsc ty type typecheck types typing vet xo
    yamllint yapf""".split()  # noqa: SIM905
)
# Programs and words that only lead to the program, target or script that does the work.
_LAUNCHERS = frozenset(
    """bash bun bundle cargo composer dotnet env exec go gradle gradlew hatch just make mvn mvnw nox npm npx
    pdm pipenv pipx pnpm poe poetry python python3 rake run sh task tool tox uv uvx yarn""".split()  # noqa: SIM905
)
_PREPARATIONS = ("cd", "export", "source", ".", "echo", "set", "touch", "mkdir", "cp", "chmod")
_MOST_NESTED, _MOST_STEPS = 2, 50
_OPTIONS_WITH_VALUES = ("-C", "-c", "-f", "-j", "-p", "--extra", "--filter", "--group", "--prefix", "--with")


def declares_tests(path: str, text: str) -> bool:
    """Return whether a supported runner would find a test declared in this file."""
    patterns = {runner.declaration for runner in RUNNERS.values() if path.endswith(runner.suffixes)}
    return any(re.search(pattern, text, re.MULTILINE) for pattern in patterns)


def is_runner_config(path: str) -> bool:
    return any(runner.is_config(path) for runner in RUNNERS.values())


def is_check(command: str, script_behind: Callable[[Sequence[str]], str] = lambda words: "") -> bool:
    """Return whether the command runs only linters, formatters and type checkers.

    `script_behind` gives the shell text that a step runs. Without that text, the name of its script decides.
    """
    work = _work(command)
    return bool(work) and all(_only_checks(step, script_behind, _MOST_NESTED) for step in work)


def has_one_step(command: str, script_behind: Callable[[Sequence[str]], str]) -> bool:
    """Return whether no part of the command, or of its script, is seen to wait for another to pass."""
    work = _work(command)
    return len(work) == 1 and len(_work(script_behind(work[0]))) <= 1


def _only_checks(step: list[str], script_behind: Callable[[Sequence[str]], str], depth: int) -> bool:
    inner = _work(script_behind(step)) if depth else []
    if not inner:
        return _is_checker(step)
    checks = [_only_checks(each, script_behind, depth - 1) for each in inner[:_MOST_STEPS]]
    return all(checks) or (any(checks) and _is_checker(step))


def _work(script: str) -> list[list[str]]:
    work: list[list[str]] = []
    for step in steps(script):
        found = step.commands
        if step.simple and found[0].words[:2] == ["test", "-z"]:  # test -z "$(gofmt -l .)"
            found = split(step.text)[:-1] or found
        work += (each.words for each in found if each.words and each.words[0] not in _PREPARATIONS)
    return work


def _is_checker(step: list[str]) -> bool:
    words = [
        posixpath.basename(word)
        for previous, word in pairwise(["", *step])
        if previous not in _OPTIONS_WITH_VALUES and not word.startswith(("-", "+")) and "=" not in word
    ]
    work = [word for word in words if word not in _LAUNCHERS and not word.startswith("python3.")]
    if words[:1] == ["cargo"] and work[:1] == ["check"]:
        return True
    # `make lint test` has two targets, while `ruff check tests` has one program.
    if words[:1] not in (["make"], ["tox"], ["gradle"], ["gradlew"], ["rake"], ["nox"]):
        work = work[:1]
    targets = [target for word in work for target in word.split(",")]
    return bool(targets) and all(map(_names_a_checker, targets))


def _names_a_checker(name: str) -> bool:
    """Match `eslint`, and also a script's name such as `lint:js`, `test:types` or `spotlessCheck`."""
    parts = re.split(r"[-_:.]|(?=[A-Z])", name)
    if parts[0] in ("test", "tests") and ":" not in name:  # a test file, such as test_format.py
        return False
    return name in _CHECKERS or (not _CHECKERS.isdisjoint(parts) and not {"test", "tests"} & set(parts[1:]))
