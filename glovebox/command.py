"""The `glovebox` command's entry point.

Python puts `PYTHONPATH` ahead of installed packages. With `PYTHONPATH=.`, a project's own `bot/`, `sandbox/`
or `anthropic.py` would be imported into the process that holds the key. So would its `pathlib.py`: until
`sys.path` is clean, import only modules that the interpreter has already loaded.
"""

import os
import site
import sys


def main() -> int:
    added = os.environ.get("PYTHONPATH")
    if added:
        home = os.path.dirname(os.path.dirname(__file__))
        own = {os.path.realpath(folder) for folder in (home, *site.getsitepackages())}
        foreign = {os.path.realpath(entry) for entry in added.split(os.pathsep)} - own
        sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) not in foreign]

    from bot import cli

    return cli.main()
