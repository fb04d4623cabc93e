"""Ignored files that a generator made from a changed source, and that the test command did not make again."""

import os
import posixpath
import re
from collections.abc import Iterator

from sandbox.workspace.stale.tested_copy import TestedCopy, left_behind, not_rebuilt, stem_of

# The outputs' names, by the source's ending. ignored_files.py lets them come along.
_OUTPUTS = {
    ".proto": ("{}_pb2.py", "{}_pb.js", "{}_pb.rb", "{}.pb.go", "{}.pb.cc"),
    ".ui": ("ui_{}.py",),
    ".qrc": ("{}_rc.py",),
    ".y": ("{}.tab.c",),
    ".l": ("lex.yy.c",),
    ".dart": ("{}.g.dart",),
}
_CATALOGUES = {".po": ".mo", ".ts": ".qm"}  # each language has one of the same name, beside its source
# A program in such a folder is taken for the output of the data file of its name.
_FOLDERS = ("generated", "__generated__")
_DATA = (".json", ".yaml", ".yml", ".toml", ".txt", ".csv", ".xml", ".graphql", ".sql")
_PROGRAMS = (".py", ".js", ".ts", ".go", ".rs", ".c", ".h", ".cc", ".cpp", ".java", ".rb", ".php")
_FROM_LIB = re.compile(r"\blib(?:[./]| import )([\w-]+)")
_NO_MEANING = re.compile(rb"""(?m)^[ \t]*(#[:.| ]|//|"POT-Creation-Date:|"PO-Revision-Date:).*\n|^\n""")


def reasons(copy: TestedCopy) -> Iterator[str]:
    yield from _old_outputs(copy)
    yield from _forgotten_sources(copy)


def _forgotten_sources(copy: TestedCopy) -> Iterator[str]:
    """A common .gitignore hides every `lib`, so a module that a person writes there passes for generated."""
    for folder in (path for path in copy.carried if posixpath.basename(path) == "lib"):
        endings = _PROGRAMS if f"/{folder}".endswith("/src/lib") else (".py",)
        for path in copy.changed("", endings):
            old, new = ({*_FROM_LIB.findall(os.fsdecode(text))} for text in copy.versions(path))
            files = (file for name in sorted(new - old) for file in copy.named(folder, name))
            for file in (each for each in files if each.endswith(endings) and each not in copy.written):
                yield (
                    f"{path} now needs {file}, which git ignores. "
                    "Add it with `git add -f`, or make it in the test command."
                )


def _old_outputs(copy: TestedCopy) -> Iterator[str]:
    for source in copy.changed(""):
        if not (output := copy.old_output(source, _outputs_of(copy, source))):
            continue
        old, new = (_NO_MEANING.sub(b"", text) for text in copy.versions(source))
        if source in copy.deleted:
            yield left_behind(source, output)
        elif old != new:
            yield not_rebuilt([source], output)


def _outputs_of(copy: TestedCopy, source: str) -> list[str]:
    start, ending = posixpath.splitext(source)
    if ending in _CATALOGUES:
        return [path for path in copy.carried if path == start + _CATALOGUES[ending]]
    folders = [path for path in copy.carried if posixpath.basename(path) in _FOLDERS]
    if ending in _DATA:
        namesakes = (path for folder in folders for path in copy.named(folder, stem_of(source)))
        return [path for path in namesakes if path.endswith(_PROGRAMS)]
    names = [name.format(posixpath.basename(start)) for name in _OUTPUTS.get(ending, ())]
    inside = (path for folder in folders for name in names for path in copy.named(folder, stem_of(name)))
    return [path for path in (*copy.carried, *inside) if posixpath.basename(path) in names]
