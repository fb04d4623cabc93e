"""The runner may be root or uid 1001, and the clone may be someone else's."""

import grp
import os
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.sandbox.workshop.helpers import MANY, fingerprint, run, under
from tests.support.backends import open_folder
from tests.support.needs import ROOT, program
from tests.support.repos import make_repo, write

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="the other tests have run as an ordinary user")

AS_RUNNER = """
import os, sys
from pathlib import Path
from sandbox.config import SandboxConfig
from sandbox.source import Source
from sandbox.workshop import Workshop

with Workshop(Source(Path(sys.argv[1])), SandboxConfig(), os.environ) as workshop:
    workshop.open()
    assert workshop.setup("rm node_modules/filler/1; touch ~/installed", 60).status == 0
    checkout = workshop.copy()
    script = '''set -e; id -u; rm ~/installed node_modules/filler/2; echo new > target/filler/3
        echo 1 >> calc.py; touch locked; mkdir shut; touch shut/a; chmod 0 locked shut'''
    print(workshop.start(checkout, "test").finish(script, 60).output, end="")
    patch = checkout.take_patch()
    print(*patch.paths, "|", *(fault.path for fault in patch.left_behind))
"""


def installed_repo(place, owner):
    repo = make_repo(place / "my repo", {"calc.py": "", ".gitignore": "node_modules\ntarget\n"})
    write(repo, {**under("node_modules", MANY), **under("target", MANY)})
    subprocess.run(["chown", "-R", f"{owner}:{owner}", place], check=True)
    return repo


def test_a_runner_that_is_not_root_leaves_nothing_behind():
    # A copy of the code, because that user may be unable to reach the checkout or root's Python.
    folder = open_folder("glovebox-runner-")
    shutil.copytree(ROOT / "sandbox", folder / "sandbox")
    for name in ("docker", "requests", "urllib3", "idna", "certifi", "tenacity"):
        shutil.copytree(Path(find_spec(name).origin).parent, folder / name)
    home = folder / "home"
    write(home, {".cargo/registry/crate": "", "temp/marker": ""})
    repo = installed_repo(home / "work", 1001)
    subprocess.run(["chown", "-R", "1001:1001", home], check=True)
    before = fingerprint(repo)
    done = subprocess.run(
        [program("/usr/bin/python3"), "-c", AS_RUNNER, repo],
        cwd=folder,
        env={"PATH": "/usr/bin:/bin", "HOME": home, "TMPDIR": home / "temp"},
        user=1001,
        group=1001,
        extra_groups=[grp.getgrnam("docker").gr_gid],
        umask=0o077,
        capture_output=True,
        text=True,
    )
    assert done.stdout.splitlines() == ["1001", "calc.py | locked shut"], done.stderr
    assert os.listdir(home / "temp") == ["marker"]
    assert fingerprint(repo) == before


def test_root_works_on_another_users_clone_as_that_user(shop, tmp_path):
    repo = installed_repo(tmp_path / "work", 1001)
    before = fingerprint(repo)
    assert run(shop(repo), "echo new > target/filler/1; git status --short; id -u") == "1001"
    assert fingerprint(repo) == before
