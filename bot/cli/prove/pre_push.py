"""`--hook pre-push`: judges what is about to be pushed, for git itself or for pre-commit."""

import argparse
import os
import sys
from collections.abc import Mapping
from pathlib import Path

from bot.audit.text import escaped
from bot.cli.prove.change import NothingToJudge, of_commit
from bot.cli.prove.judge import judge
from sandbox.repo.ancestry import Unrelated
from sandbox.repo.clone import Clone
from sandbox.repo.default_branch import default_base


def handle(args: argparse.Namespace, environ: Mapping[str, str]) -> int:
    if environ.get("PRE_COMMIT"):  # it reads stdin itself, and names no commit for a first push
        commit = environ.get("PRE_COMMIT_TO_REF") or environ.get("PRE_COMMIT_LOCAL_BRANCH") or "HEAD"
        commits = [] if environ.get("PRE_COMMIT_REMOTE_BRANCH", "").startswith("refs/tags/") else [commit]
    else:
        commits = ["HEAD"] if sys.stdin.isatty() else pushed_commits(sys.stdin.buffer.read())
    environ = users_environment(environ, Path(sys.prefix))
    clone = Clone.at(args.repo, environ)
    for commit in commits:
        try:
            base = args.base or default_base(clone, commit, pushing=True)
            if status := judge(of_commit(clone, base, commit, environ), args, environ):
                return status
        except (NothingToJudge, Unrelated) as nothing:  # a branch such as gh-pages has no base
            print(escaped(nothing.what))
    return 0


def pushed_commits(lines: bytes) -> list[str]:
    """Read git's lines: local ref, local id, remote ref, remote id. A deletion and a tag bring no change."""
    rows = (os.fsdecode(line).rsplit(" ", 3) for line in lines.splitlines())
    pushed = (row[1] for row in rows if len(row) == 4 and row[2].startswith("refs/heads/"))
    return list(dict.fromkeys(commit for commit in pushed if commit.strip("0")))


def users_environment(environ: Mapping[str, str], prefix: Path) -> Mapping[str, str]:
    """Undo what git and pre-commit add for a hook. `prefix` is the environment that Glovebox runs in."""
    folders = [each for each in os.get_exec_path(environ) if each != environ.get("GIT_EXEC_PATH")]
    if environ.get("PRE_COMMIT") and prefix.name.startswith("py_env-"):  # its `python` is not the project's
        folders = [each for each in folders if Path(each).resolve() != prefix.resolve() / "bin"]
        active = (os.path.dirname(each) for each in folders if os.path.isfile(f"{each}/../pyvenv.cfg"))
        environ = {**environ, "VIRTUAL_ENV": next(active, "")}
    return {**environ, "PATH": os.pathsep.join(folders)}
