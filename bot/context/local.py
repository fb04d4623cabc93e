"""Who starts a run that does not come from GitHub, and on which repository."""

import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

from bot.job import Trigger, local_user
from sandbox.errors import Problem
from sandbox.repo.git import find_git

# What git reads the user's identity from. The harness's own git commands see none of it.
_READ_BY_GIT = (
    "HOME",
    "XDG_CONFIG_HOME",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_NOSYSTEM",
    "GIT_AUTHOR_NAME",
    "GIT_AUTHOR_EMAIL",
)
_SECONDS = 10
_LOGIN_OR_QUERY = re.compile(r"(?<=://).*@|[?#].*")


def local_trigger(event: str, command: str, repo: Path, environ: Mapping[str, str]) -> Trigger:
    """The repository is named by its `origin`, without any login, or else by its folder."""
    author = _ask(repo, environ, "var", "GIT_AUTHOR_IDENT")
    origin = _LOGIN_OR_QUERY.sub("", _ask(repo, environ, "config", "--get", "remote.origin.url"))
    repository = origin or _ask(repo, environ, "rev-parse", "--show-toplevel") or str(repo.absolute())
    identity = author.rsplit(" ", 2)[0]  # the time and its zone follow
    return Trigger(event, local_user(), command, repository=repository, identity=identity or None)


def _ask(repo: Path, environ: Mapping[str, str], *args: str) -> str:
    """Return git's answer, or "" if it has none. The run reports a missing git or clone."""
    settings = ("-c", "safe.directory=*", "-c", "user.useConfigOnly=true")
    try:
        done = subprocess.run(
            [find_git(environ, repo), "-C", repo, *settings, *args],
            env={name: environ[name] for name in _READ_BY_GIT if name in environ},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
            check=True,
        )
    except (Problem, subprocess.SubprocessError):
        return ""
    return done.stdout.decode(errors="replace").strip()
