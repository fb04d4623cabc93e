"""Ignored files that a generator made from a changed source, and that the test command did not make again."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence

from sandbox.deps.ignored_files import is_well_known
from sandbox.deps.names import Names
from sandbox.workspace.stale.tested_copy import (
    MAKEFILES,
    PROGRAMS,
    TestedCopy,
    left_behind,
    not_rebuilt,
    stem_of,
)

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
_FOLDERS = ("generated", "__generated__")  # their programs are taken for some generator's output
_DATA = Names("""
    *.json *.yaml *.yml *.toml *.ini *.txt *.csv *.tsv *.xml *.graphql *.gql *.sql *.thrift *.fbs *.prisma
    *.in *.j2 *.jinja *.example
""")
_MANIFESTS = Names("requirements*.* pyproject.toml package.json Cargo.toml")  # a Makefile names them too
_SCRIPTS = (".py", ".js", ".mjs", ".rb")
_DOCSTRING_OR_IMPORT = re.compile(r'''(?ms)""".*?"""|\b(?:import|require|from)[ (]*['"][^\n]*''')
_STRING = re.compile(r"""'.*?'|".*?"|`.*?`""")
_MOST_OUTPUTS = 200
_NO_MEANING = re.compile(rb"""(?m)^[ \t]*(#[:.| ]|//|"POT-Creation-Date:|"PO-Revision-Date:).*\n|^\n""")


def reasons(copy: TestedCopy) -> Iterator[str]:
    unknown = _of_unknown_generators(copy)
    scripts = [*_scripts_that_name(copy, unknown)] if unknown else []
    for source in copy.changed(""):
        outputs = _known_outputs(copy, source) or _likely_outputs(source, unknown, scripts)
        if not (output := copy.old_output(source, outputs)):
            continue
        old, new = (_NO_MEANING.sub(b"", text) for text in copy.versions(source))
        if source in copy.deleted:
            yield left_behind(source, output)
        elif old != new:
            yield not_rebuilt([source], output)


def _known_outputs(copy: TestedCopy, source: str) -> list[str]:
    start, ending = posixpath.splitext(source)
    if ending in _CATALOGUES:
        return [path for path in copy.carried if path == start + _CATALOGUES[ending]]
    names = [name.format(posixpath.basename(start)) for name in _OUTPUTS.get(ending, ())]
    inside = (
        path for folder in _folders(copy) for name in names for path in copy.named(folder, stem_of(name))
    )
    return [path for path in (*copy.carried, *inside) if posixpath.basename(path) in names]


def _likely_outputs(source: str, outputs: Sequence[str], scripts: Sequence[tuple[str, str]]) -> list[str]:
    """A script that names an output may make it, from any data that it names. So may data of that name."""
    is_data = _DATA.match(source) and not _MANIFESTS.match(source)
    texts = [text for path, text in scripts if path == source or (is_data and _names(text, source))]
    return [
        output
        for output in outputs
        if (is_data and stem_of(output) == stem_of(source)) or any(_names(text, output) for text in texts)
    ]


def _of_unknown_generators(copy: TestedCopy) -> list[str]:
    """Return the programs in a `generated` folder, and those that came along only since `setup` made them."""
    inside = (path for folder in _folders(copy) for path in copy.find(folder, "**/*"))
    loose = (path for path in copy.carried if not is_well_known(path))
    return [path for path in (*loose, *inside) if path.endswith(PROGRAMS) and stem_of(path) != "__init__"]


def _scripts_that_name(copy: TestedCopy, outputs: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield each script that may name an output, with its text. In a program, only strings count."""
    names = sorted({*map(posixpath.basename, outputs)})[:_MOST_OUTPUTS]
    patterns = [word for name in names for word in ("-e", name)]
    for path in copy.grep("-wF", *patterns, paths=(*(f"*{end}" for end in _SCRIPTS), "*.sh", *MAKEFILES)):
        text = os.fsdecode(copy.versions(path)[1])
        is_program = path.endswith(_SCRIPTS)
        yield path, " ".join(_STRING.findall(_DOCSTRING_OR_IMPORT.sub("", text))) if is_program else text


def _folders(copy: TestedCopy) -> list[str]:
    return [path for path in copy.carried if posixpath.basename(path) in _FOLDERS]


def _names(text: str, path: str) -> bool:
    return bool(re.search(rf"(?<![\w.-]){re.escape(posixpath.basename(path))}(?!\.?[\w-])", text))
