"""The versions that a report may be about."""

from collections.abc import Iterator

from bot.audit.events import Version
from bot.job import Inquiry
from sandbox.workspace.workspace import Workspace


def versions_of(inquiry: Inquiry, workspace: Workspace) -> list[Version]:
    """Return them in the order in which they are tried, each commit once."""
    found: dict[str, Version] = {}
    for name, commit in _candidates(inquiry, workspace):
        found.setdefault(commit, Version(name=name, commit=commit))
    return list(found.values())


def _candidates(inquiry: Inquiry, workspace: Workspace) -> Iterator[tuple[str, str]]:
    history = workspace.history()
    if inquiry.at:
        yield from ((name, history.resolve(name)) for name in inquiry.at)
    elif inquiry.opened:
        moment = inquiry.opened.timestamp()
        if commit := history.as_it_stood(workspace.base_commit, moment):
            yield "", commit
        if tag := history.newest_tag(moment):
            yield tag, history.resolve(f"refs/tags/{tag}")
