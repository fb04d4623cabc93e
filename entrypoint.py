"""Run one step of the action: `python -I entrypoint.py STEP`."""

import importlib
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

# Each is imported only when asked for: `gate` and `report` run with nothing installed.
STEPS = {
    "gate": "bot.steps.gate",
    "run": "bot.steps.action",
    "publish": "bot.steps.publish",
    "report": "bot.steps.announce",
    "archive": "bot.steps.archive",
    "backtest": "bot.steps.backtest",
    "sweep": "bot.forge.sweep",
    "sweep-summary": "bot.forge.sweep.summary",
}


def main(argv: Sequence[str], environ: Mapping[str, str]) -> int:
    from bot.faults import as_problem
    from bot.forge.client.context import Context
    from bot.forge.client.runner import Runner
    from sandbox.errors import BadInput

    try:
        if len(argv) != 1 or argv[0] not in STEPS:
            raise BadInput("The action's step is not named.", f"Give one of: {', '.join(STEPS)}.")
        return int(importlib.import_module(STEPS[argv[0]]).main(Context.read(environ)))
    except Exception as error:
        problem = as_problem(error)
        Runner(environ).say(str(problem), "error")
        return problem.exit_code
    except KeyboardInterrupt:  # before a run has its own handlers, or in a step that needs none
        Runner(environ).say("The job was cancelled.", "error")
        return 1


if __name__ == "__main__":
    # `-I` keeps the workspace, which may have a `bot/` of its own, off the path. It omits this folder too.
    sys.path.insert(0, str(Path(__file__).resolve().parent))
    if sys.version_info < (3, 10):  # noqa: UP036  RHEL 9 and Amazon Linux 2023 keep 3.9 in /usr/bin
        from install import run_on_a_newer_python

        sys.exit(run_on_a_newer_python(sys.argv, os.environ))
    sys.exit(main(sys.argv[1:], os.environ))
