"""`glovebox prove`: the verdict on a change that is already written, with no model and no key."""

import argparse
from collections.abc import Mapping
from pathlib import Path

from bot.cli.fix import add_json, bundle_folder
from bot.cli.flags import add_settings, read_settings
from bot.cli.prove import pre_push, stop_hook
from bot.cli.prove.change import of_commit, of_patch, of_working_tree
from bot.cli.prove.judge import ExitFlags, judge
from bot.settings import Settings
from sandbox.repo.clone import Clone

_HOOKS = {"pre-push": pre_push.handle, "claude-stop": stop_hook.handle}
_FOR_THE_MODEL = (
    *("model", "provider", "effort", "price", "permission-mode", "web-domains"),
    *("max-turns", "max-tool-calls", "max-cost-usd", "llm-timeout", "tool-timeout"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [--base REF] [--head REF | --patch FILE | --hook NAME] [options]"
    parser.epilog = "With no flag, it judges the working tree against the default branch, by glovebox.toml."
    add = parser.add_argument
    add("--base", metavar="REF", help="What the change goes into. Default: the default branch.")
    instead = parser.add_mutually_exclusive_group().add_argument
    instead("--head", metavar="REF", help="Judge this commit, and not the working tree.")
    instead("--patch", type=Path, metavar="FILE", help="Judge a patch to --base, or to HEAD. `-` is stdin.")
    instead("--hook", choices=_HOOKS, help="Run as git's or pre-commit's hook, or as Claude Code's.")
    add("--repo", type=Path, default=Path(), metavar="DIR", help="The git repository, which is only read.")
    add("--task", default="", metavar="TEXT", help="What the change is for. A test that it names must pass.")
    add("--out", type=Path, metavar="DIR", help="Where the bundle goes. Default: ~/.local/state/glovebox/.")
    add(
        "--accept-changed-tests",
        action="store_true",
        help="The change is meant to alter or remove existing tests, so that does not fail it.",
    )
    add("--installed", action="store_true", help="You have installed the dependencies that the change needs.")
    add("--fresh", action="store_true", help="Run the base's tests even if their results were kept.")
    add_json(parser)
    add_settings(parser, ExitFlags, "exit status")
    add_settings(parser, Settings, unused=_FOR_THE_MODEL)
    parser.set_defaults(handler=_handle)


def _handle(args: argparse.Namespace, environ: Mapping[str, str]) -> int:
    if args.hook:
        return _HOOKS[args.hook](args, environ)
    for flags in (ExitFlags, Settings):  # a bad one is named even if there is nothing to judge
        read_settings(args, flags)
    clone = Clone.at(args.repo, environ)
    if args.patch:
        change = of_patch(clone, args.base, args.patch, environ)
    elif args.head:
        change = of_commit(clone, args.base, args.head, environ)
    else:
        change = of_working_tree(clone, args.base, bundle_folder(args.out, environ), environ)
    return judge(change, args, environ)
