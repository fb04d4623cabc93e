"""`glovebox audit`: its flags. Each command's code is imported when it runs."""

import argparse
from collections.abc import Mapping
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    verify = commands.add_parser("verify", help="check that a bundle is what its run wrote")
    verify.add_argument("bundle", type=Path, metavar="BUNDLE")
    verify.set_defaults(handler=_verify)


def _verify(args: argparse.Namespace, environ: Mapping[str, str]) -> int:
    from bot.audit.bundle import open_verified

    with open_verified(args.bundle) as bundle:
        print(f"Intact, unanchored: {bundle.verified.count} records, head {bundle.verified.head}")
    return 0
