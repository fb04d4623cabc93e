"""What people wrote about the work: the issue and the pull request, each with its thread, and the reviews."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

from bot.forge.client.api import GitHub, GitHubError, Json
from bot.forge.client.comments import Comments
from bot.forge.intake import reviews, thread
from bot.forge.intake.attachments import with_attachments
from bot.forge.intake.reviews import ReviewThread
from bot.forge.intake.screenshots import signed_addresses, with_screenshots
from bot.forge.intake.thread import Cutoff
from bot.forge.intake.triggers import Request, issue_of
from bot.guard.hidden import without_hidden_markup
from bot.job import Document


@dataclass(frozen=True)
class Reading:
    documents: tuple[Document, ...]
    threads: tuple[ReviewThread, ...]


@dataclass(frozen=True)
class Reader:
    github: GitHub
    comments: Comments
    request: Request
    cutoff: Cutoff

    def read(self, asked_on: Json, its_comments: Sequence[Json], pull: Json) -> Reading:
        """Read the thread that has the command. If the work has a pull request, read that and its issue."""
        request, note = self.request, self.cutoff.note
        numbers = [asked_on["number"]]
        written = list(
            thread.documents(request, self._shown(asked_on), self._said(its_comments), self.cutoff)
        )
        if pull and not request.on_pull:
            numbers.append(pull["number"])
            written += self._beside("pull request", pull)
        elif pull and (issue := self._issue_behind(pull)):
            numbers.append(issue["number"])
            written[:0] = self._beside("issue", issue)  # a long thread keeps its first document whole
        threads: tuple[ReviewThread, ...] = ()
        if pull:
            threads = tuple(reviews.read_threads(self.github, pull["number"], self.cutoff))
            written += reviews.read_reviews(self.github, pull["number"], self.cutoff)
            written += (document for each in threads for document in each.documents)
        thread.check_size(written)
        context = self.github.context
        signed = cache(partial(signed_addresses, self.github, numbers, pull and pull["number"]))
        documents = with_attachments(with_screenshots(written, context, note, signed), context, note)
        return Reading(tuple(documents), threads)

    def _beside(self, kind: str, opening: Json) -> Iterator[Document]:
        """Yield an issue or pull request on which the command was not given, with its comments."""
        yield thread.opening_of(kind, self._shown(opening))
        said = self._said(self.comments.read(opening["number"]))
        yield from thread.comments_before(self.request, said, self.cutoff)

    def _issue_behind(self, pull: Json) -> Json:
        """Return the issue for which Glovebox opened this pull request, or None."""
        number = issue_of(pull["head"]["ref"])
        if not (number and self.comments.pull_marker(pull)):
            return None
        try:
            issue, edited = self.github.get(f"issues/{number}"), thread.last_edit(self.github, number)
        except GitHubError as error:
            if error.retryable:
                raise
            self.cutoff.note(f"Issue #{number} could not be read, and is left out. {error.what}")
            return None
        if self.cutoff.admits(f"text of issue #{number}", None, edited):
            return issue
        return {**issue, "title": "(left out)", "body": ""}

    def _shown(self, opening: Json) -> Json:
        """Remove the markers, and the template's hints, from a description that Glovebox wrote."""
        if not self.comments.pull_marker(opening):
            return opening
        return {**opening, "body": without_hidden_markup(opening["body"])[0].strip()}

    def _said(self, comments: Sequence[Json]) -> Iterator[Json]:
        """Yield people's comments and Glovebox's last report, which may be the plan that is referred to."""
        marked = [(comment, self.comments.marker_of(comment)) for comment in comments]
        reports = [
            comment
            for comment, marker in marked
            if marker and marker.resumable and marker.run != self.github.context.run_id
        ]
        for comment, marker in marked:
            if not marker:
                yield comment
            elif reports and comment is reports[-1]:
                yield {**comment, "body": comment["body"].partition("\n")[2], "updated_at": None}
