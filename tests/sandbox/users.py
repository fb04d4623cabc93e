"""Lets root run the sandbox's code as an ordinary user, on the system's own Python."""

import grp
import os
import shutil
import subprocess
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from tests.support.backends import open_folder
from tests.support.needs import ROOT, program

_PYTHON = "/usr/bin/python3"
_PACKAGES = ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py")
_PACKAGES += ("docker", "requests", "urllib3", "idna", "certifi", "tenacity")


def python_as(uid, gid, arguments, environ, umask=0o022):
    engine = {name: value for name, value in os.environ.items() if name.startswith("DOCKER_")}
    return subprocess.run(
        [program(_PYTHON), *arguments],
        cwd=_code(),
        env={"PATH": "/usr/bin:/bin", **engine, **environ},
        user=uid,
        group=gid,
        extra_groups=[grp.getgrnam("docker").gr_gid],
        umask=umask,
        capture_output=True,
        text=True,
    )


@cache
def _code():
    """A copy, because the user may be unable to reach the checkout or root's Python."""
    folder = open_folder("glovebox-user-")
    for part in ("sandbox", "tests/support"):
        shutil.copytree(ROOT / part, folder / part)
    shutil.copy(ROOT / "tests/sandbox/backends/test_conformance.py", folder)
    for origin in (Path(find_spec(name).origin) for name in _PACKAGES):
        if origin.name == "__init__.py":
            shutil.copytree(origin.parent, folder / origin.parent.name)
        else:
            shutil.copy(origin, folder)
    # The user cannot write bytecode here, so each of its processes would compile all that it imports.
    imports = "import pytest, sandbox.workspace.workspace, sandbox.backends.gvisor, sandbox.backends.jail"
    subprocess.run([program(_PYTHON), "-E", "-c", imports], cwd=folder, check=True)
    return folder
