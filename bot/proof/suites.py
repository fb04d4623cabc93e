"""Chooses the test commands that a patch needs, by the `paths` of their suites."""

from collections.abc import Iterator, Sequence

from bot.guard.globs import compile_globs
from bot.proof.findings import LIMIT, Finding
from bot.proof.parts.split import is_prose
from bot.settings import Settings
from sandbox.patch import Change


def commands_for(settings: Settings, changes: Sequence[Change]) -> tuple[str, ...]:
    """Return them in the settings' order. A change to code that no suite's paths cover needs them all."""
    wanted, covered = set(settings.test_command), set[str]()
    for suite in settings.suite:
        touched = {change.path for change in changes if compile_globs(suite.paths).match(change.path)}
        if touched or not suite.paths:
            wanted.update(suite.test_command)
        covered |= touched
    if not wanted or not all(change.path in covered or is_prose(change) for change in changes):
        return settings.commands
    return tuple(command for command in settings.commands if command in wanted)


def skipped(settings: Settings, chosen: Sequence[str]) -> Iterator[Finding]:
    if names := [f"`{command}`" for command in settings.commands if command not in chosen]:
        yield Finding(
            LIMIT, f"Not run, since the patch touches none of the suite's paths: {', '.join(names)}."
        )
