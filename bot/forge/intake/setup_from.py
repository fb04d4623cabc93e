"""`setup-from: pull-request`: the commit of a pull request on which `setup` may run with the network."""

from collections.abc import Callable, Sequence
from graphlib import TopologicalSorter

from bot.forge.client.api import GitHub, Json
from bot.forge.intake.base_branch import find_checkout
from bot.forge.intake.run_request import RunRequest
from bot.forge.intake.target import RUN_TRAILER, Target, default_branch
from bot.words import HEAD_TRAILER


def setup_commit(
    github: GitHub, run_request: RunRequest, target: Target, note: Callable[[str], None]
) -> str | None:
    """Return the commit for `setup`, or None if it runs on the workflow's checkout."""
    asked = run_request.inputs.setup_from == "pull-request" and run_request.settings.setup
    if not (asked and target.pull and target.start) or target.fork:
        return None
    # "Unmerged" is judged by the checkout. The pull request's base may be a branch that a model wrote.
    _, trusted = find_checkout(run_request.context)
    compared = github.find(f"compare/{trusted}...{target.start}")
    if not compared:  # a step has made a commit that GitHub lacks
        compared = github.get(f"compare/{default_branch(github)}...{target.start}")
    if len(compared["commits"]) != compared["ahead_by"]:
        note("`setup` ran on the workflow's checkout: the pull request has too many commits to check.")
        return None
    commit = newest_before_glovebox(compared["commits"], target.start)
    if commit:
        note(f"`setup` ran on commit {commit[:12]} of the pull request.")
    return commit


def newest_before_glovebox(unmerged: Sequence[Json], head: str) -> str | None:
    """Return the branch's newest unmerged commit that is not Glovebox's and descends from none of those."""
    parents = {commit["sha"]: [parent["sha"] for parent in commit["parents"]] for commit in unmerged}
    tainted = {commit["sha"] for commit in unmerged if _is_gloveboxs(commit["commit"]["message"])}
    for sha in TopologicalSorter(parents).static_order():
        if tainted.intersection(parents.get(sha, ())):
            tainted.add(sha)
    newest = head
    while newest in tainted and parents[newest]:
        newest = parents[newest][0]
    if newest in tainted or newest not in parents:
        return None
    return newest


def install_advice(run_request: RunRequest, target: Target) -> str:
    """Say how the dependencies that a pull request changes could be installed."""
    if target.fork:
        return "`setup-from: pull-request` does not apply to a fork: push its commits to a branch here."
    if not run_request.settings.setup:
        return "To install them, put the install command in `setup`, and set `setup-from: pull-request`."
    if run_request.inputs.setup_from != "pull-request":
        return "To install them, set `setup-from: pull-request`."
    return "`setup-from: pull-request` installs nothing from a commit of Glovebox's, or from a later one."


def _is_gloveboxs(message: str) -> bool:
    """Look for a trailer anywhere in the message, since a squash indents it."""
    return f"{HEAD_TRAILER}:" in message or f"{RUN_TRAILER}:" in message
