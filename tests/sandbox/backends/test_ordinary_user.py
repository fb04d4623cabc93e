"""The conformance suite again, with a harness that is not root."""

import os
import pwd

import pytest

from tests.sandbox.users import python_as
from tests.support.backends import NAMES, open_folder
from tests.support.backends import backend as backend

# The cases whose result depends on who the harness is.
BY_USER = "probe or privileges or written or reach or processes_are_capped or overlay or sigkill"


@pytest.mark.skipif(os.geteuid() != 0, reason="the conformance suite has already run as an ordinary user")
@pytest.mark.parametrize(
    ("backend", "cases"),
    [
        *(pytest.param(name, BY_USER, id=name) for name in ("docker", "bubblewrap")),
        *(pytest.param(name, "test", id=f"{name}-all", marks=pytest.mark.slow) for name in NAMES),
    ],
    indirect=["backend"],
)
def test_the_conformance_suite_passes_without_root(backend, cases):
    user = pwd.getpwnam("daemon")  # Firejail wants a real account, and refuses `nobody`
    home = open_folder("glovebox-home-")
    os.chown(home, user.pw_uid, user.pw_gid)
    options = ("-q", "-p", "no:cacheprovider", "--tb=short", "-k", f"{backend.name} and ({cases})")
    environ = {"HOME": home, "TMPDIR": home, "CI": "true", **backend.environ}
    done = python_as(user.pw_uid, user.pw_gid, ["-m", "pytest", *options, "test_conformance.py"], environ)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "skipped" not in done.stdout
