"""Findings about where each setting came from."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from bot.cli.doctor.findings import Finding
from bot.settings_files import FILE, Chosen
from sandbox.repo.clone import Clone


def about(chosen: Chosen, repo: Path, environ: Mapping[str, str]) -> Iterator[Finding]:
    """Name each setting and its source. Values are left out, since `env` may hold a secret."""
    names: dict[str, list[str]] = defaultdict(list)
    for name, sources in chosen.sources.items():
        for source in sources:
            names[source].append(name)
    lines = [f"Settings from {source}: {', '.join(each)}." for source, each in names.items()]
    yield Finding("settings", "ok", "\n".join(lines) or "Settings: all are defaults.", data=chosen.sources)
    if f"{FILE} in HEAD" in names and _is_edited(repo, environ):
        text = f"{FILE} has uncommitted edits, and they are not used."
        yield Finding("uncommitted-settings", "note", text, "Commit them, or try them as flags first.")


def _is_edited(repo: Path, environ: Mapping[str, str]) -> bool:
    clone = Clone.at(repo, environ)
    path = clone.root / FILE
    committed = clone.file("HEAD", FILE) or b""
    return not path.is_file() or path.read_bytes().splitlines() != committed.splitlines()
