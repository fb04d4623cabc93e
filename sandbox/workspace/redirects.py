"""The files that make an installed copy of the project lead to the source, where PYTHONPATH does not."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from sandbox.deps.site_packages import Package
from sandbox.repo.folder import Folder
from sandbox.workspace.checkout import Checkout

# It takes the place of an installed module, and becomes the copy's module of that name.
_REDIRECT = """\
def _from_the_copy(scope, name={name!a}, folder={folder!a}):
    from importlib.machinery import PathFinder

    del scope["_from_the_copy"]
    found, own = PathFinder.find_spec(name, [folder]), scope["__spec__"]
    if not found:
        raise ModuleNotFoundError("No module named %r" % name, name=name)
    if own:
        own.origin, own.loader = found.origin, found.loader
        own.submodule_search_locations = found.submodule_search_locations
    if found.submodule_search_locations:
        scope["__path__"] = found.submodule_search_locations
    scope.update(__file__=found.origin, __loader__=found.loader, __package__=found.parent)
    if found.has_location:  # a namespace package has no code
        exec(found.loader.get_code(name), scope)


_from_the_copy(globals())
"""
_SHEBANG = re.compile(r"#!.*\n('''exec'.*\n.*\n)?")  # an installer starts a long path through the shell
_NOT_FOUND = '#!/bin/sh\necho "$0: not found" >&2\nexit 127\n'
_MOST_MODULES = 200  # of one package, which has that many only if it has no `__init__.py`


def redirects(checkout: Checkout, workspace: Path) -> Iterator[tuple[Path, str]]:
    """Yield each file's path in the sandbox, and its text.

    A test may start Python with an environment of its own, and a module that the patch deletes would be
    found further along the path.
    """
    for package in checkout.installs.packages:
        edited = checkout.edited_paths
        first = sorted(package.replaced, key=lambda file: str(Path(*package.sources, file)) not in edited)
        for file in first[:_MOST_MODULES]:
            *parents, last = file.removesuffix("/__init__.py").removesuffix(".py").split("/")
            folder = workspace.joinpath(*package.sources, *parents)
            yield package.site / file, _REDIRECT.format(name=".".join([*parents, last]), folder=str(folder))
        yield from _scripts(package, Folder(checkout.root))
    # tox does not pass PYTHONPATH on, and a patch may add a module. The tox plugin reads the list back.
    for site, sources in checkout.installs.session_imports.items():
        folders = [str(workspace / path) for path in sources]
        yield site / "glovebox.pth", f"import sys; sys.path[:0] = {folders!a}\n"


def _scripts(package: Package, copy: Folder) -> Iterator[tuple[Path, str]]:
    """Yield the copy's scripts as an installer writes them: those in Python name its interpreter."""
    for name, source in package.scripts.items():
        place = os.path.normpath(f"{package.installed.site}/../../../bin/{name}")
        if not (installed := _SHEBANG.match(package.installed.folder.text(place))):
            continue
        text = copy.text(source) or _NOT_FOUND
        first_line, _, rest = text.partition("\n")
        yield package.prefix / place, installed[0] + rest if "python" in first_line else text
