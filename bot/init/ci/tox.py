"""Which of the environments that a plain `tox`, or a plugin of it, selects in CI hold the everyday tests."""

import re
from collections.abc import Sequence

from bot.init.ci import databases
from bot.init.ci.actions import python_of
from bot.init.ci.pieces import Piece, Script
from bot.init.ci.programs import Kind
from bot.init.ci.purpose import Purpose, Reader
from bot.init.plan import Step
from bot.init.project import Project
from bot.tasks.tox import by_default, named_by, selected_in_ci
from bot.tasks.wrappers import program_name

_MAX_ENVIRONMENTS = 4
_WITH_PYTHON = re.compile(r"""uvx? (?:.* )?(?:--python|-p)[ =]["']?(3\.\d+)\b.* tox\b""")
_FOR_A_PYTHON = re.compile(r"(^|-)(py|python)?[\d.]+(-|$)")


def choose_environments(project: Project, items: Sequence[Step | Script]) -> tuple[str, list[str]]:
    """Return those to run, as `-e` takes them, and the others. The plugins do not work in the sandbox."""
    scripts = [item for item in items if isinstance(item, Script)]
    if not any(_lets_tox_choose(piece) for script in scripts for piece in script.pieces):
        return "", []
    python = _python_of_uv(scripts) or python_of(item for item in items if isinstance(item, Step))
    env = {name: value for script in scripts for name, value in script.env.items()}
    reader = Reader(project, "", {})
    selected = selected_in_ci(reader.files, python, env)
    if not (selected or named_by(env)):
        return _of_plain_tox(reader)
    tests = [
        name for name in selected if _FOR_A_PYTHON.search(name) and reader.of_tox(name).kind is Kind.TEST
    ]
    repeats = databases.on_servers(tests)
    tests = [name for name in tests if name not in repeats][:_MAX_ENVIRONMENTS]
    return ",".join(tests), [name for name in selected if name not in tests]


def _of_plain_tox(reader: Reader) -> tuple[str, list[str]]:
    """`py` stands for the environments that name a Python. If the list has none, `py` may run nothing."""
    listed = by_default(reader.files)
    others = [name for name in listed if not _FOR_A_PYTHON.search(name) and name != "py"]
    tests = [name for name in listed if _runs_tests(reader.of_tox(name))] if others == listed else []
    tests = tests[:_MAX_ENVIRONMENTS]
    return ",".join(tests), [name for name in others if name not in tests]


def _runs_tests(environment: Purpose) -> bool:
    return environment.kind is Kind.TEST and bool(environment.text) and not environment.may_not_test


def read_environments(project: Project, scripts: Sequence[Script], environments: str) -> None:
    """Judge each plain `tox` by the commands of the environments that it will be given."""
    for script in scripts:
        reader = Reader(project, script.folder, {"TOXENV": environments or "py", **script.env})
        for piece in filter(_lets_tox_choose, script.pieces):
            script.take_as(piece, Kind.TEST, reader.purpose(piece.statement))


def names_environments(words: Sequence[str]) -> bool:
    return any(word[:2] in ("-e", "-f", "-m") for word in words)


def _python_of_uv(scripts: Sequence[Script]) -> str:
    """Return the version that uv is told to start tox with, which is the one that its plugins see."""
    texts = (piece.statement.text for script in scripts for piece in script.pieces if _lets_tox_choose(piece))
    return next((found[1] for text in texts if (found := _WITH_PYTHON.match(text))), "")


def _lets_tox_choose(piece: Piece) -> bool:
    calls = (words for words in piece.purpose.commands if program_name(words[0]) == "tox")
    return piece.kind is Kind.TEST and not all(map(names_environments, calls))
