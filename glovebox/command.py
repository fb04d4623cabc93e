"""The `glovebox` command's entry point.

Python puts `PYTHONPATH` ahead of installed packages. With `PYTHONPATH=.`, a project's own `bot/`, `sandbox/`
or `anthropic.py` would be imported into the process that holds the key.
"""

import os
import sys
from pathlib import Path


def main() -> int:
    added = os.environ.get("PYTHONPATH")
    if added:
        home = Path(__file__).resolve().parents[1]
        foreign = {Path(entry).resolve() for entry in added.split(os.pathsep)} - {home}
        sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() not in foreign]

    from bot import cli

    return cli.main()
