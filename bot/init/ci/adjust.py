"""Changes to a job's pieces that depend on its other steps."""

import posixpath
import re
from collections.abc import Sequence

from bot.init.ci.expressions import text_of
from bot.init.ci.pieces import Piece, Script
from bot.init.ci.programs import Kind
from bot.init.ci.purpose import Purpose
from bot.init.ci.statements import statements
from bot.init.ci.variables import TOP
from bot.init.plan import Plan, Step

_BUILT_PACKAGE = re.compile(r"\bdist(/|\s|$)|\.whl\b|\.tar\.gz\b")
_IN_A_LINE = (Kind.TEST, Kind.LINT, Kind.BUILD)
_MAKES_ONE = re.compile(r"(\buv (venv|sync)|-m venv|\bvirtualenv)\b")
_ON_THE_PATH = re.compile(
    rf"""echo "?(?:(?P<top>{TOP})/|\$PWD/|\$\(pwd\)/)?"""
    r"""(?P<folder>\.?venv)/bin"? *>> *"?\$\{?GITHUB_PATH\}?"?"""
)


def activate_environment(items: Sequence[Step | Script]) -> None:
    """CI may put a virtual environment on its PATH. For a terminal, each line must activate that."""
    environment = None
    for item in items:
        if isinstance(item, Step):
            inputs = item.fields.get("with", {})
            if text_of(inputs.get("activate-environment")) == "true" and "setup-uv" in item.summary:
                environment = None if inputs.keys() & {"working-directory", "venv-path"} else ".venv"
            continue
        if environment:
            _activate(item, posixpath.relpath(f"/{environment}", f"/{item.folder}"))
        moves = any(piece.purpose.changes_folder for piece in item.pieces)
        for found in filter(None, (_ON_THE_PATH.fullmatch(piece.statement.text) for piece in item.pieces)):
            if found["top"]:
                environment = found["folder"]
            else:
                environment = None if moves else posixpath.join(item.folder, found["folder"])


def _activate(script: Script, environment: str) -> None:
    """Do so first, unless the script has yet to make the environment. uv finds it alone."""
    texts = [piece.statement.text for piece in script.pieces]
    in_lines = (piece.statement.text for piece in script.pieces if piece.kind in _IN_A_LINE)
    if not all(text.startswith("uv ") for text in in_lines):
        start = max((index + 1 for index, text in enumerate(texts) if _MAKES_ONE.search(text)), default=0)
        script.pieces.insert(
            start, Piece(statements(f". {environment}/bin/activate")[0], Purpose(Kind.STATE))
        )


def keep_packages_that_are_installed(scripts: Sequence[Script]) -> None:
    """Building a wheel is a part of the set-up if a later step installs it."""
    is_installed = False
    for script in reversed(scripts):
        for piece in reversed(script.pieces):
            if is_installed and piece.kind in (Kind.UNNEEDED, Kind.BUILD) and piece.purpose.runs("build"):
                script.take_as(piece, Kind.INSTALL)
            is_installed |= piece.kind is Kind.INSTALL and bool(_BUILT_PACKAGE.search(piece.statement.text))


def drop_tests_that_cannot_run(scripts: Sequence[Script], plan: Plan) -> None:
    """Drop the tests that no sandbox can run, if there are others."""
    tests = [(script, piece) for script in scripts for piece in script.pieces if piece.kind is Kind.TEST]
    dropped = [(script, piece, why) for script, piece in tests if (why := _why_not_in_a_sandbox(piece))]
    if len(dropped) < len(tests):
        plan.not_run += (script.drop(piece, why) for script, piece, why in dropped)


def _why_not_in_a_sandbox(piece: Piece) -> str | None:
    if piece.purpose.fetches_a_repository:
        return Kind.FETCH.value
    return "needs root" if piece.statement.needs_root else None
