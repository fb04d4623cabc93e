"""The command: write the workflow and `glovebox.toml`, and say what is left to do."""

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
from bot.init.settings_file import render_settings
from bot.init.workflow import DEFAULT_ACTION, render_plan
from bot.settings_files import FILE as SETTINGS
from sandbox.errors import BadInput
from sandbox.repo.git import Git, GitFailed, split

WORKFLOW = ".github/workflows/agent.yml"
PROVE_WORKFLOW = ".github/workflows/prove.yml"
_ONE_JOB = "one-job/agent.yml"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--repo", type=Path, default=Path(), metavar="DIR", help="Default: this folder.")
    parser.add_argument(
        "--action",
        default=DEFAULT_ACTION,
        metavar="OWNER/REPO@REF",
        help=f"A fork of Glovebox, or a pinned commit. Default: {DEFAULT_ACTION}.",
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--job", metavar="[FILE:]ID", help="The only CI job to take tests from.")
    source.add_argument("--no-ci", action="store_true", help="Ignore the CI, and guess from the manifests.")
    form = parser.add_mutually_exclusive_group()
    form.add_argument(
        "--one-job", action="store_true", help="Work and publish in one job, as Enterprise Server needs."
    )
    form.add_argument("--prove", action="store_true", help=f"Write {PROVE_WORKFLOW}, which needs no key.")
    parser.add_argument("--print", action="store_true", help="Print both files, and write nothing.")
    parser.add_argument("--force", action="store_true", help="Replace an existing workflow.")
    parser.set_defaults(handler=_init)


def _init(args: argparse.Namespace, environ: Mapping[str, str]) -> int:
    if not re.fullmatch(r"[\w.-]+/[\w.-]+@[\w./-]+", args.action):
        raise BadInput("--action is not OWNER/REPO@REF.", f"Write it like {DEFAULT_ACTION}.")
    root, files = _list_files(args.repo, environ)
    project = Project(root, "", frozenset(files))
    plan = guess(project) if args.no_ci else make_plan(project, args.job)
    path = root / (PROVE_WORKFLOW if args.prove else WORKFLOW)
    workflow = render_plan(plan, args.action, _ONE_JOB if args.one_job else path.name).encode()
    settings = render_settings(plan)
    has_own = os.path.lexists(root / SETTINGS) and not _holds(root / SETTINGS, settings.encode())
    lines = [*describe(plan), ""]
    if args.print:
        sys.stdout.buffer.write(workflow)
        lines += [f"The workflow needs this in {SETTINGS}:", "", settings.rstrip()]
    else:
        lines.append(_write(path, workflow, force=args.force))
        if has_own:
            lines.append(
                f"Kept your {SETTINGS}, so its commands apply. --print shows the one for those above."
            )
        else:
            lines.append(_write(root / SETTINGS, settings.encode(), force=False))
    steps = left_to_do(plan, root, args.action, prove=args.prove)
    lines += ["", "Left to do:", *(f"  {number}. {step}" for number, step in enumerate(steps, 1))]
    doubts = [] if has_own else list(dict.fromkeys(plan.doubts))
    if doubts:
        lines += ["", "Not sure that these are your tests:", *(f"  {doubt}" for doubt in doubts)]
        lines.append(f"Fix: Check `test-command` in {SETTINGS}, and then run `glovebox doctor`.")
    with redirect_stdout(sys.stderr if args.print else sys.stdout):
        say(*lines)
    return 1 if doubts else 0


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


def _holds(path: Path, content: bytes) -> bool:
    return os.access(path, os.R_OK) and path.is_file() and path.read_bytes() == content


def _write(path: Path, content: bytes, *, force: bool) -> str:
    existed = os.path.lexists(path)
    try:
        if _holds(path, content):
            return f"{path} is up to date."
        if existed and not force:
            raise BadInput(
                f"{path} exists, and differs from what would be written.",
                "See the new one with --print, or replace it with --force.",
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)  # a link is replaced, not followed
        path.write_bytes(content)
    except OSError as error:
        raise BadInput(
            f"{path} cannot be written: {error.strerror}.", "Fix that, or use --print and save it yourself."
        ) from None
    if existed:
        return f"Replaced {path}."
    return f"Wrote {path}."
