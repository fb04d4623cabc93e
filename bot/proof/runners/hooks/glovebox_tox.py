"""The tox plugin: passes the hooks on to each environment's commands, whatever its `pass_env` says."""

from __future__ import annotations

import os
from typing import Any

_PASSED = ("GLOVEBOX_RESULTS", "GLOVEBOX_ROOT", "GLOVEBOX_HOOKS", "GLOVEBOX_SHIMS")


def tox_before_run_commands(tox_env: Any) -> None:
    if not os.environ.get("GLOVEBOX_RESULTS"):
        return
    variables = tox_env.environment_variables
    variables.update({name: os.environ[name] for name in _PASSED})
    hooks = os.path.join(os.environ["GLOVEBOX_HOOKS"], "python.zip")
    variables["PYTHONPATH"] = os.pathsep.join(filter(None, [hooks, variables.get("PYTHONPATH")]))


tox_before_run_commands.tox_impl = {}  # type: ignore[attr-defined]
