"""The event that passes a run on GitHub to its publisher."""

# ruff: noqa: RUF012 (pydantic copies a default)

from typing import Literal

from bot.audit.events.value import Value


class NumberedThread(Value):
    """A review thread, under the name that the model knew it by."""

    name: str
    path: str
    url: str


class HandedOver(Value):
    """What the publisher needs that no other record has. It checks the branch and the commits by the API."""

    type: Literal["handed_over"] = "handed_over"
    branch: str = ""  # the branch that the patch is meant for
    start: str | None = None  # that branch's commit which the run worked on; None if it worked on the base
    pull_request: int | None = None  # that branch's open pull request
    whole: bool = False  # the verdict covers the branch's earlier commits too
    green: bool = False  # the commit status may be a success
    loses_tests: bool = False  # the patch loses a person's test, and nobody has accepted that
    fix: str = ""  # what a person can do about an error
    threads: list[NumberedThread] = []
