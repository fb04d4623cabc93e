"""`glovebox reproduce`: is this bug real, and which commit caused or fixed it?"""

import argparse
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from bot.cli.fix import add_request, read_request
from bot.job import Inquiry
from bot.reproduce.jobs import job_for_own_test
from sandbox.errors import BadInput


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--test",
        metavar="ID",
        help="A test that shows the bug, in the repository or in --patch. No model is asked.",
    )
    add("--patch", type=Path, metavar="FILE", help="A patch that adds such a test. No model is asked.")
    add("--at", action="append", default=[], metavar="REF", help="The version of the report. Repeatable.")
    add_request(parser)
    parser.set_defaults(handler=_handle)


def _handle(args: argparse.Namespace, environ: Mapping[str, str]) -> int:
    request, at = read_request(args, environ), tuple(filter(None, map(str.strip, args.at)))
    has_own_test = bool(args.patch or (args.test or "").strip())
    if has_own_test == request.has_task:
        raise BadInput(
            "Both a test and a report were given." if has_own_test else "There is nothing to reproduce.",
            "Give your own test with --test or --patch, or else a report with --issue-file or --task.",
        )
    job = replace(request.job, mode="reproduce", inquiry=Inquiry(at))
    if has_own_test:
        job = job_for_own_test(
            job.source, _read(args.patch) if args.patch else None, args.test or "", at, environ
        )
    return request.carry_out(job, args)


def _read(path: Path) -> bytes:
    try:
        return path.expanduser().read_bytes()
    except OSError as error:
        raise BadInput(f"--patch {path} cannot be read: {error.strerror}.", "Give a patch file.") from None
