"""Distinguish a test command that cannot start from a failing suite, which may be the bug to fix."""

import re
from collections.abc import Iterable

from bot.proof.runs import Run
from sandbox.errors import BadInput

_INSTALL = (
    "Install it in a workflow step before Glovebox's (on your own machine: activate the project's "
    "environment), or give the install command as `setup`. The sandbox has no network."
)
_CORRECT = "Correct `test-command`. It runs at the top of a fresh copy of the commit."
_SIGNS = (
    (r"^\S*python[\d.]*: No module named ([\w.]+)", "the Python module", _INSTALL),
    (r"(?:sh: |line \d+: |: \d+: )([\w.+-]+): (?:command )?not found$", "the program", _INSTALL),
    (r"^(?:g?make\S*|\S*env): ['‘]?([\w.+/-]+)['’]?: No such file or directory", "the program", _INSTALL),
    (r"(?:^Command not found: |Failed to spawn: `)([\w.+-]+)", "the program", _INSTALL),  # Poetry and uv
    (r"Command '([\w.+-]+)' is not found in your PATH", "the program", _INSTALL),  # PDM
    (r"no such (?:sub)?command:? `([\w-]+)`", "the Cargo command", _INSTALL),
    (r"error: unrecognized arguments: (-[\w-]+)", "the plugin that takes", _INSTALL),
    (r"Missing required plugins: ([\w-]+)", "the pytest plugin", _INSTALL),
    # With a dot in its name, the package is there and one of its modules is not: a bug like any other.
    (r"No module named '(\w+)'", "the Python module", _INSTALL),
    (r"Cannot find (?:module|package) '(@?\w[\w./-]*)'", "the Node package", _INSTALL),
    (r"(?:no matching package named|failed to download) `([\w-]+)", "the crate", _INSTALL),
    (r"^go: (?:downloading )?([\w./-]+)[@ ]v\d", "the Go module", _INSTALL),
    (r"offline mode and the artifact ([\w.:-]+)", "the Maven artifact", _INSTALL),
    (r"No rule to make target [`'‘]([^'’\n]+)['’]\.", "the make target", _CORRECT),
    (r'[Mm]issing script: "?([\w:.-]+)', "the package script", _CORRECT),
    (r"file or directory not found: (\S+)", "the path", _CORRECT),
    (r"^\S*sh: (?:line \d+: |\d+: )?(?:cd: )?(\S+): (?:No such file|not found)", "the path", _CORRECT),
)
_PRIVATE_CRATE = re.compile(r"couldn't read `?([\w./-]+/registry/src)(/[\w.+/-]+)`?: Permission denied")
_SOME_PASSED = re.compile(
    r"\b[1-9]\d* pass(?:ed|ing)|\bpass [1-9]|^ok\b|\.\.\. ok$|^[EFsx]*\.[.EFsx]*$", re.M
)
_CANNOT_EXECUTE = (126, 127)
_TAIL_LINES = 8


def check_started(command: str, run: Run, task: str = "", files: Iterable[str] = ()) -> None:
    """Raise `BadInput` if no test ran because something is missing, unless the task mentions it.

    `files` are the repository's. A module among them needs no install from an index.
    """
    if run.status in (0, None) or _some_ran(run):
        return
    text = "\n".join([run.output, *(case.detail for case in run.tests.values())])
    start = f"The test command `{command}` cannot start on the unchanged code"
    if private := _PRIVATE_CRATE.search(text):
        raise BadInput(
            f"{start}: only its owner may read `{private[1]}{private[2]}`.",
            f"Some crates are packed so, and the sandbox is not root. Run `chmod -R a+rX {private[1]}`.",
        )
    for pattern, kind, fix in _SIGNS:
        if match := re.search(pattern, text, re.MULTILINE):
            is_the_runner = fix is _INSTALL and _mentions(command, match[1])
            if _mentions(task, match[1]) and not is_the_runner:
                return
            if kind == "the Python module":
                fix = _fix_for_own_module(match[1], command, files) or fix
            raise BadInput(f"{start}: {kind} `{match[1]}` is missing.", fix)
    if run.status in _CANNOT_EXECUTE:
        tail = "\n".join(run.output.strip().splitlines()[-_TAIL_LINES:])[-1_000:]
        raise BadInput(f"{start}: it exits with status {run.status}.\n{tail}", f"{_CORRECT} {_INSTALL}")


def _fix_for_own_module(module: str, command: str, files: Iterable[str]) -> str:
    """Return the advice for a module that the repository has, by the folder nearest to the top; or ""."""
    endings = (f"/{module}.py", f"/{module}/__init__.py")
    paths = (f"/{path}" for path in files)
    found = [path.removesuffix(end)[1:] for path in paths for end in endings if path.endswith(end)]
    if not found:
        return ""
    folder = min(found, key=len)
    if folder in ("", "src"):
        return (
            "It is the project's own: install it with `pip install -e .`. If the change moves it, "
            "start the test command with `pip install --no-build-isolation -e . &&`."
        )
    project = folder.removesuffix("/src")
    return (
        f"It is the project's own, in `{folder}`, and commands run at the repository's top. "
        f"Write `cd {project} && {command}`, or install it with `pip install -e {project}`."
    )


def _some_ran(run: Run) -> bool:
    if run.cases is None:
        return bool(_SOME_PASSED.search(run.output))
    return any(not case.group and case.state in ("passed", "failed") for case in run.cases.values())


def _mentions(text: str, name: str) -> bool:
    name = name.removeprefix("./").rstrip("/")
    return bool(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text))
