"""What each runner's file defines, and the values that pass to and from its reader."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from bot.proof.junit import Entry
from bot.proof.runners.sources import Sources
from bot.proof.runners.text import plain


@dataclass(frozen=True)
class Written:
    """What a command left for one runner's reader. It comes from the sandbox, so none of it is trusted."""

    output: str  # the whole command's, without colours
    results: Mapping[str, bytes]  # the files that the runner's hook wrote, by name
    reports: Mapping[str, bytes]  # the new files that match the runner's `reports`, by path
    sources: Sources
    selected: Sequence[str] = ()  # the selectors that the runner was given

    def logs(self) -> Iterator[str]:
        return (plain(data.decode(errors="replace")) for data in self.results.values())


@dataclass
class Call:
    """The results of one call of a runner. A command can make several."""

    entries: list[Entry] = field(default_factory=list)
    finished: bool = True  # False if the results are cut off
    incomplete: bool = False  # the runner ended normally, but left tests out after a failure
    narrowed: bool = False


def as_json(selectors: Sequence[str]) -> str:
    return json.dumps(selectors)


def as_lines(selectors: Sequence[str]) -> str:
    return "".join(f"{selector}\n" for selector in selectors)


def by_path(name: str, file: str, sources: Sources) -> list[str]:
    """Select by the name itself. This suits a runner whose ids start with the test's file."""
    return [name] if file else []


@dataclass(frozen=True)
class Runner:
    name: str
    read: Callable[[Written], Iterable[Call]]
    # The endings of its test files, and a pattern that finds a test declared in one.
    suffixes: tuple[str, ...]
    declaration: str
    config: tuple[str, ...] = ()  # globs of the names of its configuration files
    setup: str = ""  # shell that runs before the command
    shims: Mapping[str, str] = field(default_factory=dict)  # programs, and the script that wraps each
    reports: tuple[str, ...] = ()  # globs of the reports that it writes unasked
    projects: tuple[str, ...] = ()  # `reports` are looked for only if a file near the top has such a name
    # Turns selectors into the text of the file that its hook reads.
    selection: Callable[[Sequence[str]], str] = as_json
    # Returns the selectors for a file or test that no earlier run reported.
    locate: Callable[[str, str, Sources], list[str]] = by_path

    def is_config(self, path: str) -> bool:
        return any(PurePosixPath(path).match(glob) for glob in self.config)
