"""`glovebox doctor`: find out whether a run would work. Start reading at `examine.py`."""

import argparse
from collections.abc import Callable, Mapping
from itertools import chain
from pathlib import Path

from bot.audit import events
from bot.cli.doctor import render, sources
from bot.cli.doctor.examine import examine
from bot.cli.doctor.findings import Finding, exit_code, of_problem
from bot.cli.flags import add_settings, choose_settings
from bot.context.run_context import open_context
from bot.guard.outbound import Outbound
from bot.guard.secrets import Secrets
from bot.job import Job, Trigger
from bot.settings import Settings
from sandbox.errors import Problem
from sandbox.repo.scratch import Scratch
from sandbox.source import Source


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--repo", type=Path, default=Path(), metavar="DIR", help="The git repository, which is only read.")
    add("--json", action="store_true", help="Print the findings as one JSON object.")
    add("--live", action="store_true", help="Also send the model two small requests, for a few cents.")
    add_settings(parser, Settings)
    parser.set_defaults(handler=_handle)


def _handle(args: argparse.Namespace, environ: Mapping[str, str]) -> int:
    findings: list[Finding] = []

    def report(finding: Finding, outbound: Outbound) -> None:
        findings.append(finding.cleaned(outbound.exact))
        if not args.json:
            print(render.as_text(findings[-1]), flush=True)

    try:
        _examine(args, environ, report)
    except Problem as problem:
        if not args.json:
            raise
        report(of_problem(problem), Outbound(Secrets.scan(environ, {}, {})))
    print(render.as_json(findings) if args.json else render.conclusion(findings))
    return exit_code(findings)


def _examine(
    args: argparse.Namespace, environ: Mapping[str, str], report: Callable[[Finding, Outbound], None]
) -> None:
    chosen = choose_settings(args, environ)
    settings = chosen.settings
    job = Job(Source(args.repo.expanduser()), task="", mode="test")
    seen: list[events.Event] = []
    with (
        Scratch(environ) as out,
        open_context(
            settings, Trigger("cli", "doctor"), "", out.path / "log", environ, listeners=[seen.append]
        ) as context,
    ):
        origins = sources.about(chosen, args.repo.expanduser(), environ)
        for finding in chain(origins, examine(job, context, seen, live=args.live)):
            report(finding, context.outbound)
