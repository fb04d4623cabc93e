"""What the proof knows about a patch before any experiment."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from bot.proof.blocks import SourceFile, source_files
from bot.proof.parts import Parts
from sandbox.patch import Patch
from sandbox.repo.people import PeoplesFiles
from sandbox.workspace.workspace import Workspace


@dataclass(frozen=True)
class PullRequest:
    """A pull request with people's commits, which the patch joins."""

    head: Workspace  # its base is the pull request's head
    files: PeoplesFiles
    patch: Patch  # from the head to the tested tree
    edited: Collection[str]  # the paths that the run itself changed; a merge changes the others
    head_is_base: bool  # the base's run was made on the head
    parts: Parts = field(default_factory=Parts)  # of the changes to `edited`; the prover sets it


@dataclass(frozen=True)
class Subject:
    parts: Parts = field(default_factory=Parts)
    task: str = ""  # what was asked, with the text
    prepared: bool = False  # `prepare` started the patch
    accepted: bool = False  # a person said that changed and removed tests are intended
    pull: PullRequest | None = None
    results_folder: str = ""  # where a sandbox sees the results of its run
    given: bool = False  # `prove` got the patch, so what was failing may go on failing
    shared_dependencies: tuple[str, ...] = ()  # files whose new dependencies the base's runs have too

    @cached_property
    def files(self) -> tuple[SourceFile, ...]:
        """The programs whose code changes."""
        return tuple(source_files(self.parts.changes, self.parts.code))

    @property
    def has_code(self) -> bool:
        """Whether the patch changes code. What `prepare` installed counts as code."""
        return bool(self.parts.code) or self.prepared
