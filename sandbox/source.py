"""Where the code to work on comes from."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Remote:
    """Refs or commit ids to fetch into the harness's own git directory, never into the user's clone."""

    url: str
    refs: tuple[str, ...]
    token: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Destination:
    """The branch that the work is to be merged into."""

    commit: str  # its tip
    merge: bool = False  # if the two conflict, work on their merge


@dataclass(frozen=True)
class Source:
    repo: Path  # the user's clone, which is only read
    commit: str = "HEAD"  # what is worked on
    trusted: str = "HEAD"  # reviewed code: style guides and `setup` come from here
    remote: Remote | None = None
    into: Destination | None = None  # set for a pull request
    setup: str | None = None  # a commit for `setup` to run on, in place of `trusted`
    hide_later: bool = False  # keep out what the clone and the host hold of the commits after these
