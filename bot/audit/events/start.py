"""Events of a run's start: the request, the code and the sandboxes."""

# ruff: noqa: RUF012 (pydantic copies a default)

from typing import Literal

from pydantic import JsonValue

from bot.audit.events.value import Value
from bot.job import Trigger


class RunStarted(Value):
    """Who asked for what, under which settings."""

    type: Literal["run_started"] = "run_started"
    trigger: Trigger
    task: str
    settings: dict[str, JsonValue]
    versions: dict[str, str]


class SecretsScanned(Value):
    """The names of the variables whose values are kept out of everything that leaves."""

    type: Literal["secrets_scanned"] = "secrets_scanned"
    names: list[str]


class EarlierRun(Value):
    """A run on GitHub whose patch or notes this one goes on from. The oldest comes first."""

    type: Literal["earlier_run"] = "earlier_run"
    id: str
    url: str
    head: str  # of its audit log
    artifact: str  # its bundle's id
    model: str | None = None  # None if no model worked in it


class WorkspaceOpened(Value):
    """The code and the tools that the run works with. A patch that is tested again has one of its own."""

    type: Literal["workshop_opened"] = "workshop_opened"
    mode: Literal["fix", "plan", "test", "prove", "reproduce"]
    base_commit: str
    base_tree: str
    workspace: str
    backend: str
    image: str | None
    tools: dict[str, str]
    lock_files: dict[str, str]
    mounted: list[str] = []  # the host's files and folders that the sandboxes see
    held_back: dict[str, str] = {}  # paths among or beside those that they do not see, and what each is


class SandboxProbed(Value):
    """What a new sandbox found out about itself before it ran anything else."""

    type: Literal["sandbox_probed"] = "sandbox_probed"
    purpose: str
    facts: dict[str, JsonValue]
    weaknesses: list[str]


class CommandRan(Value):
    """One of the maintainer's commands, run with network before the model."""

    type: Literal["command_ran"] = "command_ran"
    setting: Literal["setup", "prepare"]
    command: str
    status: int | None
    output: str
    seconds: float


class PullRequestCompared(Value):
    """How the pull request that the run works on stands to its base."""

    type: Literal["pull_request_compared"] = "pull_request_compared"
    head: str
    merge_base: str
    merged: str | None = None  # the base's tip, if it conflicts with the head and the run merges it
    conflicts: list[str] = []
    whole: bool = False  # a follow-up: the verdict covers the earlier commits too, as a merge's always does
    setup_commit: str | None = None  # the commit that `setup-from: pull-request` chose
    uninstalled: list[str] = []  # files in which its own commits change dependencies that were not installed
    has_peoples_commits: bool = False  # the tests that they added or changed must hold


class PatchCarried(Value):
    """The patch that the model starts from: an earlier run's, and the edits of `prepare`."""

    type: Literal["patch_carried"] = "patch_carried"
    tree: str
    diff_base64: str  # empty if the patch holds a secret
    approved: bool = False  # a maintainer released it, protected paths and all
    commit: str | None = None  # for `prove`: the commit whose changes these are
    uninstalled: list[str] = []  # for `prove`: the files whose changes to dependencies were not installed
    accepts_changed_tests: bool = False  # a person said that its changed and removed tests are intended
    reproduced_by: str = ""  # the test in it that reproduced the bug, before any fix
    reproduction_base64: str = ""  # the patch that added that test, if this one holds more


class AttemptStarted(Value):
    """A new sandbox on the working copy."""

    type: Literal["attempt_started"] = "attempt_started"
    number: int
    tools_version: int = 1  # rises when a call's effect on files changes
