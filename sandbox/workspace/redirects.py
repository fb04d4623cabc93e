"""The files that make an installed copy of the project lead to the source, where PYTHONPATH does not."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from sandbox.workspace.checkout import Checkout

# It takes the place of an installed module, and becomes the copy's module of that name.
_REDIRECT = """\
def _from_the_copy(scope, name={name!a}, folder={folder!a}):
    from importlib.machinery import PathFinder

    del scope["_from_the_copy"]
    found, own = PathFinder.find_spec(name, [folder]), scope["__spec__"]
    if not (found and found.has_location):
        raise ModuleNotFoundError("No module named %r" % name, name=name)
    if own:
        own.origin, own.loader = found.origin, found.loader
        own.submodule_search_locations = found.submodule_search_locations
    if found.submodule_search_locations:
        scope["__path__"] = found.submodule_search_locations
    scope.update(__file__=found.origin, __loader__=found.loader, __package__=found.parent)
    exec(found.loader.get_code(name), scope)


_from_the_copy(globals())
"""
_SHEBANG = re.compile(r"#!.*\n('''exec'.*\n.*\n)?")  # an installer starts a long path through the shell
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
        for name, source in package.scripts.items():
            place = PurePosixPath(os.path.normpath(f"{package.installed.site}/../../../bin/{name}"))
            installed = package.installed.folder.text(str(place))
            if start := _SHEBANG.match(installed):
                yield package.prefix / place, _launcher(start[0], workspace / source)
    # tox does not pass PYTHONPATH on, and a patch may add a module. The tox plugin reads the list back.
    for site, sources in checkout.installs.session_imports.items():
        folders = [str(workspace / path) for path in sources]
        yield site / "glovebox.pth", f"import sys; sys.path[:0] = {folders!a}\n"


def _launcher(shebang: str, script: Path) -> str:
    """Return a script that runs the copy's script with the installed one's interpreter."""
    if "python" in shebang:
        return f"{shebang}import runpy\nrunpy.run_path({str(script)!a}, run_name='__main__')\n"
    return f'#!/bin/sh\nexec {shebang[2:].strip()} {shlex.quote(str(script))} "$@"\n'
