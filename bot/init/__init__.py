"""`glovebox init`: a workflow for a repository, from what its files say about it."""

from bot.init.command import add_arguments

__all__ = ["add_arguments"]
