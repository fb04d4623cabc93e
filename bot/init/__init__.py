"""`glovebox init`: write a workflow for a repository from its configuration files."""

from bot.init.command import add_arguments

__all__ = ["add_arguments"]
