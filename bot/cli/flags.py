"""Settings as command-line flags."""

import argparse
from typing import TypeVar

from bot.settings import Inputs

AnyInputs = TypeVar("AnyInputs", bound=Inputs)


def add_settings(parser: argparse.ArgumentParser, inputs: type[Inputs], title: str = "") -> None:
    about = None if title else "A setting that takes a list can be given more than once."
    group = parser.add_argument_group(title or "settings", about)
    for name, field in inputs.model_fields.items():
        default = f" Default: {field.default}." if field.default else ""
        text = f"{field.description}{default}".replace("%", "%%")
        group.add_argument(f"--{field.alias}", dest=name, action="append", metavar="VALUE", help=text)


def read_settings(args: argparse.Namespace, inputs: type[AnyInputs]) -> AnyInputs:
    """Parse the settings' flags. If one is repeated, a list takes every value and others take the last."""
    typed = {}
    for name, field in inputs.model_fields.items():
        values = getattr(args, name) or []
        if field.default not in ((), {}):
            values = values[-1:]
        typed[str(field.alias)] = "\n".join(values)
    return inputs.parse(typed)
