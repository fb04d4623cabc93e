"""From a checked patch to a commit and a pull request, or to the nearest thing that works."""

from dataclasses import dataclass
from functools import cached_property

from bot.audit import events
from bot.forge.client.api import GitHub, GitHubError, Json
from bot.forge.intake.base_branch import is_on
from bot.forge.intake.target import Target, branch_named, default_branch, own_branch, pulls_from
from bot.forge.publishing import recurring, template, wording
from bot.forge.publishing.commit import (
    BranchMoved,
    BranchRefused,
    advance,
    create_commit,
    create_tree,
    find_commit,
    tree_of,
)
from bot.forge.publishing.compare import tip_with_new_workflows
from bot.forge.publishing.context import PublishContext
from bot.forge.publishing.description import Proposal
from bot.forge.publishing.ending import PublishResult
from bot.forge.publishing.pulls import Pulls
from bot.forge.publishing.rebuild import Rebuilt
from bot.forge.publishing.status import set_status
from bot.forge.publishing.work import forged
from sandbox.errors import BadInput

_MOVED = "The branch has moved since the patch was tested."
_REMEMBERED = 3  # pull requests of the branch, in which a re-run looks for its commit


class Stale(Exception):
    """GitHub has changed since the work, so a person must decide whether the patch is still wanted."""

    def __init__(self, why: str) -> None:
        super().__init__(why)
        self.why = why


@dataclass(frozen=True)
class Push:
    publishing: PublishContext
    rebuilt: Rebuilt

    @property
    def _github(self) -> GitHub:
        return self.publishing.github

    def to(self, target: Target) -> PublishResult:
        if repeated := self._repeated(target):
            return repeated
        self._check_unchanged(target)
        try:
            return self._push(target)
        except BranchRefused as refusal:
            if not target.start and tip_with_new_workflows(
                self._github, target.base, self.rebuilt.patch.base
            ):
                raise Stale(
                    f"The workflows of {self.publishing.outbound.code(target.base)} have changed."
                ) from None
            beside = self._beside(target, refusal)
            return self._repeated(beside) or self._push(beside)

    def _repeated(self, target: Target) -> PublishResult | None:
        """If an earlier attempt pushed this bundle's commit, do only what it left undone."""
        if self._github.context.attempt == 1:
            return None
        pulls = pulls_from(self._github, target.branch)[:_REMEMBERED]
        tips = {pull["head"]["sha"]: pull for pull in reversed(pulls)}
        for tip in filter(None, dict.fromkeys([target.tip, *tips])):
            if commit := find_commit(self._github, self.rebuilt.patch, tip, self.publishing.work.head):
                self.publishing.note("An earlier attempt pushed this commit already.")
                if commit == target.tip and (target.pull or tip not in tips):
                    return self._present(target, commit, self._proposal(target))
                self._record(commit, target.branch, target.pull or tips.get(tip))
                return PublishResult(self.rebuilt.result)
        return None

    def _check_unchanged(self, target: Target) -> None:
        """Raise unless the branch, its pull request and the issue are as the work found them."""
        request, handed = self.publishing.request, self.publishing.work.handed
        parent = self.rebuilt.patch.parents[0]
        if request.on_pull and not target.pull:
            raise BadInput("The pull request was closed during the run.", "Reopen it, and ask to continue.")
        if handed.pull_request and not target.pull:
            raise Stale(f"Pull request #{handed.pull_request} was closed during the run.")
        if target.start != handed.start:
            raise Stale(_MOVED)
        if target.start:
            if parent != target.start:
                raise forged("its patch is not on the commit that it says it worked on")
        elif self.rebuilt.patch.merge:
            raise forged("it merges into a branch that it did not work on")
        elif parent != self.rebuilt.trusted and not is_on(self._github, target.base, parent):
            raise BadInput(
                f"The patch is on commit {parent[:12]}, which is not on {target.base}.",
                "Have the work job check out that branch, and ask again.",
            )
        was_open = not request.issue or request.issue.get("state") != "closed"
        if request.number and not target.pull and was_open and self._issue["state"] == "closed":
            raise Stale("The issue was closed during the run.")

    def _push(self, target: Target) -> PublishResult:
        github, publishing = self._github, self.publishing
        result, patch = self.rebuilt.result, self.rebuilt.patch
        if target.branch == default_branch(github):
            raise BranchRefused("Glovebox never pushes to the default branch.", "Ask on an issue.")
        is_new_task = not (publishing.request.number or target.pull)
        if is_new_task and (number := recurring.declined(github, publishing.comments, target, patch)):
            return PublishResult(result, wording.declined(number))
        if target.pull and target.tip and not target.start and tree_of(github, target.tip) == patch.tree:
            publishing.note(f"Pull request #{target.pull['number']} holds this patch already.")
            return PublishResult(result)
        proposal = self._proposal(target)
        create_tree(github, patch, result.whole)
        subject = wording.merge_subject(publishing, target) if patch.merge else proposal.title
        commit = create_commit(github, patch, target, wording.commit_message(publishing, subject, result))
        try:
            with self._pulls.held_back(target.pull, result):
                advance(github, target, commit, patch.paths)
        except BranchMoved:
            raise Stale(_MOVED) from None
        return self._present(target, commit, proposal)

    def _present(self, target: Target, commit: str, proposal: Proposal) -> PublishResult:
        """Open or renew the pushed commit's pull request, and set its status."""
        result, handed = self.rebuilt.result, self.publishing.work.handed
        pulls, pull, inputs = self._pulls, target.pull, self.publishing.run_request.inputs
        is_beside = target.branch != handed.branch
        whole = is_beside or not handed.start or handed.whole
        try:
            if pull:
                pulls.update(pull, result, proposal, whole=whole)
            else:
                pull = pulls.open(target, result, proposal, unjudged=not whole)
                pulls.label(pull, inputs.labels)
                pulls.request_reviews(pull, inputs.reviewers)
            return PublishResult(result)
        except GitHubError as error:
            return self._without_pull(target, error)
        finally:
            self._record(commit, target.branch, pull)
            set_status(self.publishing, commit, result)

    @property
    def _pulls(self) -> Pulls:
        return Pulls(self._github, self.publishing.comments, self.publishing.note)

    @cached_property
    def _issue(self) -> Json:
        return self._github.get(f"issues/{self.publishing.request.number}")

    def _proposal(self, target: Target) -> Proposal:
        request, text = self.publishing.request, "" if target.pull else self.rebuilt.template
        if len(text.encode()) > template.MAX_BYTES:
            self.publishing.note("The pull request template is too long to fit in a description.")
            text = ""
        title = (request.issue or self._issue)["title"] if request.number else ""
        return wording.proposal(self.publishing, title, self.rebuilt.result, text)

    def _beside(self, target: Target, refusal: BranchRefused) -> Target:
        """Return a new branch whose pull request goes into the protected one."""
        request = self.publishing.request
        if not request.on_pull:
            raise refusal
        name = branch_named(self._github, request.subject, self.publishing.run_request.inputs.branch_prefix)
        beside = own_branch(self._github, name, target.branch, afresh=target.start)
        if beside.start not in (None, target.start):
            raise BadInput(
                f"{refusal.what} The branch {name}, which would take it, has someone else's commits.",
                "Merge or delete that branch, and ask to continue.",
            )
        self.publishing.note(f"{refusal.what} The commit is in a pull request into that branch instead.")
        return beside

    def _without_pull(self, target: Target, error: GitHubError) -> PublishResult:
        result, note = self.rebuilt.result, self.publishing.note
        if target.pull:
            note(f"The pull request's description could not be renewed. {error.what}")
            return PublishResult(result)
        note(f"The commit is on the branch {target.branch}, with no pull request. {error.what}")
        return PublishResult(result, wording.open_it_yourself(self._github.context, target, error))

    def _record(self, commit: str, branch: str, pull: Json) -> None:
        number, url, draft = (
            (pull["number"], pull["html_url"], pull["draft"]) if pull else (None, None, False)
        )
        self.publishing.log.append(
            events.Published(commit=commit, branch=branch, pull_request=number, url=url, draft=draft)
        )
