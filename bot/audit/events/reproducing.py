"""Events of `reproduce`, and the values that its verdict holds."""

from typing import Literal

from bot.audit.events.value import Value
from bot.words import count, short


class Version(Value):
    """A commit that the report may be about."""

    name: str  # as it was given; empty for the branch as it stood when the issue was opened
    commit: str

    def __str__(self) -> str:
        if self.commit.startswith(self.name or "-"):
            return short(self.commit)
        return f"`{self.name}`" if self.name else f"{short(self.commit)} (when the issue was opened)"


class InquiryOpened(Value):
    """What `reproduce` was asked."""

    type: Literal["inquiry_opened"] = "inquiry_opened"
    test: str  # the id that a person gave, if any
    own_test: bool  # the test is a person's, so no model is asked
    versions: list[Version]


class CommitTried(Value):
    """What the test did at an earlier commit."""

    type: Literal["commit_tried"] = "commit_tried"
    commit: str
    result: str  # such as `passes`, `fails` or `cannot run`
    left: int | None = None  # the commits that could still be the one, once both ends are known

    def __str__(self) -> str:
        said = f"At {short(self.commit)} the test {self.result}"
        if not self.left or self.left == 1:
            return said
        return (
            f"{said}: {count(self.left, 'commit')} left, about {count((self.left - 1).bit_length(), 'step')}"
        )


class FoundCommit(Value):
    id: str
    title: str
    pull_request: int | None  # as its message gives it
    tag: str  # the first that holds it, if any


class CommitRange(Value):
    """The change lies among the first parents after `older`, up to `newer`."""

    older: str
    newer: str
    commits: int


class Reproduction(Value):
    """A test, and what it showed of a bug."""

    test: str
    command: str
    path: str = ""
    source: str = ""  # the test's code, if it could be picked out
    failure: str = ""
    failed_at: str = ""  # the commit where it failed in that way
    commit: FoundCommit | None = None  # the first bad one, or the one that fixed the bug
    range: CommitRange | None = None
