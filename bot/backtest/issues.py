"""The issue that a commit fixed, as it stood when the work on the fix began."""

import re
from collections.abc import Iterator, Mapping
from urllib.parse import urlsplit

from bot.backtest.history import Commit
from bot.forge.client.api import GitHub, connect
from bot.forge.client.context import Context
from bot.forge.intake import thread
from bot.forge.intake.triggers import Request
from bot.job import Document
from sandbox.repo.clone import Clone

_CLOSES = re.compile(r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d{1,9})\b", re.IGNORECASE)
_MENTIONS = re.compile(r"(?<![\w/])#(\d{1,9})\b")
_MOST_LOOKUPS = 5


def github_of(clone: Clone, environ: Mapping[str, str]) -> GitHub | None:
    """A client, if there is a token and the clone is of a repository on that server."""
    token = environ.get("GITHUB_TOKEN") or environ.get("GH_TOKEN")
    host = urlsplit(environ.get("GITHUB_SERVER_URL") or "https://github.com").netloc
    origin = re.search(rf"(?:@|//){re.escape(host)}[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?$", clone.origin() or "")
    repository = origin[1] if origin else environ.get("GITHUB_REPOSITORY")
    if not (token and repository):
        return None
    return connect(Context(environ, {"github-token": token}, "", {}, repository, ""))


def issue_for(github: GitHub, commit: Commit) -> tuple[Document, ...]:
    """Return the issue and its comments, or nothing if there is none or its text has changed since."""
    for number in _numbers(github, commit):
        issue = github.find(f"issues/{number}")
        if not issue or issue.get("pull_request"):
            continue
        if max(issue["created_at"], thread.last_edit(github, number)) > commit.begun:
            return ()
        request = Request("fix", "", "", f"issue-{number}", number)
        cutoff = thread.Cutoff(commit.begun, lambda note: None)
        comments = thread.comments_before(request, github.pages(f"issues/{number}/comments"), cutoff)
        return (thread.opening_of("issue", issue), *comments)
    return ()


def _numbers(github: GitHub, commit: Commit) -> Iterator[int]:
    """What the message closes, then what its pull request closes, then what its subject mentions."""
    yield from map(int, _CLOSES.findall(commit.message)[:_MOST_LOOKUPS])
    mentioned = _MENTIONS.findall(commit.message.partition("\n")[0])[:_MOST_LOOKUPS]
    for number in mentioned:
        pull = github.find(f"pulls/{number}") or {}
        yield from map(int, _CLOSES.findall(pull.get("body") or "")[:_MOST_LOOKUPS])
    yield from map(int, mentioned)
