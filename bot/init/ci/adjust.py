"""Changes to a job's pieces that depend on its other steps."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from bot.init.ci.expressions import text_of
from bot.init.ci.pieces import Piece, Script
from bot.init.ci.programs import Kind
from bot.init.ci.purpose import Purpose
from bot.init.ci.statements import statements
from bot.init.plan import Plan, Step

_BUILT_PACKAGE = re.compile(r"\bdist/|\.whl\b|\.tar\.gz\b")
_ON_THE_PATH = re.compile(
    r"""echo "?(?:(?P<top>\$\{?GITHUB_WORKSPACE\}?|\$\{\{ github.workspace \}\})/|\$PWD/|\$\(pwd\)/)?"""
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
        judges = [piece for piece in item.pieces if piece.kind in (Kind.TEST, Kind.LINT)]
        moves = any(piece.purpose.runs("cd", "pushd") for piece in item.pieces)
        if environment and not all(piece.statement.text.startswith("uv ") for piece in judges):
            path = posixpath.relpath(f"/{environment}", f"/{item.folder}")
            activation = Piece(statements(f". {path}/bin/activate")[0], Purpose(Kind.STATE))
            item.pieces.insert(0 if moves else item.pieces.index(judges[0]), activation)
        for found in filter(None, (_ON_THE_PATH.fullmatch(piece.statement.text) for piece in item.pieces)):
            environment = posixpath.join("" if found["top"] else item.folder, found["folder"])


def keep_packages_that_are_installed(scripts: Sequence[Script]) -> None:
    """Building a wheel is a part of the set-up if a later step installs it."""
    is_installed = False
    for script in reversed(scripts):
        for index, piece in reversed([*enumerate(script.pieces)]):
            if is_installed and piece.kind in (Kind.UNNEEDED, Kind.BUILD) and piece.purpose.runs("build"):
                script.pieces[index] = replace(piece, purpose=replace(piece.purpose, kind=Kind.INSTALL))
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
