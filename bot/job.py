"""What was asked, and by whom."""

import getpass
import os
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from sandbox.source import Source


@dataclass(frozen=True)
class Trigger:
    """Who started the run, and from where."""

    event: str  # GitHub's event name, "cli" or "api"
    actor: str
    command: str = "fix"
    permission: str | None = None
    repository: str | None = None
    number: int | None = None
    url: str | None = None
    run_url: str | None = None
    # Of a local run: the name and address that git would commit with. Older records are shown without it.
    identity: Annotated[str | None, Field(exclude_if=lambda value: value is None)] = None


def local_user() -> str:
    """The actor of a run that does not come from GitHub."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a uid with no name, as in many containers
        return f"uid {os.getuid()}"


@dataclass(frozen=True)
class Image:
    media_type: str
    data: bytes = field(repr=False)


@dataclass(frozen=True)
class Document:
    """Text from someone other than the maintainer: data, never instructions."""

    source: str
    author: str | None
    text: str = field(repr=False)
    markdown: bool = True  # False for logs and diffs, which no page renders
    images: tuple[Image, ...] = ()


@dataclass(frozen=True)
class PreviousRun:
    """What an earlier run left, for this one to start from."""

    diff: bytes = field(repr=False)
    summary: str = ""
    notes: str = ""
    question: str = ""
    approved: bool = False  # a maintainer released this very patch, protected paths and all
    loses_tests: bool = False  # its report said that it loses a person's tests
    merged: bool = False  # the diff resolves conflicts: it is on git's merge of the base
    commit: str | None = None  # for `prove`: the commit that holds the change
    reproduced_by: str = ""  # the id of the test that reproduced the bug
    reproduction_diff: bytes = field(default=b"", repr=False)  # the patch that added it, if not `diff` itself


@dataclass(frozen=True)
class Inquiry:
    """What `reproduce` is told besides the report."""

    at: tuple[str, ...] = ()  # the versions that the report may be about, in the order in which to try them
    opened: datetime | None = None  # when the report was made, which gives the versions if `at` does not
    own_test: bool = False  # no model is asked: the test is `test`, or is in the earlier patch
    test: str = ""


@dataclass(frozen=True)
class Job:
    """`fix` edits and tests; `plan` only reads; `test` judges the earlier patch with no model.

    `prove` is `test` for a patch that someone else wrote, and that will not be published.
    `reproduce` finds out with a test whether a bug is there, and which commit brought or fixed it.
    """

    source: Source
    task: str  # the maintainer's own words, possibly none
    documents: tuple[Document, ...] = ()
    mode: Literal["fix", "plan", "test", "prove", "reproduce"] = "fix"
    earlier: PreviousRun | None = None
    inquiry: Inquiry = Inquiry()
    briefing: str = ""  # the harness's own fixed sentences about the situation
    accepts_changed_tests: bool = False  # a person said that changed and removed tests are intended
    kept_results: Path | None = None  # the folder that keeps the base's results, for `glovebox prove`
    named_tests: tuple[str, ...] | None = None  # the failing tests that the task names, as a replay knows
    # The rest applies only to `prove`, or to a source with `into`.
    whole: bool = False  # the verdict covers the branch's earlier commits too
    install_advice: str = ""  # what to do if those commits change dependencies that are not installed
    uninstalled: tuple[str, ...] | None = None  # such files, as a replay or a person says; None to look
    after_install: bool = True  # the checkout's dependencies were installed just now, as in a workflow

    @property
    def has_author(self) -> bool:
        """Whether a model works on the copy."""
        return self.mode in ("fix", "plan") or (self.mode == "reproduce" and not self.inquiry.own_test)

    @property
    def has_own_patch(self) -> bool:
        """Whether the patch is a person's, and is only judged."""
        return self.mode == "prove" or self.inquiry.own_test

    @property
    def approved(self) -> bool:
        return bool(self.earlier and self.earlier.approved)

    @property
    def all_text(self) -> str:
        return "\n".join([self.task, *(document.text for document in self.documents)])
