"""The pull request for a branch: opened once, and a draft whenever the verdict calls for one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from bot.forge.client.api import GitHub, GitHubError, Json
from bot.forge.client.comments import Comments
from bot.forge.client.markers import Marker
from bot.forge.intake.target import Target, open_pull, pulls_from
from bot.forge.publishing.commit import BranchMoved, BranchRefused
from bot.outcome import Outcome
from bot.result import Result
from sandbox.errors import BadInput

_END = "<!-- /glovebox -->"  # the verdict is above this line; a later run leaves what is below alone
# REST can open a draft, but not make or unmake one.
_CONVERT = "mutation($id: ID!) { %s(input: {pullRequestId: $id}) { clientMutationId } }"


@dataclass(frozen=True)
class Proposal:
    """The words of a pull request, filtered already."""

    title: str
    verdict: str
    rest: str


@dataclass(frozen=True)
class Pulls:
    github: GitHub
    comments: Comments
    note: Callable[[str], None]

    def open(self, target: Target, result: Result, proposal: Proposal, *, unjudged: bool) -> Json:
        """`unjudged`: the branch had commits before, and no pull request kept their verdicts."""

        def look() -> Json:
            return open_pull(pulls_from(self.github, target.branch))

        if unjudged and result.ready:
            self.note("The pull request is a draft: this verdict does not cover its earlier commits.")
        draft = unjudged or not result.ready
        body = f"{self._top(proposal, unjudged or _needs_review(result))}\n\n{proposal.rest}"
        fields = {"head": target.branch, "base": target.base, "title": proposal.title, "body": body}
        try:
            return self.github.write("POST", "pulls", {**fields, "draft": draft}, look=look)
        except GitHubError as error:
            if error.status != 422:
                raise
            if "draft" in error.message.lower():
                self.note("This repository has no draft pull requests, so the title says that this is one.")
                return self.github.write(
                    "POST", "pulls", {**fields, "title": f"[Draft] {proposal.title}"}, look=look
                )
            if not (other := look()):
                raise
            if draft:
                self._set_draft(other, True)  # another run was quicker
            return other

    @contextmanager
    def held_back(self, pull: Json, result: Result) -> Iterator[None]:
        """Push inside this: the draft comes first, or auto-merge could take the commit."""
        converting = pull and not pull["draft"] and not result.ready
        if converting:
            self._set_draft(pull, True)
        try:
            yield
        except (BranchMoved, BranchRefused, BadInput):  # after any other error, the push may have arrived
            if converting:
                self._set_draft(pull, False)
            raise

    def update(self, pull: Json, result: Result, proposal: Proposal, *, whole: bool) -> None:
        """Renew the verdict, if the pull request is Glovebox's. `whole`: it covers all of the branch."""
        marker = self.comments.marker_of(pull)
        if not marker or _END not in pull["body"]:
            return
        review = _needs_review(result) or (marker.review and not whole)
        rest = f"\n\n{proposal.rest}" if whole else pull["body"].partition(_END)[2]
        self.github.write("PATCH", f"pulls/{pull['number']}", {"body": self._top(proposal, review) + rest})
        if not (result.ready and pull["draft"]):
            return
        # This verdict took the branch as given, so what an earlier commit broke counts as failing before.
        if review or (not whole and result.proof and result.proof.already_failing):
            self.note("The pull request stays a draft: this verdict does not cover its earlier commits.")
        else:
            self._set_draft(pull, False)

    def _top(self, proposal: Proposal, review: bool) -> str:
        return f"{Marker('pull', self.github.context.run_id, review=review)}\n{proposal.verdict}\n\n{_END}"

    def _set_draft(self, pull: Json, draft: bool) -> None:
        if pull["draft"] == draft:
            return
        mutation = "convertPullRequestToDraft" if draft else "markPullRequestReadyForReview"
        try:
            self.github.query(_CONVERT % mutation, id=pull["node_id"])
            pull["draft"] = draft
        except GitHubError as error:
            state = "a draft" if draft else "ready for review"
            self.note(f"The pull request should be {state}, but could not be made so. {error.what}")


def _needs_review(result: Result) -> bool:
    """No later run of the tests can settle a flagged file or a test that is gone."""
    lost_tests = bool(result.proof and (result.proof.removed or result.proof.skipped))
    return bool(result.findings) or lost_tests or result.outcome is Outcome.INCONCLUSIVE
