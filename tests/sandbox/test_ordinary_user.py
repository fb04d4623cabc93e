"""The conformance suite again, with a harness that is not root, and on the system's own Python."""

import grp
import os
import pwd
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.support.backends import backend as backend
from tests.support.backends import open_folder
from tests.support.needs import ROOT, program

PACKAGES = ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py")
PACKAGES += ("docker", "requests", "urllib3", "idna", "certifi")
# Within gVisor nothing depends on who the harness is, and it is slow.
ON_GVISOR = "probe or written or overlay or sigkill"


@pytest.fixture(scope="module")
def tree():
    """A copy, because the user may be unable to reach the checkout or root's Python."""
    if os.geteuid():
        pytest.skip("the conformance suite has already run as an ordinary user")
    folder = open_folder("glovebox-user-")
    for part in ("sandbox", "tests/support"):
        shutil.copytree(ROOT / part, folder / part)
    shutil.copy(ROOT / "tests/sandbox/test_conformance.py", folder)
    for origin in (Path(find_spec(name).origin) for name in PACKAGES):
        if origin.name == "__init__.py":
            shutil.copytree(origin.parent, folder / origin.parent.name)
        else:
            shutil.copy(origin, folder)
    return folder


def test_the_conformance_suite_passes_without_root(backend, tree):
    user = pwd.getpwnam("daemon")  # Firejail wants a real account, and refuses `nobody`
    home = tree / f"home-{backend.name}"
    home.mkdir()
    os.chown(home, user.pw_uid, user.pw_gid)
    engine = {name: value for name, value in os.environ.items() if name.startswith("DOCKER_")}
    chosen = f"{backend.name} and ({ON_GVISOR})" if backend.name == "gvisor" else backend.name
    done = subprocess.run(
        [
            program("/usr/bin/python3"),
            "-m",
            "pytest",
            "-q",
            "-p",
            "no:cacheprovider",
            "--tb=short",
            "-k",
            chosen,
            "test_conformance.py",
        ],
        cwd=tree,
        env={"PATH": "/usr/bin:/bin", "HOME": home, "TMPDIR": home, "CI": "true"} | engine | backend.environ,
        user=user.pw_uid,
        group=user.pw_gid,
        extra_groups=[grp.getgrnam("docker").gr_gid],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "skipped" not in done.stdout
