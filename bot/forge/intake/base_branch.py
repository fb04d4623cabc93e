"""The branch that a new pull request goes into, checked against what the workflow checked out."""

from dataclasses import dataclass

from bot.forge.client.api import GitHub
from bot.forge.client.context import Context
from sandbox.errors import BadInput
from sandbox.repo.clone import Clone


@dataclass(frozen=True)
class BaseBranch:
    name: str
    commit: str  # the checkout, which is on that branch


def find_base_branch(github: GitHub, asked: str | None, default: str) -> BaseBranch:
    """Return the base branch. Raise `BadInput` if the checkout holds a commit that the branch lacks."""
    context = github.context
    clone, head = find_checkout(context)
    checked_out = clone.branch()
    if checked_out and not _is_on_github(github, clone, checked_out):
        checked_out = None  # a step's scratch branch says no more than a detached HEAD
    if checked_out == default and context.event == "workflow_dispatch" and head == context.commit:
        checked_out = None  # the branch of the dispatch is at the same commit, and was chosen by a person
    name = (asked or "").removeprefix("refs/heads/") or checked_out or _unnamed_base(context, default)
    if context.only_works and name != named_base(context, asked, default):
        raise BadInput(
            f"The workflow checked out {name}, and the publishing job cannot see that.",
            f"Set `base-branch: {name}` on this step and on the publishing job's.",
        )
    if head != clone.resolve(f"refs/remotes/origin/{name}"):
        _check_checkout(github, name, head, checked_out)
    return BaseBranch(name, head)


def named_base(context: Context, asked: str | None, default: str) -> str:
    """Return the base branch as the inputs and the event give it, for a job that has no checkout."""
    return (asked or "").removeprefix("refs/heads/") or _unnamed_base(context, default)


def is_on(github: GitHub, branch: str, commit: str) -> bool:
    """Return whether the commit is in the branch's history."""
    compared = github.find(f"compare/{branch}...{commit}", per_page=1)  # None for a commit that GitHub lacks
    return bool(compared) and not compared["ahead_by"]


def find_checkout(context: Context) -> tuple[Clone, str]:
    """Return the workflow's checkout and its commit."""
    clone = Clone.at(context.workspace, context.environ)
    head = clone.resolve("HEAD")
    if not head:
        raise BadInput(f"{clone.root} has no commit.", "Run actions/checkout before Glovebox.")
    return clone, head


def _is_on_github(github: GitHub, clone: Clone, branch: str) -> bool:
    return bool(clone.resolve(f"refs/remotes/origin/{branch}") or github.find(f"git/ref/heads/{branch}"))


def _unnamed_base(context: Context, default: str) -> str:
    """Return the base for a detached checkout: the branch of a dispatch, or else the default branch."""
    if context.event != "workflow_dispatch":
        return default
    ref = context.environ.get("GITHUB_REF", "")
    if ref.startswith("refs/tags/"):
        raise BadInput(
            "The workflow was dispatched on a tag, which takes no pull request.", "Choose a branch."
        )
    return ref.removeprefix("refs/heads/") or default


def _check_checkout(github: GitHub, base: str, head: str, checked_out: str | None) -> None:
    ref = github.find(f"git/ref/heads/{base}")
    if not ref:
        raise BadInput(f"The base branch {base} does not exist.", "Set `base-branch` to a branch's name.")
    if ref["object"]["sha"] == head:
        return
    if checked_out not in (None, base):
        raise BadInput(
            f"The pull request is to go into {base}, but the workflow checked out {checked_out}.",
            f"Give actions/checkout `ref: {base}`, or leave `base-branch` out.",
        )
    if not is_on(github, base, head):
        raise BadInput(
            f"The checkout, commit {head[:12]}, is not on {base}. A pull request would carry other commits.",
            f"Give actions/checkout `ref: {base}` and commit nothing before Glovebox's step, "
            "or name the checkout's branch in `base-branch`.",
        )
