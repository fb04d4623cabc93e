"""Chooses the test commands that a patch needs, by the `paths` of their suites."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from posixpath import basename

from bot.guard.globs import compile_globs
from bot.proof.findings import LIMIT, Finding
from bot.proof.parts import kinds
from bot.proof.parts.split import is_prose
from bot.settings import Settings
from sandbox.patch import Change


def commands_for(
    settings: Settings, changes: Sequence[Change], files_with: Callable[[str], Iterable[str]]
) -> tuple[str, ...]:
    """Return them in the settings' order. A change to code that no suite's paths cover needs them all.

    `files_with` gives the files that hold a text.
    """
    if not settings.suite:
        return settings.commands
    wanted, covered = set(settings.test_command), set[str]()
    for suite in settings.suite:
        touched = {change.path for change in changes if compile_globs(suite.paths).match(change.path)}
        if touched or not suite.paths:
            wanted.update(suite.test_command)
        covered |= touched
    others = (change for change in changes if change.path not in covered)
    if not (wanted and all(_is_only_for_people(each, files_with) for each in others)):
        return settings.commands
    return tuple(command for command in settings.commands if command in wanted)


def _is_only_for_people(change: Change, files_with: Callable[[str], Iterable[str]]) -> bool:
    """Whether only comments change, or a text that no program or build names and that holds no doctest."""
    if kinds.is_program(change.path):
        return is_prose(change)
    is_text = kinds.is_text(change.path) and is_prose(change) and b">>>" not in change.content
    return is_text and not any(
        kinds.is_program(path) or kinds.is_build_file(path) for path in files_with(basename(change.path))
    )


def skipped(settings: Settings, chosen: Sequence[str]) -> Iterator[Finding]:
    if names := [f"`{command}`" for command in settings.commands if command not in chosen]:
        yield Finding(
            LIMIT, f"Not run, since the patch touches none of the suite's paths: {', '.join(names)}."
        )
