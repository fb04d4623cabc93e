"""The pull request for a branch: opened once, and a draft whenever the verdict calls for one."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from bot.forge.client.api import GitHub, GitHubError, Json
from bot.forge.client.comments import Comments
from bot.forge.client.markers import Marker
from bot.forge.intake.target import Target, open_pull, pulls_from
from bot.forge.publishing import description
from bot.forge.publishing.commit import BranchMoved, BranchRefused
from bot.forge.publishing.description import Proposal
from bot.outcome import Outcome
from bot.result import Result
from sandbox.errors import BadInput

_DRAFT = "[Draft] "  # in the title, where a repository has no drafts
# REST can open a draft, but not make or unmake one.
_CONVERT = "mutation($id: ID!) { %s(input: {pullRequestId: $id}) { clientMutationId } }"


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
        body = description.first(self._marker(unjudged or _needs_review(result), not draft), proposal)
        fields = {"head": target.branch, "base": target.base, "title": proposal.title, "body": body}
        try:
            return self.github.write("POST", "pulls", {**fields, "draft": draft}, look=look)
        except GitHubError as error:
            if error.status != 422:
                raise
            if "draft" in error.message.lower():
                self.note("This repository has no draft pull requests, so the title says that this is one.")
                return self.github.write(
                    "POST", "pulls", {**fields, "title": _DRAFT + proposal.title}, look=look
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
        """Renew the description, if it is Glovebox's. `whole`: the verdict covers all of the branch."""
        marker = self.comments.pull_marker(pull)
        if not marker:
            return
        review = _needs_review(result) or (marker.review and not whole)
        # A verdict that took the branch as given counts what an earlier commit broke as failing before.
        in_doubt = not whole and (review or _lists(result, "already_failing"))
        ready = result.ready and not in_doubt
        fields = {"body": description.renewed(pull["body"], self._marker(review, ready), proposal)}
        if ready and pull["title"].startswith(_DRAFT):
            fields["title"] = pull["title"].removeprefix(_DRAFT)
        self.github.write("PATCH", f"pulls/{pull['number']}", fields)
        if not (result.ready and pull["draft"]):
            return
        if in_doubt:
            self.note("The pull request stays a draft: this verdict does not cover its earlier commits.")
        elif marker.ready:
            self.note("The pull request stays a draft, since a person made it one.")
        else:
            self._set_draft(pull, False)

    def label(self, pull: Json, labels: Sequence[str]) -> None:
        if not labels:
            return
        try:
            self.github.write("POST", f"issues/{pull['number']}/labels", {"labels": list(labels)})
        except GitHubError as error:
            self.note(f"The pull request could not be labelled. {error.what}")

    def request_reviews(self, pull: Json, names: Sequence[str]) -> None:
        """Ask people and teams for a review. GitHub refuses them all for one, so then ask each alone."""
        if not names:
            return
        body = {
            "reviewers": [name for name in names if "/" not in name],
            "team_reviewers": [name.partition("/")[2] for name in names if "/" in name],
        }
        try:
            self.github.write("POST", f"pulls/{pull['number']}/requested_reviewers", body)
        except GitHubError as error:
            if error.status == 422 and len(names) > 1:
                for name in names:
                    self.request_reviews(pull, [name])
            else:
                self.note(f"No review could be requested from {', '.join(names)}. {error.what}")

    def _marker(self, review: bool, ready: bool) -> Marker:
        context = self.github.context
        return Marker("pull", context.run_id, review=review, attempt=context.attempt, ready=ready)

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
    return (
        bool(result.findings)
        or _lists(result, "removed", "skipped")
        or result.outcome is Outcome.INCONCLUSIVE
    )


def _lists(result: Result, *kinds: str) -> bool:
    """Return whether the evidence names a test of one of these kinds."""
    evidence = result.verdict.evidence
    return bool(evidence and any(each.kind in kinds for each in evidence.tests))
