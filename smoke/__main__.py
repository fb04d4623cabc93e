"""Takes a scratch repository from an issue to a pull request, a follow-up and the audit, and cleans up."""

import argparse
import os
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from bot.audit.text import one_line
from sandbox.errors import Problem
from smoke.flow import Flow
from smoke.scratch import Scratch


def main(argv: Sequence[str], environ: Mapping[str, str]) -> int:
    """Return 0 if all is as with the doubles, 1 if anything differs, and 2 or 3 for an error."""
    parser = argparse.ArgumentParser(prog="make smoke-live", description=__doc__)
    parser.add_argument("repository", metavar="OWNER/REPO", help="The scratch repository.")
    parser.add_argument("action", metavar="OWNER/REPO@REF", help="A copy of Glovebox on GitHub.")
    parser.add_argument("--minutes", type=float, default=20, help="How long to wait for one run.")
    args = parser.parse_args(argv)
    differences = 0
    try:
        with tempfile.TemporaryDirectory() as folder, ExitStack() as clean_up:
            scratch = Scratch(args.repository, Path(folder), environ, clean_up)
            scratch.install(args.action)
            for fact in Flow(scratch, args.minutes * 60).facts():
                differences += fact.found != fact.with_doubles
                print(one_line(str(fact), 600), flush=True)
    except Problem as problem:
        print(f"smoke-live: {problem}", file=sys.stderr)
        return problem.exit_code
    print(
        f"{differences} of these differ from the doubles."
        if differences
        else "Nothing differs from the doubles."
    )
    return int(bool(differences))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:], dict(os.environ)))
