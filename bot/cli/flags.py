"""Settings as command-line flags."""

import argparse
import sys
from collections.abc import Collection, Mapping
from typing import TypeVar

from bot.audit.text import escaped
from bot.settings import Inputs, Settings
from bot.settings_files import Chosen, at_terminal

AnyInputs = TypeVar("AnyInputs", bound=Inputs)


def add_settings(
    parser: argparse.ArgumentParser, inputs: type[Inputs], title: str = "", unused: Collection[str] = ()
) -> None:
    """Add a flag for each setting. Those that the command does not use are taken, and not listed."""
    about = None if title else "A setting that takes a list can be given more than once."
    group = parser.add_argument_group(title or "settings", about)
    for name, field in inputs.model_fields.items():
        if field.description:
            default = f" Default: {field.default}." if field.default else ""
            text = f"{field.description}{default}".replace("%", "%%")
            shown = argparse.SUPPRESS if field.alias in unused else text
            group.add_argument(f"--{field.alias}", dest=name, action="append", metavar="VALUE", help=shown)


def read_settings(args: argparse.Namespace, inputs: type[AnyInputs]) -> AnyInputs:
    """Parse the settings' flags. If one is repeated, a list takes every value and others take the last."""
    typed = {}
    for name, field in inputs.model_fields.items():
        values = getattr(args, name, None) or []
        if field.default not in ((), {}):
            values = values[-1:]
        typed[str(field.alias)] = "\n".join(values)
    return inputs.parse(typed)


def choose_settings(args: argparse.Namespace, environ: Mapping[str, str], trusted: str = "HEAD") -> Chosen:
    """Return the flags over the settings files of `--repo`, and print the notes about those."""
    chosen = at_terminal(read_settings(args, Settings), args.repo.expanduser(), environ, trusted)
    for note in chosen.notes:
        print(escaped(note), file=sys.stderr)
    return chosen
