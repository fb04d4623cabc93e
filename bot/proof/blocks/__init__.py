"""The blocks of code that a patch changes, with their probes and their small faults."""

from collections.abc import Iterable, Iterator, Mapping
from posixpath import basename

from bot.proof.blocks.finder import source_file
from bot.proof.blocks.model import Block, Fault, SourceFile
from bot.proof.parts import kinds
from sandbox.patch import Change

__all__ = ["Block", "Fault", "SourceFile", "source_files"]


def source_files(changes: Mapping[str, Change], paths: Iterable[str]) -> Iterator[SourceFile]:
    """Read the programs among these paths. A file that moves to another folder is compared with itself."""
    moved = {basename(each.path): each.before for each in changes.values() if each.status == "deleted"}
    for change in (changes[path] for path in paths if kinds.is_program(path) and path in changes):
        before = moved.get(basename(change.path), b"") if change.status == "added" else change.before
        yield source_file(change.path, before, b"" if change.status == "deleted" else change.content)
