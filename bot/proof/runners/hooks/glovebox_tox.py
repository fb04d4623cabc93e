"""The tox plugin: passes the hooks on to each environment's commands, whatever its `pass_env` says."""

from __future__ import annotations

import ast
import os
import re
from importlib import import_module
from typing import Any

_PASSED = ("GLOVEBOX_RESULTS", "GLOVEBOX_ROOT", "GLOVEBOX_HOOKS", "GLOVEBOX_SHIMS")
_OFFLINE = ("UV_NO_SYNC", "UV_OFFLINE")  # or `uv run` among the commands builds the project again
_INSTALL = re.compile(
    r"(\S*python\S* -I?m |uv )?(pip3?|poetry|pdm) (install|sync)\b|uv sync\b|(poetry|pdm) lock$"
)


def tox_add_env_config(env_conf: Any, state: Any) -> None:
    """Go on to the next command after one fails. The environment still fails."""
    if os.environ.get("GLOVEBOX_RESULTS"):
        env_conf.loaders.insert(0, import_module("tox.config.loader.memory").MemoryLoader(ignore_errors=True))
    if os.environ.get("TOX_SKIP_UV_SYNC"):  # tox-uv reads it only for `tox run`, and not for a plain `tox`
        state.conf.options.skip_uv_sync = True


def tox_before_run_commands(tox_env: Any) -> None:
    if not os.environ.get("GLOVEBOX_RESULTS"):
        return
    _pass_the_hooks(tox_env.environment_variables)
    _point_at_the_copy(tox_env)
    _drop_installs(tox_env)
    _drop_isolation(tox_env)


def tox_configure(config: Any) -> None:
    """The same for tox 3, which also lacks the variables that tell tox 4 not to install."""
    if not os.environ.get("GLOVEBOX_RESULTS"):
        return
    config.skipsdist = True
    for each in config.envconfigs.values():
        each.skip_install, each.recreate, each.ignore_errors = True, False, True
        _pass_the_hooks(each.setenv)


def _pass_the_hooks(variables: Any) -> None:
    for name in (*_PASSED, *filter(os.environ.get, _OFFLINE)):
        variables[name] = os.environ[name]
    hooks = os.path.join(os.environ["GLOVEBOX_HOOKS"], "python.zip")
    variables["PYTHONPATH"] = os.pathsep.join(filter(None, [hooks, variables.get("PYTHONPATH")]))


def _drop_installs(tox_env: Any) -> None:
    """With no network, an environment's own install commands are skipped, as tox's install step is."""
    if os.environ.get("TOX_SKIP_PKG_INSTALL"):
        for commands in (tox_env.conf["commands_pre"], tox_env.conf["commands"]):
            commands[:] = [each for each in commands if not _INSTALL.match(" ".join(each.args))]


def _drop_isolation(tox_env: Any) -> None:
    """`python -I` would ignore the hooks."""
    for command in tox_env.conf["commands"]:
        if re.match(r"\S*python\S* -I( -)?m (pytest|unittest|coverage)\b", " ".join(command.args)):
            command.args[1:2] = ["-m"] if command.args[1] == "-Im" else []


def _point_at_the_copy(tox_env: Any) -> None:
    """Replace `{env_site_packages_dir}/NAME` in the commands, where NAME is the project's own package."""
    site = tox_env.env_site_package_dir()
    hook = site / "glovebox.pth"  # written by sandbox/workspace/redirects.py
    if not hook.is_file():
        return
    sources = ast.literal_eval(hook.read_text().partition(" = ")[2])

    def in_copy(installed: re.Match[str]) -> str:
        paths = (os.path.join(source, installed[1]) for source in sources)
        return next(filter(os.path.exists, paths), installed[0])

    for command in tox_env.conf["commands"]:
        command.args = [re.sub(rf"{re.escape(str(site))}/([\w.]+)", in_copy, word) for word in command.args]


# This is what tox's own decorator does. Each version refuses the other's hooks unless they are optional.
for _hook in (tox_add_env_config, tox_before_run_commands, tox_configure):
    vars(_hook)["tox_impl"] = {"optionalhook": True}
