"""Events of a run's end: notes, publishing and the seal."""

from typing import Literal

from pydantic import JsonValue

from bot.audit.events.judging import GateFinding
from bot.audit.events.value import Value
from bot.job import Trigger
from bot.outcome import Outcome


class CutShort(Value):
    """A limit, a stop, a question or an error ended the work early."""

    type: Literal["cut_short"] = "cut_short"
    outcome: Outcome
    reason: str


class Noted(Value):
    """Something that the report should mention."""

    type: Literal["noted"] = "noted"
    text: str


class PublishStarted(Value):
    """The second log's first record: who asked, as the publishing job's own event has it."""

    type: Literal["publish_started"] = "publish_started"
    run_head: str  # of the first log
    trigger: Trigger
    settings: dict[str, JsonValue]
    versions: dict[str, str]


class PatchChecked(Value):
    """What the publishing job's own patch gate made of the bundle's patch."""

    type: Literal["patch_checked"] = "patch_checked"
    tree: str  # as that job rebuilt it
    findings: list[GateFinding]


class GitHubWrite(Value):
    """A request that changes something on GitHub, written before it is sent."""

    type: Literal["github_write"] = "github_write"
    method: str
    path: str
    body_sha256: str


class Published(Value):
    type: Literal["published"] = "published"
    commit: str
    branch: str
    pull_request: int | None
    url: str | None
    draft: bool


class Sealed(Value):
    """The last record: how the run ended, and the SHA-256 of each file beside the log."""

    type: Literal["sealed"] = "sealed"
    outcome: Outcome
    reason: str
    exit_code: int
    cost_usd: float
    base_commit: str | None
    tree: str | None
    commit: str | None
    pull_request_url: str | None
    files: dict[str, str]
    ready: bool | None = None  # None in the first release's logs
    rule: str = ""  # as in the verdict
