"""`glovebox backtest`: its flags, its question and its output."""

import argparse
import hashlib
import json
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from bot.audit.text import escaped, say
from bot.backtest import command
from bot.backtest.folder import Folder, identity
from bot.backtest.options import Options
from bot.backtest.score import Score
from bot.backtest.site import Site
from bot.cli.fix import with_variables
from bot.cli.flags import add_settings, choose_settings, read_settings
from bot.context.terminal import Terminal
from bot.settings import Settings
from bot.textfile import read_text
from bot.xdg import state_folder
from sandbox.errors import BadInput
from sandbox.repo.clone import Clone


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--repo", type=Path, default=Path(), metavar="DIR", help="The git repository, which is only read.")
    add("--dry-run", action="store_true", help="Only find the tasks. This needs no key.")
    add("--yes", action="store_true", help="Do not ask before spending. Required without a terminal.")
    add("--json", action="store_true", help="Print the result as one JSON object.")
    add("--tasks", type=Path, metavar="FILE", help="Tasks in SWE-bench's format, in place of the history.")
    add("--join", type=Path, nargs="+", metavar="DIR", help="Join the shards' folders into --out.")
    add(
        "--out", type=Path, metavar="DIR", help="The backtest's folder. Default: in ~/.local/state/glovebox/."
    )
    add("--env-file", type=Path, metavar="FILE", help="A dotenv file for Glovebox itself, with the key.")
    add_settings(parser, Options, "size")
    add_settings(parser, Settings)
    parser.set_defaults(handler=_handle)


def _handle(args: argparse.Namespace, environ: Mapping[str, str]) -> int:
    if args.join:
        if not args.out:
            raise BadInput("--join has no folder to join the shards into.", "Give --out DIR.")
        folder = Folder(args.out.expanduser().absolute())
        return _report(command.join(folder, [path.expanduser() for path in args.join]), folder, args.json)
    if args.env_file:
        environ = with_variables(environ, read_text(args.env_file, "--env-file"))
    site = _site(args, environ)
    command.check(site, dry_run=args.dry_run)
    if not (args.dry_run or args.yes or Terminal.attended()):
        raise BadInput(
            "A backtest spends money, and there is no terminal to ask at.", "Add --yes, or --dry-run."
        )
    try:
        return _backtest(site, args)
    except KeyboardInterrupt:
        _tell([f"Stopped. The same command goes on from here, with what is in {site.folder.path}."])
        raise


def _backtest(site: Site, args: argparse.Namespace) -> int:
    plan, tasks = command.plan_tasks(site, args.tasks)
    lines = command.describe_plan(site, plan, tasks)
    if args.dry_run and not args.json:
        say(*lines)
        return 0
    _tell(lines)
    if args.dry_run:
        print(json.dumps(Score(plan, [site.folder.row(task) for task in tasks]).as_json()))
        return 0
    if not args.yes and command.most_cost(site, tasks) and not Terminal(escaped).confirm("Run them?"):
        _tell(["Nothing was run."])
        return 0
    return _report(command.run_tasks(site, plan, tasks), site.folder, args.json)


def _site(args: argparse.Namespace, environ: Mapping[str, str]) -> Site:
    settings, options = choose_settings(args, environ).settings, read_settings(args, Options)
    repo = args.repo.expanduser()
    clone = Clone.at(repo, environ)
    # The same command finds the same folder, and so goes on where it stopped.
    same = (str(clone.root), identity(settings), options.shard, args.tasks and str(args.tasks.absolute()))
    digest = hashlib.sha256(json.dumps(same).encode()).hexdigest()[:8]
    out = (
        args.out.expanduser() if args.out else state_folder(environ) / f"backtest-{clone.root.name}-{digest}"
    )
    return Site(clone, settings, options, Folder(out.absolute()), environ)


def _report(score: Score, folder: Folder, as_json: bool) -> int:
    lines = [*score.sentences(), f"Report: {folder.path / 'report.html'}"]
    if as_json:
        _tell(lines)
        print(json.dumps(score.as_json()))
    else:
        say(*lines)
    return int(score.failed)


def _tell(lines: Iterable[str]) -> None:
    print(escaped("\n".join(lines)), file=sys.stderr)
