"""Dependencies that a patch changes and nothing installed: its tests run against the old ones."""

import json
import re
import tomllib
from collections.abc import Iterator

from bot.guard.kinds import is_lock_file, is_manifest
from sandbox.patch import Patch

_ABOUT_DEPENDENCIES = re.compile(
    r"(?i).*dependenc.*|requires?(?:-dev)?|(?:dev-)?packages|overrides|resolutions|patch|replace|sources"
    r"|imports|catalogs?"
)


def uninstalled(patch: Patch, prepared: Patch | None) -> tuple[str, ...]:
    """The manifests and lock files that ask for something other than the base or `prepare` installed."""
    installed = {change.path: change.content for change in prepared.changes} if prepared else {}
    wanted = {change.path: change.before for change in prepared.changes} if prepared else {}
    for change in patch.changes:
        installed.setdefault(change.path, change.before)
        wanted[change.path] = change.content
    return tuple(
        path
        for path, content in wanted.items()
        if (is_lock_file(path) and content != installed[path])
        or (is_manifest(path) and _needs(path, content) != _needs(path, installed[path]))
    )


def _needs(path: str, content: bytes) -> object:
    """A manifest's dependencies. Where we cannot pick them out, any line but a comment may be one."""
    try:
        if path.endswith((".toml", "Pipfile")):
            return dict(_tables(tomllib.loads(content.decode())))
        if path.endswith(".json"):
            return dict(_tables(json.loads(content or b"{}")))
    except (ValueError, RecursionError):
        pass
    lines = (line.strip() for line in content.splitlines())
    return [line for line in lines if line and not line.startswith((b"#", b"//"))]


def _tables(value: object, prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, inner in value.items() if isinstance(value, dict) else ():
        if not _ABOUT_DEPENDENCIES.fullmatch(key):
            yield from _tables(inner, f"{prefix}{key}.")
        elif inner:
            yield prefix + key, inner
