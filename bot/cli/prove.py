"""`glovebox prove`: the verdict on a branch or a patch that is already written, with no model and no key."""

import argparse
import codecs
from collections.abc import Mapping
from pathlib import Path

from bot.cli.fix import bundle_folder, fix
from bot.cli.flags import add_settings, read_settings
from bot.run.given import job_for_branch, job_for_diff
from bot.settings import Settings
from sandbox.errors import BadInput
from sandbox.source import Source


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--base", required=True, metavar="REF", help="What the change goes into. `setup` runs on this.")
    change = parser.add_mutually_exclusive_group()
    change.add_argument(
        "--head", default="HEAD", metavar="REF", help="The change's last commit. Default: HEAD."
    )
    change.add_argument("--patch", type=Path, metavar="FILE", help="The change, as a patch to the base.")
    add("--repo", type=Path, default=Path(), metavar="DIR", help="The git repository, which is only read.")
    add("--task", default="", metavar="TEXT", help="What the change is for. A test that it names must pass.")
    add("--out", type=Path, metavar="DIR", help="Where the bundle goes. Default: ~/.local/state/glovebox/.")
    add_settings(parser, Settings)
    parser.set_defaults(handler=_handle)


def _handle(args: argparse.Namespace, environ: Mapping[str, str]) -> int:
    settings, repo = read_settings(args, Settings), args.repo.expanduser()
    if args.patch:
        job = job_for_diff(Source(repo, args.base, args.base), _read_patch(args.patch), args.task)
    else:
        job = job_for_branch(Source(repo, args.head, args.base), args.base, environ, args.task)
    return fix(job, settings, bundle_folder(args.out, environ), environ)


def _read_patch(path: Path) -> bytes:
    """A patch is bytes, since the files that it quotes may be in any encoding."""
    try:
        diff = path.expanduser().read_bytes().removeprefix(codecs.BOM_UTF8)
    except OSError as error:
        raise BadInput(f"--patch {path} cannot be read: {error.strerror}.", "Give a patch file.") from None
    if diff.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or diff.partition(b"\n")[0].endswith(
        b"\r"
    ):
        raise BadInput(
            f"--patch {path} was saved as UTF-16 or with Windows line endings, which changes a patch.",
            "Write it with `git diff --output=FILE`, and not with `>` in PowerShell or from an editor.",
        )
    return diff
