"""The files and the shell script that make the runners under a command report."""

import io
import re
import shlex
import zipfile
from collections.abc import Mapping
from functools import cache
from importlib import resources

from bot.lexer import Step, steps
from bot.proof.runners.registry import RUNNERS
from bot.proof.runs import runs_tests

HOOKS = "/glovebox/files"
SHIMS = "/tmp/glovebox/bin"

_OWN_PYTHONPATH = re.compile(r"(?<![\w$-])PYTHONPATH=(?=[^\s;])")
# `-I` would ignore the hooks. These tools start the tests with an import path of their own making.
_ISOLATED_TOOL = re.compile(r"(\bpython[\d.]* )-I(?: -)?m(?= (?:tox|nox|coverage)\b)")
# Python finds these as an installed distribution. Unlike `-p`, that does no harm where PYTHONPATH is dropped.
_DISTRIBUTION = {
    "glovebox_hooks-1.dist-info/METADATA": b"Metadata-Version: 2.1\nName: glovebox-hooks\nVersion: 1\n",
    "glovebox_hooks-1.dist-info/entry_points.txt": b"[pytest11]\nglovebox = glovebox_pytest\n"
    b"[tox]\nglovebox = glovebox_tox\n",
}


@cache
def sandbox_files() -> Mapping[str, bytes]:
    """Return the files that a sandbox must be started with, by name."""
    folder = resources.files("bot.proof.runners.hooks")
    hooks = {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}
    modules = {name: hooks.pop(name) for name in sorted(hooks) if name.endswith(".py")}
    del modules["__init__.py"]
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for name, data in (modules | _DISTRIBUTION).items():
            zipped.writestr(zipfile.ZipInfo(name), data)
    lines = [hooks["start.sh"].decode()]
    for runner in RUNNERS.values():
        lines += [runner.setup, *(f"glovebox_shim {name} {hook}" for name, hook in runner.shims.items())]
    return hooks | {"python.zip": archive.getvalue(), "start.sh": "\n".join(lines).encode()}


def reporting(command: str, workspace: str, results: str, hooks: str = HOOKS, shims: str = SHIMS) -> str:
    """Return a script that runs the command, and makes its runners write into the folder `results`."""
    places = {"ROOT": workspace, "RESULTS": results, "HOOKS": hooks, "SHIMS": shims}
    variables = " ".join(f"GLOVEBOX_{name}={shlex.quote(path)}" for name, path in places.items())
    command = _OWN_PYTHONPATH.sub(lambda match: f"{match[0]}{shlex.quote(hooks)}/python.zip:", command)
    command = _ISOLATED_TOOL.sub(r"\1-m", command)
    return f'export {variables}; . "$GLOVEBOX_HOOKS/start.sh"; {_going_on(command)}'


def _going_on(command: str) -> str:
    """Make `pytest a && pytest b` run `b` after a failure in `a`, and still fail. Other shapes are kept."""
    chain = steps(command)
    is_chain = all(step.separator == "&&" for step in chain[:-1]) and all(map(_is_plain, chain))
    if not is_chain or not any(runs_tests(step.text) for step in chain[:-1]):
        return command
    *first, last = (step.text for step in chain)
    first = [f"{{ {step} || glovebox_failed=$?; }}" if runs_tests(step) else step for step in first]
    return " && ".join([*first, last, '(exit "${glovebox_failed:-0}")'])


def _is_plain(step: Step) -> bool:
    """The shell's own `test` is a condition, and not a runner."""
    return step.simple and step.separator in ("&&", "") and step.commands[0].words[:1] != ["test"]
