"""The command: write the workflow, and say what is left to do."""

import argparse
import os
import re
import shlex
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from bot.init.project import Project, Recipe
from bot.init.recipes import find_recipes
from bot.init.workflow import DEFAULT_ACTION, render
from sandbox.errors import BadInput
from sandbox.repo.git import Git, GitFailed, split

WORKFLOW = ".github/workflows/agent.yml"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--repo", type=Path, default=Path(), metavar="DIR", help="Default: this folder.")
    parser.add_argument(
        "--action",
        default=DEFAULT_ACTION,
        metavar="OWNER/REPO@REF",
        help=f"A fork of Glovebox, or a pinned commit. Default: {DEFAULT_ACTION}.",
    )
    parser.add_argument("--print", action="store_true", help="Print the workflow, and write nothing.")
    parser.add_argument("--force", action="store_true", help=f"Replace an existing {WORKFLOW}.")
    parser.set_defaults(handler=_init)


def _init(args: argparse.Namespace, environ: Mapping[str, str]) -> int:
    if not re.fullmatch(r"[\w.-]+/[\w.-]+@[\w./-]+", args.action):
        raise BadInput("--action is not OWNER/REPO@REF.", f"Write it like {DEFAULT_ACTION}.")
    root, files = _list_files(args.repo, environ)
    found = find_recipes(root, files)
    workflow = render(found, args.action)
    lines = [f"Found {recipe.name} in {project.folder or 'the top folder'}." for project, recipe in found]
    if args.print:
        print(workflow, end="")
    else:
        lines.append(_write(root / WORKFLOW, workflow.encode(), force=args.force))
    steps = (f"  {number}. {step}" for number, step in enumerate(_left_to_do(found, files, args.action), 1))
    print(*lines, "", "Left to do:", *steps, sep="\n", file=sys.stderr if args.print else sys.stdout)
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


def _left_to_do(found: Sequence[tuple[Project, Recipe]], files: Sequence[str], action: str) -> Iterator[str]:
    commands = [project.inside(recipe.test) for project, recipe in found if recipe.test]
    if found:
        yield "Compare the install steps with your CI's. The sandbox has only what they install."
    else:
        yield "No Python, Node, Go or Rust project was found. Add your install steps, and set `test-command`."
    yield from dict.fromkeys(advice for _, recipe in found for advice in recipe.advice)
    if ".gitmodules" in files:
        yield "If the tests need the submodules, add `submodules: true` to the checkout step."
    if any(re.fullmatch(r"(docker-)?compose\.ya?ml", name) for name in files):
        yield "If the tests need a database or another server, name it in `services`."
    if commands:
        reports = [project.path(recipe.report) for project, recipe in found if recipe.report]
        given = (("test-command", commands), ("test-report", reports))
        flags = " ".join(f"--{name} {shlex.quote(value)}" for name, values in given for value in values)
        yield f"Install the dependencies here, and try the sandbox:\n       glovebox doctor {flags}"
    yield "Add the secret:\n       gh secret set ANTHROPIC_API_KEY"
    yield 'In Settings > Actions, turn on "Allow GitHub Actions to create and approve pull requests".'
    if not re.search(r"@[0-9a-f]{40}$", action):
        yield f"Pin {action} to a commit, as the other actions are (--action does it)."
    yield "Commit the workflow to the default branch, then comment `/agent fix` on an issue."
