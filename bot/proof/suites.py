"""Chooses the test commands that a patch needs, by the `paths` of their suites."""

from collections.abc import Iterator, Mapping, Sequence
from posixpath import basename

from bot.guard.globs import compile_globs
from bot.proof.findings import LIMIT, Finding
from bot.proof.parts import kinds
from bot.proof.parts.split import is_prose
from bot.settings import Settings
from sandbox.patch import Change
from sandbox.repo.history import History


def commands_for(
    settings: Settings, changes: Sequence[Change], history: History, base: str
) -> tuple[str, ...]:
    """Return them in the settings' order. A change to code that no suite's paths cover needs them all."""
    if not settings.suite:
        return settings.commands
    wanted, covered = set(settings.test_command), set[str]()
    linked = [*_through_links(changes, history.links(base))]
    for suite in settings.suite:
        touched = {change.path for change in changes if compile_globs(suite.paths).match(change.path)}
        if touched or not suite.paths or any(map(compile_globs(suite.paths).match, linked)):
            wanted.update(suite.test_command)
        covered |= touched
    others = (change for change in changes if change.path not in covered)
    if not (wanted and all(_is_only_for_people(each, history, base) for each in others)):
        return settings.commands
    return tuple(command for command in settings.commands if command in wanted)


def _through_links(changes: Sequence[Change], links: Mapping[str, str]) -> Iterator[str]:
    """Yield the other paths that the changed files have, by a link to them or to their folder."""
    for link, target in links.items():
        inside = (change.path for change in changes if f"{change.path}/".startswith(f"{target}/"))
        yield from (link + path.removeprefix(target) for path in inside)


def _is_only_for_people(change: Change, history: History, base: str) -> bool:
    """Whether only comments change, or a text that no program or build names and that holds no doctest."""
    if kinds.is_program(change.path):
        return is_prose(change)
    is_text = kinds.is_text(change.path) and is_prose(change) and b">>>" not in change.content
    return is_text and not any(
        kinds.is_program(path) or kinds.is_build_file(path)
        for path in history.files_with(base, basename(change.path))
    )


def skipped(settings: Settings, chosen: Sequence[str]) -> Iterator[Finding]:
    if names := [f"`{command}`" for command in settings.commands if command not in chosen]:
        yield Finding(
            LIMIT, f"Not run, since the patch touches none of the suite's paths: {', '.join(names)}."
        )
