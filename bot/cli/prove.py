"""`glovebox prove`: the verdict on a branch or a patch that is already written, with no model and no key."""

import argparse
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from pydantic import Field

from bot.cli.fix import add_json, bundle_folder, fix
from bot.cli.flags import add_settings, choose_settings, read_settings
from bot.context.run_context import RunContext
from bot.forge.intake.inputs import Outcomes
from bot.job import Job
from bot.result import Result
from bot.run import run
from bot.run.check import as_check, require_tests
from bot.run.given import job_for_branch, job_for_patch_file
from bot.settings import Inputs, Settings
from sandbox.errors import BadInput
from sandbox.source import Source


class ExitFlags(Inputs):
    fail_on: Outcomes = Field(
        default=(),
        description="The verdicts that exit 1, in place of all that are not green. "
        "A run that reaches no verdict always fails.",
    )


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
    add(
        "--accept-changed-tests",
        action="store_true",
        help="The change is meant to alter or remove existing tests, so that does not fail it.",
    )
    add_json(parser)
    add_settings(parser, ExitFlags, "exit status")
    add_settings(parser, Settings)
    parser.set_defaults(handler=_handle)


def _handle(args: argparse.Namespace, environ: Mapping[str, str]) -> int:
    settings, repo = choose_settings(args, environ, args.base).settings, args.repo.expanduser()
    fail_on = read_settings(args, ExitFlags).fail_on
    require_tests(settings, "Give the command that runs the tests, such as `--test-command pytest`.")
    if args.patch:
        job = job_for_patch_file(Source(repo, args.base, args.base), _read(args.patch), environ, args.task)
    else:
        job = job_for_branch(Source(repo, args.head, args.base), args.base, environ, args.task)

    def check(job: Job, context: RunContext) -> Result:
        return as_check(run(job, context), job, context, "run again with `--accept-changed-tests`", fail_on)

    job = replace(job, accepts_changed_tests=args.accept_changed_tests)
    return fix(job, settings, bundle_folder(args.out, environ), environ, pipeline=check, as_json=args.json)


def _read(path: Path) -> bytes:
    try:
        return path.expanduser().read_bytes()
    except OSError as error:
        raise BadInput(f"--patch {path} cannot be read: {error.strerror}.", "Give a patch file.") from None
