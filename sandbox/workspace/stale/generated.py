"""Ignored files that a generator made from a changed source, and that the test command did not make again."""

import glob
import posixpath
from collections.abc import Iterator
from fnmatch import fnmatchcase

from sandbox.workspace.stale.tested_copy import TestedCopy, left_behind, not_rebuilt, stem_of

# The names of the outputs, by the source's ending. ignored_files.py lets them come along.
_OUTPUTS = {
    ".po": ("{}.mo",),
    ".ts": ("{}.qm",),
    ".proto": ("{}_pb2.py", "{}_pb2_grpc.py", "{}_pb.js", "{}_pb.rb", "{}.pb.*"),
    ".ui": ("ui_{}.py",),
    ".qrc": ("{}_rc.py",),
    ".y": ("{}.tab.[ch]",),
    ".l": ("lex.yy.c",),
    ".dart": ("{}.g.dart",),
}
_FOLDERS = ("generated", "__generated__")  # in these, any file with the name of one of the inputs below
_INPUTS = (".json", ".yaml", ".yml", ".toml", ".txt", ".csv", ".xml", ".graphql", ".prisma", ".sql")


def reasons(copy: TestedCopy) -> Iterator[str]:
    for source in copy.changed(""):
        outputs = _outputs_of(copy, source)
        if not outputs or any(path in copy.written or not copy.remains(path) for path in outputs):
            continue
        is_deleted = source in copy.deleted((source,))
        yield left_behind(source, outputs[0]) if is_deleted else not_rebuilt([source], outputs[0])


def _outputs_of(copy: TestedCopy, source: str) -> list[str]:
    stem, ending = glob.escape(stem_of(source)), posixpath.splitext(source)[1]
    names = [name.format(stem) for name in _OUTPUTS.get(ending, ())]
    in_folder = [f"{stem}.*"] if ending in _INPUTS and stem != "package" else names
    found = [path for path in copy.carried for name in names if fnmatchcase(posixpath.basename(path), name)]
    for folder in (each for each in copy.carried if posixpath.basename(each) in _FOLDERS):
        found += copy.find(folder, *(f"**/{name}" for name in in_folder))
    return found
