"""The command: write the workflow, and say what is left to do."""

import argparse
import os
import re
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from pathlib import Path

from bot.audit.text import say
from bot.init.account import describe, left_to_do
from bot.init.planner import guess, make_plan
from bot.init.project import Project
from bot.init.workflow import DEFAULT_ACTION, render_plan
from sandbox.errors import BadInput
from sandbox.repo.git import Git, GitFailed, split

WORKFLOW = ".github/workflows/agent.yml"
PROVE_WORKFLOW = ".github/workflows/prove.yml"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--repo", type=Path, default=Path(), metavar="DIR", help="Default: this folder.")
    parser.add_argument(
        "--action",
        default=DEFAULT_ACTION,
        metavar="OWNER/REPO@REF",
        help=f"A fork of Glovebox, or a pinned commit. Default: {DEFAULT_ACTION}.",
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--job", metavar="[FILE:]ID", help="The CI job to read. Default: the one that tests.")
    source.add_argument("--no-ci", action="store_true", help="Ignore the CI, and guess from the manifests.")
    parser.add_argument("--prove", action="store_true", help=f"Write {PROVE_WORKFLOW}, which needs no key.")
    parser.add_argument("--print", action="store_true", help="Print the workflow, and write nothing.")
    parser.add_argument("--force", action="store_true", help="Replace an existing workflow.")
    parser.set_defaults(handler=_init)


def _init(args: argparse.Namespace, environ: Mapping[str, str]) -> int:
    if not re.fullmatch(r"[\w.-]+/[\w.-]+@[\w./-]+", args.action):
        raise BadInput("--action is not OWNER/REPO@REF.", f"Write it like {DEFAULT_ACTION}.")
    root, files = _list_files(args.repo, environ)
    project = Project(root, "", frozenset(files))
    plan = guess(project) if args.no_ci else make_plan(project, args.job)
    path = root / (PROVE_WORKFLOW if args.prove else WORKFLOW)
    workflow = render_plan(plan, args.action, path.name).encode()
    lines = list(describe(plan))
    if args.print:
        sys.stdout.buffer.write(workflow)
    else:
        lines += ["", _write(path, workflow, force=args.force)]
    steps = left_to_do(plan, root, args.action, prove=args.prove)
    lines += ["", "Left to do:", *(f"  {number}. {step}" for number, step in enumerate(steps, 1))]
    with redirect_stdout(sys.stderr if args.print else sys.stdout):
        say(*lines)
    return 0


def _list_files(folder: Path, environ: Mapping[str, str]) -> tuple[Path, list[str]]:
    git = Git(environ, folder)
    try:
        root = Path(os.fsdecode(git.run(folder, "rev-parse", "--show-toplevel")).removesuffix("\n"))
    except GitFailed:
        raise BadInput(
            f"{folder.absolute()} is not in a git repository.",
            "Run this in your clone, or name it with --repo.",
        ) from None
    return root, split(git.run(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard"))


def _write(path: Path, workflow: bytes, *, force: bool) -> str:
    existed = os.path.lexists(path)
    try:
        if path.is_file() and path.read_bytes() == workflow:
            return f"{path} is up to date."
        if existed and not force:
            raise BadInput(
                f"{path} exists, and differs from what would be written.",
                "See the new one with --print, or replace it with --force.",
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)  # a link is replaced, not followed
        path.write_bytes(workflow)
    except OSError as error:
        raise BadInput(
            f"{path} cannot be written: {error.strerror}.", "Fix that, or use --print and save it yourself."
        ) from None
    if existed:
        return f"Replaced {path}."
    return f"Wrote {path}."
