"""From a verdict to a commit and a pull request, or to the nearest thing that works."""

import hashlib
import time
from collections.abc import Callable
from concurrent.futures import wait
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from bot.audit import events
from bot.faults import as_problem
from bot.forge import wording
from bot.forge.api import GitHub, GitHubError, Json
from bot.forge.assignment import Assignment
from bot.forge.checks import STATUS_CONTEXT
from bot.forge.comments import Comments
from bot.forge.commit import BranchMoved, BranchRefused, advance, create_commit, create_tree
from bot.forge.order import Order
from bot.forge.pulls import Pulls
from bot.forge.reviews import ReviewThread
from bot.forge.target import Target, default_branch, open_pull, own_branch, pulls_from, tip_of
from bot.forge.triggers import branch_for
from bot.guard.rules import Rule
from bot.harness import Harness
from bot.job import Earlier
from bot.outcome import Outcome, RunEnded
from bot.result import Result
from bot.run import run
from bot.switch import background
from sandbox.errors import BadInput, Unavailable
from sandbox.patch import Patch

T = TypeVar("T")

_RETESTS = 2
_GRACE_SECONDS = 3  # of the 7.5 that a cancelled step has


@dataclass(frozen=True)
class Delivery:
    result: Result
    advice: str = ""  # Markdown: what the maintainer can do next
    held: str | None = None  # SHA-256 of a patch that waits for approval
    threads: tuple[ReviewThread, ...] = ()


@dataclass(frozen=True)
class Publisher:
    github: GitHub
    comments: Comments
    harness: Harness
    order: Order
    assignment: Assignment

    def publish(self, result: Result) -> Delivery:
        """Never raises: whatever fails, the result keeps its patch."""
        target, retests = self.assignment.target, 0
        try:
            while result.patch:
                if withheld := self._withhold(result, result.patch, target):
                    return withheld
                try:
                    return self._to_the_end(partial(self._deliver, result, result.patch, target))
                except BranchMoved as moved:
                    if (retests := retests + 1) > _RETESTS:
                        raise Unavailable(
                            f"The branch {target.branch} keeps moving.", "Ask again later."
                        ) from None
                    target = replace(target.moved_to(moved.tip), pull=self._pull_now(target))
                    result = self._test_again(result, result.patch, target)
                except BranchRefused as refusal:
                    target = self._beside(target, refusal)
        except RunEnded as ended:
            return Delivery(replace(result, outcome=ended.outcome, reason=ended.reason))
        except Exception as error:
            problem = as_problem(error)
            reason = f"Publishing failed; the tests' verdict was `{result.outcome}`. {problem.what}"
            return Delivery(replace(result, outcome=Outcome.ERROR, reason=reason, problem=problem))
        if result.outcome is Outcome.NO_CHANGE and target.start and not self.order.request.on_pull:
            return Delivery(result, wording.earlier_work(self.order.context, target))
        return Delivery(result)

    def _withhold(self, result: Result, patch: Patch, target: Target) -> Delivery | None:
        prefix, digest = self.order.context.prefix, hashlib.sha256(patch.diff).hexdigest()
        if target.fork:
            return Delivery(result, wording.FORK if result.outcome.publishable else "")
        if not result.outcome.publishable:
            blocking = {finding.rule for finding in result.findings if finding.blocks}
            if (
                result.outcome is Outcome.BLOCKED
                and blocking == {Rule.PATCH_PROTECTED}
                and self.order.request.number
            ):
                return Delivery(result, wording.approve(prefix, digest, "changes protected files"), digest)
            return Delivery(result)
        if not result.outcome.passed and self._is_a_persons(target.pull):
            return Delivery(result, wording.not_passed(prefix, target.pull["number"]))
        if self.order.needs_approval:
            return Delivery(
                result, wording.approve(prefix, digest, "waits for a maintainer to read it"), digest
            )
        return None

    def _is_a_persons(self, pull: Json) -> bool:
        """One that a maintainer is commenting on counts as theirs, whoever opened it."""
        return bool(pull) and (self.order.request.on_pull or not self.comments.marker_of(pull))

    def _deliver(self, result: Result, patch: Patch, target: Target) -> Delivery:
        target = self._as_it_stands(target, patch)
        if target.pull and target.tip and not target.start and self._tree_of(target.tip) == patch.tree:
            self.harness.note(f"Pull request #{target.pull['number']} holds this patch already.")
            return Delivery(result)
        pulls = Pulls(self.github, self.comments, self.harness.note)
        proposal = wording.proposal(self.order, self.assignment.title, result, self.harness.outbound)
        create_tree(self.github, patch)
        message = wording.commit_message(self.order, proposal.title, result, self.harness.log.head)
        commit = create_commit(self.github, patch, target, message)
        pull, found = target.pull, self.assignment.target
        with pulls.held_back(pull, result):
            advance(self.github, target, commit, patch.paths)
        try:
            if pull:
                pulls.update(pull, result, proposal, whole=not target.start)
            else:
                pull = pulls.open(target, result, proposal, unjudged=bool(found.start and not found.pull))
            return Delivery(result)
        except GitHubError as error:
            return self._without_pull(result, target, error)
        finally:
            self._record(commit, target.branch, pull)
            self._set_status(commit, result)

    def _as_it_stands(self, target: Target, patch: Patch) -> Target:
        """The run may have taken an hour."""
        tip, pull = tip_of(self.github, target.branch), self._pull_now(target)
        if self._is_the_threads(target):
            if not (tip and pull):
                raise BadInput(
                    "The pull request was closed during the run.", "Reopen it, and ask to continue."
                )
            if target.branch == default_branch(self.github):
                raise BranchRefused("Glovebox never pushes to the default branch.", "Ask on an issue.")
        if tip and (tip != target.tip or target.start not in (None, patch.base)):
            raise BranchMoved(tip)
        return replace(target, tip=tip, pull=pull, spent=target.spent and not pull)

    def _is_the_threads(self, target: Target) -> bool:
        return self.order.request.on_pull and target.branch == self.assignment.target.branch

    def _pull_now(self, target: Target) -> Json:
        if self._is_the_threads(target):
            return open_pull([self.github.get(f"pulls/{self.order.request.number}")])
        return open_pull(pulls_from(self.github, target.branch))

    def _tree_of(self, commit: str) -> str:
        return str(self.github.get(f"git/commits/{commit}")["tree"]["sha"])

    def _test_again(self, result: Result, patch: Patch, target: Target) -> Result:
        self.harness.note("The branch moved during the run, so the patch was tested again on its new head.")
        job = self.assignment.job
        earlier = Earlier(patch.diff, result.summary, approved=job.approved)
        source = target.source(self.order.context)
        again = run(replace(job, source=source, mode="test", earlier=earlier), self.harness)
        # After a conflict or a stop, the first patch is still the run's work.
        return again if again.patch or again.outcome is Outcome.NO_CHANGE else replace(again, patch=patch)

    def _beside(self, target: Target, refusal: BranchRefused) -> Target:
        """A protected branch of a pull request takes a pull request."""
        if not self._is_the_threads(target):
            raise refusal
        self.harness.note(f"{refusal.what} The commit is in a pull request into that branch instead.")
        beside = branch_for(self.order.request.subject)
        return own_branch(self.github, beside, target.branch, afresh=target.start)

    def _without_pull(self, result: Result, target: Target, error: GitHubError) -> Delivery:
        if target.pull:
            self.harness.note(f"The pull request's description could not be renewed. {error.what}")
            return Delivery(result)
        self.harness.note(f"The commit is on the branch {target.branch}, with no pull request. {error.what}")
        return Delivery(result, wording.open_it_yourself(self.order.context, target, error))

    def _record(self, commit: str, branch: str, pull: Json) -> None:
        number, url, draft = (
            (pull["number"], pull["html_url"], pull["draft"]) if pull else (None, None, False)
        )
        self.harness.log.append(
            events.Published(commit=commit, branch=branch, pull_request=number, url=url, draft=draft)
        )

    def _set_status(self, commit: str, result: Result) -> None:
        state = "success" if result.outcome.passed else "failure" if result.outcome.failed else "error"
        status = {
            "state": state,
            "context": STATUS_CONTEXT,
            "description": wording.status(result, self.harness.outbound),
            "target_url": self.order.context.run_url,
        }
        try:
            self.github.write("POST", f"statuses/{commit}", status)
        except GitHubError as error:
            cause = error.what if error.passing else "That needs `statuses: write`."
            self.harness.note(f"The verdict could not be set as the commit's status. {cause}")

    def _to_the_end(self, work: Callable[[], T]) -> T:
        """Once begun, publishing outlasts `max-minutes`, and a stop by a moment: half of it helps nobody."""
        switch = self.harness.switch
        if switch.tripped:
            switch.check()
        future, deadline = background(work), None
        while not wait([future], timeout=0.1).done:
            if switch.tripped and time.monotonic() > (
                deadline := deadline or time.monotonic() + _GRACE_SECONDS
            ):
                switch.check()
        return future.result()
