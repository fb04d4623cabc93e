"""The tox plugin: passes the hooks on to each environment's commands, whatever its `pass_env` says."""

from __future__ import annotations

import ast
import os
import re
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
    _point_at_the_copy(tox_env)


def _point_at_the_copy(tox_env: Any) -> None:
    """Replace `{env_site_packages_dir}/NAME` in the commands, where NAME is the project's own package."""
    site = tox_env.env_site_package_dir()
    hook = site / "glovebox.pth"  # written by sandbox/workspace/host_mounts.py
    if not hook.is_file():
        return
    sources = ast.literal_eval(hook.read_text().partition(" = ")[2])

    def in_copy(installed: re.Match[str]) -> str:
        paths = (os.path.join(source, installed[1]) for source in sources)
        return next(filter(os.path.exists, paths), installed[0])

    for command in tox_env.conf["commands"]:
        command.args = [re.sub(rf"{re.escape(str(site))}/([\w.]+)", in_copy, word) for word in command.args]


# This is what tox's own decorator does.
for _hook in (tox_add_env_config, tox_before_run_commands):
    vars(_hook)["tox_impl"] = {}
