"""The inputs that only the action has. Every setting is an input too."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Annotated, Literal

from pydantic import AfterValidator, AwareDatetime, Field

from bot.forge.intake.house_rules import BranchPrefix, Reviewers, TitlePrefix, Trailers
from bot.forge.intake.triggers import BRANCH_PREFIX
from bot.outcome import Outcome
from bot.settings import Inputs, Settings
from bot.typed import AnyCase, Count, Items
from sandbox.errors import BadInput

PUBLISHERS_OWN = ("require-approval", "title-prefix", "commit-trailers", "labels", "reviewers")


def _outcomes(names: tuple[str, ...]) -> tuple[str, ...]:
    known = [outcome.value for outcome in Outcome]
    typed = tuple(word.lower().replace("-", "_") for name in names for word in name.split())
    if unknown := [name for name in typed if name not in known]:
        raise ValueError(f"`{unknown[0]}` is none of {', '.join(known)}")
    return typed


Outcomes = Annotated[Items, AfterValidator(_outcomes)]


class GitHubInputs(Inputs):
    """The action's own inputs. The gate, which installs nothing, reads some as text from the `Context`."""

    anthropic_api_key: str | None = Field(
        default=None, repr=False, description="The model's key. Without it, ANTHROPIC_API_KEY is read."
    )
    github_token: str | None = Field(
        default=None, repr=False, description="The job's own token, or an app's or a person's."
    )
    publish: Annotated[Literal["true", "false"], AnyCase] = Field(
        default="true",
        description="false writes nothing to GitHub, and leaves the bundle to a publishing job.",
    )
    bot_login: str | None = Field(
        default=None,
        description="Whose pull requests are Glovebox's, if the publishing job has another token.",
    )
    prefix: str = Field(default="/agent", description="What a command starts with.")
    label: str = Field(default="agent", description="The label that stands for the fix command.")
    task: str | None = Field(default=None, description="What a scheduled or dispatched run is to do.")
    task_name: str | None = Field(
        default=None,
        description="Names the task's branch, so that rewording the task does not start another.",
    )
    command: str | None = Field(
        default=None,
        description="prove, on the pull_request event: judge the pull request, with no model. "
        "reproduce, with issue: triage it.",
    )
    fail_on: Outcomes = Field(
        default=(),
        description="The verdicts that fail the job, in place of the usual ones. "
        "A run that is blocked, stopped or cut short always does.",
    )
    issue: str | None = Field(default=None, description="The issue that a scheduled or dispatched run fixes.")
    as_of: AwareDatetime | None = Field(
        default=None,
        description="With issue: when a maintainer confirmed its text, such as 2026-01-31T12:00:00Z.",
    )
    require_approval: bool | None = Field(
        default=None,
        description="true holds each patch for the approve command. That is the default with any token but "
        "the job's own.",
    )
    trusted_workflows: Items = Field(
        default=(), description="Other workflow files whose bundles the continue and approve commands accept."
    )
    retention_days: Count | None = Field(
        default=None, description="Days to keep the bundle, up to the repository's limit."
    )
    job_status: str | None = Field(
        default=None, description="The job's status so far. If it is failure, the run only reports that."
    )
    repo_path: str | None = Field(
        default=None, description="The checkout's folder, as in the path input of actions/checkout."
    )
    base_branch: str | None = Field(
        default=None,
        description="The branch that a new pull request goes into. By default, the one that is checked out.",
    )
    setup_from: Annotated[Literal["checkout", "pull-request"], AnyCase] = Field(
        default="checkout",
        description="checkout, or pull-request to run setup on a same-repository pull request.",
    )
    branch_prefix: BranchPrefix = Field(
        default=BRANCH_PREFIX, description="What the names of Glovebox's branches start with."
    )
    title_prefix: TitlePrefix = Field(
        default="", description="What a pull request's title and a commit's subject start with."
    )
    commit_trailers: Trailers = Field(
        default=(), description="Trailers for each commit, one a line, such as Signed-off-by."
    )
    labels: Items = Field(default=(), description="Labels for each pull request that Glovebox opens.")
    reviewers: Reviewers = Field(
        default=(), description="Who is asked to review it: logins, or teams as ORG/TEAM."
    )


def check_names(typed: Mapping[str, str]) -> None:
    """Refuse a misspelt input. The runner only warns, and a misspelt limit would be ignored."""
    known = [*Settings.descriptions(), *GitHubInputs.descriptions()]
    for name in typed:
        if name not in known and (meant := get_close_matches(name, known, 1, 0.8)):
            raise BadInput(f"The action has no input `{name}`.", f"Write `{meant[0]}`.")
