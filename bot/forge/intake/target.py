"""Where the work starts, and which branch gets its commit."""

import hashlib
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from bot.forge.client.api import GitHub, Json
from bot.forge.client.context import Context
from bot.forge.intake.base_branch import find_base_branch
from bot.forge.intake.triggers import BRANCH_PREFIX, Request, branch_for
from bot.words import HEAD_TRAILER
from sandbox.errors import BadInput
from sandbox.source import Destination, Remote, Source

RUN_TRAILER = "Glovebox-Run"


@dataclass(frozen=True)
class Target:
    branch: str
    base: str  # the branch that its pull request goes into
    start: str | None = None  # the commit to work on; None for the one that the workflow checked out
    tip: str | None = None  # the branch's tip when the run began; None if there was no branch
    pull: Json = field(default=None, repr=False)  # the branch's open pull request
    spent: bool = False  # the branch holds nothing but a closed pull request
    fork: bool = False
    base_tip: str | None = None  # without `start`: a newer commit of the base, in place of the checkout
    setup: str | None = None  # the commit that `setup` runs on, in place of the checkout

    @property
    def base_ref(self) -> str:
        """The base's full name. An open pull request decides, since a person may have changed its base."""
        return f"refs/heads/{self.pull['base']['ref'] if self.pull else self.base}"

    def source(self, context: Context, *also: str, merge: bool = False) -> Source:
        """Return the code to work on. `start` is fetched, as the workflow checks out only trusted code.

        With `merge`, a branch that conflicts with its base is merged with it.
        """
        if not (start := self.start or self.base_tip):
            return Source(context.workspace)
        refs, into = [start, *also], None
        if self.start:
            into = Destination(self.base_ref, merge)
            refs.append(into.commit)
        if self.setup:
            refs.append(self.setup)
        remote = Remote(f"{context.repository_url}.git", tuple(dict.fromkeys(refs)), context.token)
        return Source(context.workspace, start, remote=remote, into=into, setup=self.setup)


NOWHERE = Target("", "")  # of a run that has nothing to push


def default_branch(github: GitHub) -> str:
    """Return the default branch, from the API if the event lacks it, as a schedule's may."""
    known = (github.context.payload.get("repository") or {}).get("default_branch")
    return str(known or github.get("")["default_branch"])


def tip_of(github: GitHub, branch: str) -> str | None:
    ref = github.find(f"git/ref/heads/{branch}")
    return ref["object"]["sha"] if ref else None


def pulls_from(github: GitHub, branch: str) -> list[Json]:
    """Return the branch's pull requests, newest first."""
    owner = github.context.repository.partition("/")[0]
    return list(github.get("pulls", head=f"{owner}:{branch}", state="all"))


def open_pull(pulls: list[Json]) -> Json:
    return next((pull for pull in pulls if pull["state"] == "open"), None)


def find_target(
    github: GitHub, request: Request, prefix: str = BRANCH_PREFIX, base_branch: str | None = None
) -> Target:
    if request.on_pull:
        if not (target := of_pull(github, request)).pull:
            raise BadInput(f"Pull request #{request.number} is closed.", "Reopen it, or ask on an issue.")
        return target
    base = find_base_branch(github, base_branch, default_branch(github))
    branch = branch_into(github, base.name, request.subject, prefix)
    _check_folders(github, branch)
    # A task starts afresh each time, so that its pull request never falls behind.
    return own_branch(github, branch, base.name, afresh=None if request.number else base.commit)


def branch_into(github: GitHub, base: str, subject: str, prefix: str) -> str:
    """Return the subject's branch for a pull request into `base`."""
    if base != default_branch(github):
        subject = f"{subject}-on-{hashlib.sha256(base.encode()).hexdigest()[:6]}"
    return branch_named(github, subject, prefix)


def branch_named(github: GitHub, subject: str, prefix: str) -> str:
    """Return the subject's branch. A pull request that is open under the default prefix keeps its branch."""
    if prefix != BRANCH_PREFIX and open_pull(pulls_from(github, branch_for(subject))):
        return branch_for(subject)
    return branch_for(subject, prefix)


def _check_folders(github: GitHub, branch: str) -> None:
    for folder in PurePosixPath(branch).parents[:-1]:
        if tip_of(github, str(folder)):
            raise BadInput(
                f"git cannot have a branch {branch} beside the branch {folder}.",
                f"Choose a `branch-prefix` that does not start with `{folder}/`, or delete that branch.",
            )


def own_branch(github: GitHub, branch: str, base: str, *, afresh: str | None) -> Target:
    """Return a target that starts at the branch's tip, or at the commit `afresh` if that loses nothing."""
    if not (tip := tip_of(github, branch)):
        return Target(branch, base)
    pulls = pulls_from(github, branch)
    target = Target(branch, base, tip=tip, pull=open_pull(pulls))
    if not target.pull and any(pull["head"]["sha"] == tip for pull in pulls):
        return replace(target, spent=True)
    return target if afresh and _replaceable(github, base, tip, afresh) else replace(target, start=tip)


def of_pull(github: GitHub, request: Request) -> Target:
    """Read the pull request. A comment's event names neither its head nor its head's repository."""
    pull = github.get(f"pulls/{request.number}")
    head, base = pull["head"], pull["base"]
    fork = (head["repo"] or {}).get("id") != base["repo"]["id"]  # a deleted fork is null
    return Target(head["ref"], base["ref"], head["sha"], head["sha"], open_pull([pull]), fork=fork)


def _replaceable(github: GitHub, base: str, tip: str, afresh: str) -> bool:
    """Return whether restarting from `afresh` would drop only Glovebox's own, unamended commits."""
    compared = github.get(f"compare/{base}...{tip}")
    merge_base = compared["merge_base_commit"]["sha"]
    if merge_base != afresh and github.get(f"compare/{merge_base}...{afresh}", per_page=1)["behind_by"]:
        return False
    commits = [each["commit"] for each in compared["commits"]]
    return len(commits) == compared["ahead_by"] and all(
        f"\n{HEAD_TRAILER}: " in commit["message"]
        # An amended commit keeps its message and its author, and gets another committer or date.
        and commit["committer"]["email"] in (commit["author"]["email"], "noreply@github.com")
        and commit["committer"]["date"] == commit["author"]["date"]
        for commit in commits
    )
