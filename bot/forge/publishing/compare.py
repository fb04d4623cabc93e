"""What changed between two commits, by GitHub's API."""

from collections.abc import Callable

from bot.forge.client.api import GitHub
from bot.forge.intake.target import tip_of

_MAX_FILES = 300  # GitHub lists no more


def may_have_changed(github: GitHub, start: str, end: str, matters: Callable[[str], bool]) -> bool:
    """Return whether `end` changes a path that matters since its merge base with `start`, or too many."""
    files = github.get(f"compare/{start}...{end}", per_page=1)["files"]
    paths = (file[key] for file in files for key in ("filename", "previous_filename") if key in file)
    return len(files) >= _MAX_FILES or any(map(matters, paths))


def tip_with_new_workflows(github: GitHub, base: str, commit: str) -> str | None:
    """Return the base's tip if its workflows are newer. GitHub takes those of `commit` for a patch's."""
    tip = tip_of(github, base)
    if not tip or tip == commit:
        return None
    changed = may_have_changed(github, commit, tip, lambda path: path.startswith(".github/workflows/"))
    return tip if changed else None
