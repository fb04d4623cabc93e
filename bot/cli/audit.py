"""The flags of `glovebox audit`. Each command's code is imported when it runs."""

import argparse
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from bot.audit.text import escaped
from bot.cli.flags import add_settings, choose_settings, read_settings
from bot.settings import SandboxSettings
from sandbox.errors import BadInput, Problem

_Handler = Callable[[argparse.Namespace, Mapping[str, str]], int]

_BUNDLE = "a run's folder, the artifact's zip, or audit.jsonl"
_EXITS = "Exits 0 if all agrees, 1 on a mismatch and 2 on input that cannot be read."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        description = f"{purpose[0].upper()}{purpose[1:]}. {_EXITS}"
        return commands.add_parser(name, help=purpose, description=description, allow_abbrev=False)

    verify = command("verify", "check that a bundle is what its run wrote, and a commit what it made")
    verify.add_argument("bundle", type=Path, metavar="BUNDLE", help=_BUNDLE)
    verify.add_argument("--head", metavar="HASH", help="the log's head, from the run's comment")
    verify.add_argument("--repo", type=Path, metavar="DIR", help="a clone with the commit (default: .)")
    verify.add_argument(
        "--commit", metavar="REV", help="a branch or commit whose history has the run's commit"
    )
    verify.set_defaults(handler=partial(_safely, _verify))

    show = command("show", "print a run's timeline, or a table of many runs")
    show.add_argument("bundles", type=Path, nargs="+", metavar="BUNDLE", help=_BUNDLE)
    show.add_argument("--head", metavar="HASH", help="the log's head, from the run's comment")
    show.add_argument("--type", action="append", default=[], help="only records of this type (repeatable)")
    show.add_argument("--tool", action="append", default=[], help="only calls of this tool (repeatable)")
    show.add_argument("--refused", action="store_true", help="only what a guard refused")
    show.add_argument("--grep", default="", metavar="TEXT", help="only entries with this text, in any case")
    show.add_argument("--full", action="store_true", help="print each entry's inputs and outputs whole")
    show.add_argument("--table", action="store_true", help="print the table even for one bundle")
    show.add_argument("--json", action="store_true", help="print the records, or the table, as a JSON array")
    show.add_argument("--html", type=Path, metavar="FILE", help="write the run's page, rebuilt from the log")
    show.set_defaults(handler=partial(_safely, _show))

    replay = command("replay", "run the recorded calls again, and compare the patch and the verdict")
    replay.add_argument("bundle", type=Path, metavar="BUNDLE", help=_BUNDLE)
    replay.add_argument("--repo", type=Path, default=Path(), metavar="DIR", help="a clone (default: .)")
    add_settings(replay, SandboxSettings)
    replay.set_defaults(handler=partial(_safely, _replay))


def _safely(handler: _Handler, args: argparse.Namespace, environ: Mapping[str, str]) -> int:
    """Run the handler. Escape the text of any `Problem`, since it may quote the bundle."""
    try:
        return handler(args, environ)
    except Problem as problem:
        problem.what = escaped(problem.what)
        raise


def _verify(args: argparse.Namespace, environ: Mapping[str, str]) -> int:
    from bot.audit.branch import Branch
    from bot.audit.check import check, parse_head
    from bot.audit.objects import borrow_objects

    head = None if args.head is None else parse_head(args.head)
    if args.commit is None:
        if args.repo:
            raise BadInput("--repo was given without --commit.", "Name the commit to check, such as HEAD.")
        return check(args.bundle, head, None)
    with borrow_objects(args.repo or Path.cwd(), environ) as objects:
        return check(args.bundle, head, Branch(objects, args.commit))


def _show(args: argparse.Namespace, _environ: Mapping[str, str]) -> int:
    from bot.audit.check import parse_head
    from bot.audit.show import Filters, show_table, show_timeline, write_page

    filters = Filters(tuple(args.type), tuple(args.tool), args.refused, args.grep)
    table = args.table or len(args.bundles) > 1
    if (table or args.html) and (args.full or args.head is not None or filters != Filters()):
        raise BadInput(
            "Filters, --head and --full apply to a timeline.", "Give one bundle, and no --html or --table."
        )
    if args.html:
        if table or args.json:
            raise BadInput("--html writes the page of one run.", "Give one bundle, and no --json or --table.")
        return write_page(args.bundles[0], args.html)
    if table:
        return show_table(args.bundles, as_json=args.json)
    head = None if args.head is None else parse_head(args.head)
    return show_timeline(args.bundles[0], filters, head, full=args.full, as_json=args.json)


def _replay(args: argparse.Namespace, environ: Mapping[str, str]) -> int:
    from bot.replay.command import replay

    repo, flags = args.repo.expanduser(), read_settings(args, SandboxSettings)
    return replay(args.bundle, repo, lambda: choose_settings(args, environ).settings, flags, environ)
