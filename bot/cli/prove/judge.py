"""Runs the proof of one change, as the flags of `glovebox prove` ask."""

import argparse
import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from pydantic import Field

from bot.audit.text import escaped
from bot.cli.fix import bundle_folder, fix
from bot.cli.flags import choose_settings, read_settings
from bot.cli.prove.change import Change
from bot.context.run_context import RunContext
from bot.forge.intake.inputs import Outcomes
from bot.job import Job
from bot.result import Result
from bot.run import run
from bot.run.check import Check, as_check, require_tests
from bot.run.given import on_own_machine
from bot.settings import Inputs
from bot.xdg import cache_folder


class ExitFlags(Inputs):
    fail_on: Outcomes = Field(
        default=(),
        description="The verdicts that exit 1, in place of all that are not green. "
        "A run that reaches no verdict always fails.",
    )


def judge(
    change: Change,
    args: argparse.Namespace,
    environ: Mapping[str, str],
    on_verdict: Callable[[Check, RunContext], None] = lambda check, context: None,
) -> int:
    """Print what is compared, prove it, print the report, and return the exit code."""
    print(escaped(change.comparison), file=sys.stderr if args.json else sys.stdout, flush=True)
    settings = choose_settings(args, environ, change.base).settings
    fail_on = read_settings(args, ExitFlags).fail_on
    require_tests(settings, "Run `glovebox init`, or give one, such as `--test-command pytest`.")

    def check(job: Job, context: RunContext) -> Result:
        result = as_check(run(job, context), job, context, "run again with `--accept-changed-tests`", fail_on)
        result = replace(result, in_hook=bool(args.hook))
        on_verdict(result, context)
        return result

    job = replace(
        on_own_machine(change.job, settings, args.installed, "run again with `--installed`"),
        task=args.task,
        accepts_changed_tests=args.accept_changed_tests,
        kept_results=None if args.fresh else _kept_results(change.job.source.repo, environ),
    )
    out = bundle_folder(args.out, environ)
    return fix(job, settings, out, environ, change.notes, pipeline=check, as_json=args.json)


def _kept_results(clone: Path, environ: Mapping[str, str]) -> Path | None:
    """Return where the base's results are kept. A workflow's cache and a clone are written by others."""
    folder = cache_folder(environ) / "base-results"
    return None if environ.get("GITHUB_ACTIONS") or folder.resolve().is_relative_to(clone) else folder
