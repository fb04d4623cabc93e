"""What the publisher does for a reproduction, which pushes nothing and closes nothing."""

from contextlib import suppress
from dataclasses import replace

from bot.forge.client.api import GitHubError
from bot.forge.publishing.context import PublishContext
from bot.forge.sweep.backlog import TRIAGED
from bot.outcome import Outcome
from bot.result import Result


def with_pull_request(publishing: PublishContext) -> Result:
    """Return the result with the pull request that merged its commit, which a message may not name."""
    result = publishing.work.result
    if not ((shown := result.claimed.reproduction) and (commit := shown.commit)):
        return result
    try:
        pulls = publishing.github.get(f"commits/{commit.id}/pulls")
    except GitHubError:  # the number in the commit's message stands
        return result
    number = next((pull["number"] for pull in pulls if pull["merged_at"]), None)
    shown = shown.model_copy(update={"commit": commit.model_copy(update={"pull_request": number})})
    return replace(result, claimed=result.claimed.model_copy(update={"reproduction": shown}))


def mark_triaged(publishing: PublishContext) -> None:
    """Label the issue anew. The label's time tells a later sweep whether the issue has changed since."""
    github, result = publishing.github, publishing.work.result
    if result.outcome in (Outcome.ERROR, Outcome.STOPPED) and not result.seal.cost_usd:
        return  # the next sweep tries again
    labels = f"issues/{publishing.request.number}/labels"
    with suppress(GitHubError):  # it has none yet
        github.write("DELETE", f"{labels}/{TRIAGED}")
    try:
        github.write("POST", labels, {"labels": [TRIAGED]})
    except GitHubError as error:
        publishing.note(f"The issue could not be labelled, so the next sweep triages it again. {error.what}")
