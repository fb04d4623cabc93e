"""`glovebox init`: write a workflow and `glovebox.toml` for a repository from its CI or its manifests."""

from bot.init.command import add_arguments

__all__ = ["add_arguments"]
