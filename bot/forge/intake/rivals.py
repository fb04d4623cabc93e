"""Other people's open pull requests for the same issue."""

from collections.abc import Iterator

from bot.forge.client.api import GitHub, GitHubError
from bot.forge.intake.target import Target

_CLOSERS = """
query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) {
    closedByPullRequestsReferences(first: 10) { nodes { state url } }
  } }
}"""


def rival_notes(github: GitHub, number: int, target: Target) -> Iterator[str]:
    """Yield a note for each open pull request that closes the issue, except the target's own."""
    try:
        found = github.once.about_repository(_CLOSERS, number=number)["issue"]
    except GitHubError:  # the links are optional
        return
    own = target.pull and target.pull["html_url"]
    for pull in found["closedByPullRequestsReferences"]["nodes"]:
        if pull and pull["state"] == "OPEN" and pull["url"] != own:
            yield f"Another open pull request is for this issue too: {pull['url']}"
