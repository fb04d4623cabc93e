"""Programs that only start another, such as `sudo`, `uv run` and `python -m`."""

import re
from collections.abc import Sequence

from bot.tasks.options import takes_a_value

SHELLS = ("sh", "bash", "dash", "zsh")
_PROJECT_RUNNERS = ("uv run", "poetry run", "pdm run", "pipenv run", "pixi run", "rye run", "hatch run")
TOOL_RUNNERS = ("uvx", "uv tool run", "pipx run")

_WRAPPERS = (
    *_PROJECT_RUNNERS,
    *TOOL_RUNNERS,
    *("sudo", "env", "time", "timeout", "exec", "xvfb-run", "dbus-run-session", "valgrind", "xargs", *SHELLS),
    *("npx", "bunx", "pnpm exec", "pnpm dlx", "yarn dlx", "yarn exec", "npm exec", "bundle exec"),
    *("composer exec", "coverage run", "conda run", "python", "php", "nyc", "c8", "cross-env", "rustup run"),
)
INLINE_SCRIPT = re.compile(r"-[a-z]*c")  # `-c`, or `-ec`
_SKIPPED_WORD = re.compile(r"-.*|\+?\w+=(?!=).*|\d+[smh]?|stable|beta|nightly", re.DOTALL)
_VERSIONED = re.compile(r"(python|pip|gcc|g\+\+|clang|clang\+\+|clang-format|clang-tidy)(?:[-\d.]+t?)?")


def program_name(word: str) -> str:
    """Return `python` for `.venv/bin/python3.12`, and `ruff` for `ruff@0.15` or `ruff==0.15`."""
    name = re.split("@|[=>]=", word.rpartition("/")[2])[0].replace("noxfile.py", "nox")
    versioned = _VERSIONED.fullmatch(name)
    return versioned[1] if versioned else name


def unwrap(words: Sequence[str]) -> list[str]:
    """Return the command that `sudo`, `uv run`, `python -m` and the like would start."""
    rest = list(words)
    while rest and re.match(r"\w+=(?!=)", rest[0]):
        rest.pop(0)
    if not rest:
        return rest
    program, *inner = program_name(rest[0]), *rest[1:]
    if program not in _WRAPPERS:
        inner = inner[count_options(inner, program) :]  # as in `uv --directory backend run`
        length = next((size for size in (1, 2) if " ".join([program, *inner[:size]]) in _WRAPPERS), 0)
        if not length:
            return rest
        inner = inner[length:]
    count = count_options(inner, program)
    if program in (*SHELLS, "python") and any(map(INLINE_SCRIPT.fullmatch, inner[:count])):
        return rest
    return unwrap(inner[count:]) or rest


def count_options(words: Sequence[str], wrapper: str) -> int:
    """Return how many of a wrapper's arguments come before the command that it starts."""
    count = 0
    while count < len(words) and _SKIPPED_WORD.fullmatch(words[count]):
        count += 2 if takes_a_value(wrapper, words[count]) else 1
    return count
