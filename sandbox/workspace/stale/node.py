"""Copies of a Node package, and compiler output that its tests import."""

import json
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from sandbox.workspace.stale.tested_copy import TestedCopy, installed_copy, left_behind, not_rebuilt, stem_of

_SOURCES = (".ts", ".tsx", ".mts", ".js", ".jsx", ".cjs", ".mjs")
_A_TEST = re.compile(r"(^|[/._-])(tests?|specs?|e2e)[/._-]")
_OUTPUTS = ("dist", "lib", "build", "out")


def reasons(copy: TestedCopy) -> Iterator[str]:
    for folder in copy.carried:
        project, _, last = folder.rpartition("/")
        if last == "node_modules":
            yield from _copied_packages(copy, project, folder)
            yield from _old_links(copy, folder)
        elif last in _OUTPUTS:
            yield from _old_output(copy, project, folder)


def _copied_packages(copy: TestedCopy, project: str, modules: str) -> Iterator[str]:
    """Report `file:` dependencies that Yarn, pnpm or `npm --install-links` copied."""
    for name, folder in _local_dependencies(copy, project):
        manifest = f"{name}/package.json"
        sources = copy.changed(folder, (*_SOURCES, ".json"))
        copied = sources and copy.find(modules, manifest, f".pnpm/*file+*/node_modules/{manifest}")
        if copied and not copy.wrote(f"/{manifest}"):
            yield installed_copy(sources, name, "Make it a workspace, or depend on it with `link:`.")


def _old_links(copy: TestedCopy, modules: str) -> Iterator[str]:
    """An install links a workspace's package by its name and its folder, as one side has them."""
    manifests = copy.changed("", ("/package.json",))
    folders = set(map(posixpath.dirname, manifests))
    for path in manifests:
        old, new = (str(_parsed(text).get("name", "")) for text in copy.versions(path))
        if old and old != new and any(copy.linked(modules, name) in folders for name in (old, new)):
            yield (
                f"The package {old} is renamed, moved or deleted, but both sides share its link in "
                f"{modules}. Leave it to CI."
            )


def _old_output(copy: TestedCopy, project: str, output: str) -> Iterator[str]:
    """Report it only if it is imported: most runners compile as they go."""
    sources = [path for path in copy.changed(project, _SOURCES) if not _A_TEST.search(path)]
    if not sources or not _is_imported(copy, project, posixpath.basename(output)):
        return
    made = {path: _compiled_from(copy, path, output) for path in sources}
    bundled = copy.changed(posixpath.join(project, "src"))
    built = [path for path in sources if made[path] or path in bundled]
    if built and not any(path.startswith(f"{output}/") for path in copy.written):
        yield not_rebuilt(built, output)
        return
    for source in sorted(copy.deleted.intersection(built)):
        if old := copy.old_output(source, made[source]):
            yield left_behind(source, old)


def _compiled_from(copy: TestedCopy, source: str, output: str) -> list[str]:
    name = PurePosixPath(source).stem
    found = copy.named(output, stem_of(source))
    return [path for path in found if PurePosixPath(path).stem == name and path.endswith("js")]


def _is_imported(copy: TestedCopy, project: str, output: str) -> bool:
    """Whether a test of the package, or another package of the workspace, imports the output."""
    manifest = _manifest(copy, project)

    def tests_that_import(path: str) -> list[str]:
        pattern = rf"""(from|import|require)[ (]*['"]{path}"""
        importers = copy.grep("-E", pattern, paths=[f":(literal){project or '.'}"])
        return [each for each in importers if _A_TEST.search(each)]

    if tests_that_import(rf"""(\.\.?/)+{output}['"/]"""):
        return True
    is_main = posixpath.normpath(str(manifest.get("main"))).startswith(f"{output}/")
    of_the_folder = tests_that_import(r"""\.\./?['"]""") if is_main else []
    if any(posixpath.dirname(posixpath.dirname(each)) == project for each in of_the_folder):
        return True
    name = manifest.get("name")
    return bool(project and name and copy.grep("-F", f'"{name}":', paths=["*package.json"]))


def _manifest(copy: TestedCopy, project: str) -> dict[str, Any]:
    return _parsed(copy.base.store.file(copy.base.commit, posixpath.join(project, "package.json")) or b"")


def _parsed(manifest: bytes) -> dict[str, Any]:
    with suppress(ValueError, TypeError, RecursionError):
        return dict(json.loads(manifest))
    return {}


def _local_dependencies(copy: TestedCopy, project: str) -> Iterator[tuple[str, str]]:
    manifest = _manifest(copy, project)
    for table in (manifest.get("dependencies"), manifest.get("devDependencies")):
        for name, wanted in table.items() if isinstance(table, dict) else ():
            if str(wanted).startswith("file:"):
                yield name, posixpath.normpath(posixpath.join(project, wanted.removeprefix("file:")))
