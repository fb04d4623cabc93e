"""The `glovebox` command."""

import argparse
import os
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module

from bot import __version__
from bot.faults import as_problem

# Only the chosen command's module is imported, so that each starts quickly.
_COMMANDS = {
    "fix": ("bot.cli.fix", "Fix something in a local repository, without GitHub."),
    "prove": ("bot.cli.prove", "Judge a branch or a patch by its tests, with no model and no key."),
    "reproduce": (
        "bot.cli.reproduce",
        "Show a bug with a test, and find the commit that caused or fixed it.",
    ),
    "backtest": ("bot.cli.backtest", "Measure how often the model fixes this repository's own past bugs."),
    "audit": ("bot.cli.audit", "Verify, read or replay a run from its bundle."),
    "demo": ("bot.demo.command", "Fix a small bundled project, to see a whole run."),
    "doctor": ("bot.cli.doctor", "Check the sandbox and the test command; with --live, the model too."),
    "init": ("bot.init", "Write a workflow for a repository."),
}


def _parser(argv: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="glovebox", description="Claude fixes issues in an offline sandbox; Glovebox tests the patch."
    )
    parser.add_argument("--version", action="version", version=f"glovebox {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, (module, summary) in _COMMANDS.items():
        # An abbreviation that works today would break when a later release adds a flag.
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if argv[0] == name:
            import_module(module).add_arguments(command)
    return parser


def main(argv: Sequence[str] | None = None, environ: Mapping[str, str] | None = None) -> int:
    words = (sys.argv[1:] if argv is None else argv) or ["--help"]
    variables = dict(os.environ if environ is None else environ)
    try:
        args = _parser(words).parse_args(words)
        return int(args.handler(args, variables))
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # `| head`: without this, the interpreter complains again as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        problem = as_problem(error)
        print(f"glovebox: {_as_text(str(problem), variables)}", file=sys.stderr)
        return problem.exit_code


def _as_text(message: str, environ: Mapping[str, str]) -> str:
    """A message may quote a flag or a file, whose escapes and runner commands must not act."""
    from bot.guard.outbound import Outbound  # slow to import, and `--help` has no use for it
    from bot.guard.secrets import Secrets

    return Outbound(Secrets.scan(environ, {}, {})).exact(message)
