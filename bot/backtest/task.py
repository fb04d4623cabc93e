"""A task, and what became of it."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from bot.job import Document
from bot.outcome import Outcome


class Stored(BaseModel):
    """A value that is kept as JSON in the backtest's folder."""

    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")


class HiddenTest(Stored):
    command: str | None  # the line of `test-command` that runs it, less its secrets; None for any
    name: str
    shows_fix: bool
    file: str | None = None
    inline: bool = False


class Task(Stored):
    id: str
    title: str
    base: str  # the commit that the model works on
    source: Literal["issue", "commit message", "tasks file"]
    documents: tuple[Document, ...]  # all that the model is told
    diff: bytes  # the real change, tests and all
    tests: tuple[HiddenTest, ...] = ()  # what must pass; none if the task cannot be graded here
    tests_diff: bytes | None = None  # the hidden tests, where a tasks file gives them apart


class Skipped(Stored):
    reason: str  # one of a few, so that they can be counted
    detail: str = ""


class Row(Stored):
    """`solved` is None until the task has been graded."""

    id: str
    title: str
    source: str
    solved: bool | None = None
    outcome: Outcome | None = None  # Glovebox's own verdict, which knew nothing of the hidden tests
    reason: str = "Not run."
    failing: tuple[str, ...] = ()  # of the hidden tests
    cost_usd: float = 0
    seconds: float = 0
    bundle: str | None = None  # relative to the backtest's folder

    @classmethod
    def of(cls, task: Task) -> "Row":
        return cls(id=task.id, title=task.title, source=task.source)


class Plan(Stored):
    """The tasks that were found, for all shards."""

    model: str
    tasks: tuple[str, ...]
    skipped: dict[str, int]
