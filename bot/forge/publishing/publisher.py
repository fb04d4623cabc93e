"""From a verdict to a commit and a pull request, or to the nearest thing that works."""

import hashlib
import time
from collections.abc import Callable
from concurrent.futures import wait
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from bot.audit import events
from bot.context.run_context import RunContext
from bot.context.switch import background
from bot.faults import as_problem
from bot.forge.client.api import GitHub, GitHubError, Json
from bot.forge.client.comments import Comments
from bot.forge.intake.job_plan import JobPlan
from bot.forge.intake.reviews import ReviewThread
from bot.forge.intake.run_request import RunRequest
from bot.forge.intake.target import (
    Target,
    branch_named,
    default_branch,
    open_pull,
    own_branch,
    pulls_from,
    tip_of,
)
from bot.forge.publishing import recurring, template, wording
from bot.forge.publishing.commit import (
    BranchMoved,
    BranchRefused,
    advance,
    create_commit,
    create_tree,
    tree_of,
)
from bot.forge.publishing.compare import may_have_changed
from bot.forge.publishing.pulls import Pulls
from bot.forge.publishing.status import set_status
from bot.guard.rules import Rule
from bot.outcome import Outcome, RunEnded
from bot.result import Result
from sandbox.errors import BadInput, Problem
from sandbox.patch import Patch

T = TypeVar("T")

_GRACE_SECONDS = 3  # of the 7.5 that a cancelled step has


@dataclass(frozen=True)
class PublishResult:
    result: Result
    advice: str = ""  # Markdown: what the maintainer can do next
    held: str | None = None  # SHA-256 of a patch that waits for approval
    threads: tuple[ReviewThread, ...] = ()
    moved: Target | None = None  # nothing was pushed, because the branch has moved to this


def _is_workflow(path: str) -> bool:
    return path.startswith(".github/workflows/")


def publishing_failed(result: Result, problem: Problem) -> PublishResult:
    reason = f"Publishing failed; the tests' verdict was `{result.outcome}`. {problem.what}"
    return PublishResult(replace(result, outcome=Outcome.ERROR, reason=reason, problem=problem))


@dataclass(frozen=True)
class Publisher:
    github: GitHub
    comments: Comments
    run_context: RunContext
    run_request: RunRequest
    plan: JobPlan

    def publish_to(self, target: Target, result: Result) -> PublishResult:
        """Push the patch, hold it back, or report that the branch moved. Never raises or drops the patch."""
        try:
            while result.patch:
                if withheld := self._withhold(result, result.patch, target):
                    return withheld
                try:
                    return self._to_the_end(partial(self._push, result, result.patch, target))
                except BranchMoved as moved:
                    now = replace(target.moved_to(moved.tip), pull=self._pull_now(target))
                    return PublishResult(result, moved=now)
                except BranchRefused as refusal:
                    if tip := self._base_with_new_workflows(target, result.patch):
                        return PublishResult(result, moved=replace(target, base_tip=tip))
                    target = self._beside(target, refusal)
        except RunEnded as ended:
            return PublishResult(replace(result, outcome=ended.outcome, reason=ended.reason))
        except Exception as error:
            return publishing_failed(result, as_problem(error))
        if result.outcome is not Outcome.NO_CHANGE or self.run_request.request.on_pull:
            return PublishResult(result)
        if target.start:
            return PublishResult(result, wording.earlier_work(self.run_request.context, target))
        return PublishResult(result, self._close_overtaken(target))

    def _close_overtaken(self, target: Target) -> str:
        """After a task found nothing to do on the base, close its pull request if that is out of date."""
        if not target.pull or self.run_request.settings.permission_mode == "read-only":
            return ""
        try:
            number = recurring.close_if_overtaken(self.github, self.comments, target)
        except Problem as problem:
            self.run_context.note(f"Pull request #{target.pull['number']} may be out of date. {problem.what}")
            return ""
        return wording.overtaken(number) if number else ""

    def _withhold(self, result: Result, patch: Patch, target: Target) -> PublishResult | None:
        prefix, digest = self.run_request.context.prefix, hashlib.sha256(patch.diff).hexdigest()
        if target.fork:
            return PublishResult(result, wording.FORK if result.outcome.publishable else "")
        if not result.outcome.publishable:
            blocking = {finding.rule for finding in result.findings if finding.blocks}
            if (
                result.outcome is Outcome.BLOCKED
                and blocking == {Rule.PATCH_PROTECTED}
                and self.run_request.request.number
            ):
                return PublishResult(
                    result, wording.approve(prefix, digest, "changes protected files"), digest
                )
            return PublishResult(result)
        if result.loses_peoples_tests:
            if not self.run_request.request.number:
                return PublishResult(result, wording.LOSES_TESTS)
            return PublishResult(result, wording.approve(prefix, digest, "loses a person's test"), digest)
        if not result.outcome.passed and not self._takes_a_draft(target.pull, result):
            return PublishResult(result, wording.not_passed(prefix, target.pull["number"]))
        if self.run_request.needs_approval:
            return PublishResult(
                result, wording.approve(prefix, digest, "waits for a maintainer to read it"), digest
            )
        return None

    def _takes_a_draft(self, pull: Json, result: Result) -> bool:
        """Return whether a patch that did not pass may join the pull request, if there is one."""
        if not pull:
            return True
        if not self.comments.pull_marker(pull):
            return False
        # A maintainer who comments there is reviewing it, so it must not get worse.
        return not self.run_request.request.on_pull or (pull["draft"] and not result.outcome.failed)

    def _push(self, result: Result, patch: Patch, target: Target) -> PublishResult:
        target = self._reread(target, patch)
        is_new_task = not (self.run_request.request.number or target.pull)
        if is_new_task and (number := recurring.declined(self.github, self.comments, target, patch)):
            return PublishResult(result, wording.declined(number))
        if target.pull and target.tip and not target.start and tree_of(self.github, target.tip) == patch.tree:
            self.run_context.note(f"Pull request #{target.pull['number']} holds this patch already.")
            return PublishResult(result)
        pulls = Pulls(self.github, self.comments, self.run_context.note)
        inputs, outbound = self.run_request.inputs, self.run_context.outbound
        proposal = wording.proposal(
            self.run_request, self.plan.title, result, outbound, self._template(target)
        )
        create_tree(self.github, patch, result.whole)
        subject = wording.merge_subject(self.run_request, target, outbound) if patch.merge else proposal.title
        message = wording.commit_message(self.run_request, subject, result, self.run_context.log.head)
        commit = create_commit(self.github, patch, target, outbound.exact(message))
        pull, found = target.pull, self.plan.target
        whole = not target.start or result.whole is not None
        unjudged = bool(found.start and not found.pull) and not whole
        with pulls.held_back(pull, result):
            advance(self.github, target, commit, patch.paths)
        try:
            if pull:
                pulls.update(pull, result, proposal, whole=whole)
            else:
                pull = pulls.open(target, result, proposal, unjudged=unjudged)
                pulls.label(pull, inputs.labels)
                pulls.request_reviews(pull, inputs.reviewers)
            return PublishResult(result)
        except GitHubError as error:
            return self._without_pull(result, target, error)
        finally:
            self._record(commit, target.branch, pull)
            set_status(self.github, commit, result, self.run_context)

    def _template(self, target: Target) -> str:
        """Return the project's template, if a pull request is to be opened."""
        if target.pull:
            return ""
        text = template.read_template(self.run_request.context.workspace, self.run_request.environ)
        if len(text.encode()) > template.MAX_BYTES:
            self.run_context.note("The pull request template is too long to fit in a description.")
            return ""
        return text

    def _base_with_new_workflows(self, target: Target, patch: Patch) -> str | None:
        """Return the base's tip if its workflows changed. GitHub takes the old ones for the patch's own."""
        if target.start or not (tip := tip_of(self.github, target.base)) or tip == patch.base:
            return None
        return tip if may_have_changed(self.github, patch.base, tip, _is_workflow) else None

    def _reread(self, target: Target, patch: Patch) -> Target:
        """Re-read the branch. Raise `BranchMoved` if its tip changed."""
        tip, pull = tip_of(self.github, target.branch), self._pull_now(target)
        if self._is_the_threads(target):
            if not (tip and pull):
                raise BadInput(
                    "The pull request was closed during the run.", "Reopen it, and ask to continue."
                )
            if target.branch == default_branch(self.github):
                raise BranchRefused("Glovebox never pushes to the default branch.", "Ask on an issue.")
        if tip and (tip != target.tip or target.start not in (None, patch.parents[0])):
            raise BranchMoved(tip)
        return replace(target, tip=tip, pull=pull, spent=target.spent and not pull)

    def _is_the_threads(self, target: Target) -> bool:
        return self.run_request.request.on_pull and target.branch == self.plan.target.branch

    def _pull_now(self, target: Target) -> Json:
        if self._is_the_threads(target):
            return open_pull([self.github.get(f"pulls/{self.run_request.request.number}")])
        return open_pull(pulls_from(self.github, target.branch))

    def _beside(self, target: Target, refusal: BranchRefused) -> Target:
        """A protected branch of a pull request takes a pull request."""
        if not self._is_the_threads(target):
            raise refusal
        self.run_context.note(f"{refusal.what} The commit is in a pull request into that branch instead.")
        beside = branch_named(
            self.github, self.run_request.request.subject, self.run_request.inputs.branch_prefix
        )
        return own_branch(self.github, beside, target.branch, afresh=target.start)

    def _without_pull(self, result: Result, target: Target, error: GitHubError) -> PublishResult:
        if target.pull:
            self.run_context.note(f"The pull request's description could not be renewed. {error.what}")
            return PublishResult(result)
        self.run_context.note(
            f"The commit is on the branch {target.branch}, with no pull request. {error.what}"
        )
        return PublishResult(result, wording.open_it_yourself(self.run_request.context, target, error))

    def _record(self, commit: str, branch: str, pull: Json) -> None:
        number, url, draft = (
            (pull["number"], pull["html_url"], pull["draft"]) if pull else (None, None, False)
        )
        self.run_context.log.append(
            events.Published(commit=commit, branch=branch, pull_request=number, url=url, draft=draft)
        )

    def _to_the_end(self, work: Callable[[], T]) -> T:
        """Once begun, publishing outlasts `max-minutes`, and a stop by a moment: half of it helps nobody."""
        switch = self.run_context.switch
        if switch.tripped:
            switch.check()
        future, deadline = background(work), None
        while not wait([future], timeout=0.1).done:
            if switch.tripped and time.monotonic() > (
                deadline := deadline or time.monotonic() + _GRACE_SECONDS
            ):
                switch.check()
        return future.result()
