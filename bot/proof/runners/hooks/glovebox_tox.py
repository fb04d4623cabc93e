"""The tox plugin: passes the hooks on to each environment's commands, whatever its `pass_env` says."""

from __future__ import annotations

import os
from importlib import import_module
from typing import Any

_PASSED = ("GLOVEBOX_RESULTS", "GLOVEBOX_ROOT", "GLOVEBOX_HOOKS", "GLOVEBOX_SHIMS")


def tox_add_env_config(env_conf: Any) -> None:
    """Go on to the next command after one fails. The environment still fails."""
    if os.environ.get("GLOVEBOX_RESULTS"):
        env_conf.loaders.insert(0, import_module("tox.config.loader.memory").MemoryLoader(ignore_errors=True))


def tox_before_run_commands(tox_env: Any) -> None:
    if not os.environ.get("GLOVEBOX_RESULTS"):
        return
    variables = tox_env.environment_variables
    variables.update({name: os.environ[name] for name in _PASSED})
    hooks = os.path.join(os.environ["GLOVEBOX_HOOKS"], "python.zip")
    variables["PYTHONPATH"] = os.pathsep.join(filter(None, [hooks, variables.get("PYTHONPATH")]))


# This is what tox's own decorator does.
for _hook in (tox_add_env_config, tox_before_run_commands):
    vars(_hook)["tox_impl"] = {}
