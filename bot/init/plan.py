"""What goes into the workflow, and where each part came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Step:
    """A step that runs on the runner, before Glovebox's."""

    fields: Mapping[str, Any]  # as in a workflow file
    origin: str
    version: str = ""  # the comment after a pinned action

    @property
    def summary(self) -> str:
        return str(self.fields.get("uses") or self.fields["run"])


@dataclass(frozen=True)
class Line:
    """A line of an input, such as `test-command`."""

    text: str
    origin: str


@dataclass(frozen=True)
class Omission:
    what: str
    origin: str
    reason: str


@dataclass
class Plan:
    sources: list[str] = field(default_factory=list)  # sentences that say what was read
    runner: str | None = None
    checkout: dict[str, Any] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)
    tests: list[Line] = field(default_factory=list)
    optional: list[Line] = field(default_factory=list)  # written in `test-command`, commented out
    reports: list[str] = field(default_factory=list)
    services: list[Line] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)  # for the sandbox
    left_out: list[Omission] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
