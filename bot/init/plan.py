"""What goes into the workflow and the settings file, and where each part came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Step:
    """A step that runs on the runner, before Glovebox's."""

    fields: Mapping[str, Any]  # as in a workflow file
    origin: str
    version: str = ""  # the comment after a pinned action
    is_warm_up: bool = False  # it fetches what a test command would download
    uninstalls: bool = False  # it removes what other steps installed, and takes no option against that

    @property
    def summary(self) -> str:
        return str(self.fields.get("uses") or self.fields["run"])


@dataclass(frozen=True)
class Line:
    """A line of a setting, such as `test-command`."""

    text: str
    origin: str
    part: str = ""  # the project that it tests, such as a folder
    paths: tuple[str, ...] = ()  # CI runs it only when one of these changes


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
    linters: list[Line] = field(default_factory=list)
    services: list[Line] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)  # for the sandbox
    runner_env: dict[str, str] = field(default_factory=dict)  # likewise, with values that only a run knows
    not_run: list[Omission] = field(default_factory=list)  # CI's other tests and linters
    doubts: list[str] = field(default_factory=list)  # why these may not be the project's tests
    left_out: list[Omission] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
