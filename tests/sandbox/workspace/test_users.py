"""The runner may be root or uid 1001, and the clone may be someone else's."""

import os
import subprocess

import pytest

from tests.sandbox.users import python_as
from tests.sandbox.workspace.helpers import MANY, fingerprint, programs, run, under
from tests.support.backends import Backend, open_folder
from tests.support.repos import commit, git, make_repo, write

pytestmark = [
    pytest.mark.skipif(os.geteuid() != 0, reason="the other tests have run as an ordinary user"),
    pytest.mark.xdist_group("users"),
]

AS_RUNNER = """
import os, sys
from pathlib import Path
from sandbox.config import SandboxConfig
from sandbox.source import Source
from sandbox.workspace.workspace import Workspace

_, repo, setup, script = sys.argv
with Workspace(Source(Path(repo)), SandboxConfig(), os.environ) as workspace:
    workspace.open()
    workspace.describe()
    assert not setup or workspace.setup(setup, 60).status == 0
    checkout = workspace.copy()
    if "KILLED" in os.environ:
        assert workspace.start(checkout, "test").run(script, 60).status == 0
        os.kill(os.getpid(), 9)
    print(workspace.start(checkout, "test").finish(script, 60).output, end="")
    patch = checkout.take_patch()
    print(*patch.paths, "|", *(fault.path for fault in patch.left_behind))
"""


def as_runner(home, repo, script, setup="", umask=0o022, **environ):
    """What the script prints, then the patch's paths and those left behind."""
    write(home, {"temp/marker": ""})
    subprocess.run(["chown", "-R", "1001:1001", home], check=True)
    before = fingerprint(repo)
    environ = {"HOME": home, "TMPDIR": home / "temp", **environ}
    done = python_as(1001, 1001, ["-c", AS_RUNNER, repo, setup, script], environ, umask)
    assert done.returncode == 0, done.stderr
    assert os.listdir(home / "temp") == ["marker"]
    assert fingerprint(repo) == before
    return done.stdout.splitlines()


def installed_repo(place):
    repo = make_repo(place / "my repo", {"calc.py": "", ".gitignore": "node_modules\ntarget\n"})
    write(repo, {**under("node_modules", MANY), **under("target", MANY)})
    return repo


def test_a_runner_that_is_not_root_leaves_nothing_behind():
    home = open_folder("glovebox-runner-")
    write(home, {".cargo/registry/crate": ""})
    setup = "rm node_modules/filler/1; touch ~/installed"
    script = """set -e; id -u; rm ~/installed node_modules/filler/2; echo new > target/filler/3
        echo 1 >> calc.py; touch locked; mkdir shut; touch shut/a; chmod 0 locked shut"""
    told = as_runner(home, installed_repo(home / "work"), script, setup, umask=0o077)
    assert told == ["1001", "calc.py | locked shut"]


def test_a_runner_that_is_not_root_removes_what_its_killed_run_left():
    home = open_folder("glovebox-runner-")
    repo = installed_repo(home / "work")
    write(home, {"temp/marker": ""})
    subprocess.run(["chown", "-R", "1001:1001", home], check=True)
    # After a deletion, the kernel keeps a file of root's in the overlay's work folder.
    arguments = ["-c", AS_RUNNER, repo, "", "rm node_modules/filler/2"]
    killed = python_as(1001, 1001, arguments, {"HOME": home, "TMPDIR": home / "temp", "KILLED": "1"})
    assert (killed.returncode, len(os.listdir(home / "temp"))) == (-9, 2)
    done = python_as(1001, 1001, arguments, {"HOME": home, "TMPDIR": home / "temp"})
    assert done.returncode == 0, done.stderr
    assert os.listdir(home / "temp") == ["marker"]
    assert not Backend("docker", {}).leftovers(home)


def test_a_temp_folder_that_starts_no_program_is_named(open_workspace, repo, monkeypatch):
    assert not open_workspace(repo).notes
    temp = open_folder("glovebox-noexec-")
    subprocess.run(["mount", "-t", "tmpfs", "-o", "noexec", "tmpfs", temp], check=True)
    try:
        monkeypatch.setattr("tempfile.tempdir", str(temp))
        monkeypatch.setattr("sandbox.repo.scratch._IN_MEMORY", ())  # the tmpfs stands in for a disk
        with open_workspace(repo) as workspace:
            assert workspace.notes[0].startswith(f"{temp} is mounted noexec")
    finally:
        subprocess.run(["umount", temp], check=True)


def test_a_machine_laid_out_like_a_hosted_runner_gives_its_tools_and_no_credential(repo):
    root = open_folder("glovebox-hosted-")
    home, python = root / "runner", root / "opt/hostedtoolcache/Python/3.12.0/x64"
    workspace, temp = home / "work/r/r", home / "work/_temp"
    commit(repo, {"second": ""})
    git(repo, "clone", "-q", "--depth=1", repo.as_uri(), str(workspace))
    git(workspace, "config", "http.extraheader", "AUTHORIZATION: basic planted")
    secrets = ("work/_temp/git-credentials-1.config", "work/_temp/glovebox/venv/pyvenv.cfg")
    secrets += (".config/composer/auth.json", ".docker/config.json", "setup-pnpm/.npmrc")
    write(home, dict.fromkeys(secrets, "planted"))
    programs(python, "bin/cached")
    programs(root, "opt/pipx/venvs/poetry/bin/poetry", "snap/bin/snapped")
    programs(home, ".cargo/bin/crate", ".dotnet/tools/net", "setup-pnpm/node_modules/pnpm/bin/pnpm.cjs")
    programs(home, "setup-pnpm/node_modules/.bin/pnpm", ".config/composer/vendor/bin/proxy")
    programs(home, ".config/composer/vendor/acme/unit", "work/_temp/uv-tool-dir/tox/bin/tox")
    starts = '#!/bin/sh\nexec "${{0%/*}}/../{}"\n'.format
    write(home, {"setup-pnpm/node_modules/.bin/pnpm": starts("pnpm/bin/pnpm.cjs")})
    write(home / ".config/composer/vendor", {"bin/proxy": starts("acme/unit"), "autoload.php": ""})
    links = {
        root / "opt/pipx_bin/poetry": root / "opt/pipx/venvs/poetry/bin/poetry",
        temp / "uv-tool-bin-dir/tox": temp / "uv-tool-dir/tox/bin/tox",
    }
    for link, program in links.items():
        link.parent.mkdir()
        link.symlink_to(program)
    (root / "closed").mkdir(mode=0o700)
    mine = ("setup-pnpm/node_modules/.bin", ".local/bin", ".cargo/bin", ".config/composer/vendor/bin")
    path = [python, python / "bin", root / "snap/bin", root / "closed/bin", *(link.parent for link in links)]
    path += [*(home / folder for folder in (*mine, ".dotnet/tools")), "/usr/local/.ghcup/bin", "/usr/bin"]
    script = f"""for tool in cached snapped poetry tox pnpm proxy crate net; do $tool; done
        git log --format=%s; echo $LD_LIBRARY_PATH; grep -rls plan[t]ed {root}"""
    told = as_runner(
        home,
        workspace,
        script,
        PATH=os.pathsep.join(map(str, path)),
        RUNNER_TEMP=temp,
        RUNNER_TOOL_CACHE=root / "opt/hostedtoolcache",
        LD_LIBRARY_PATH=python / "lib",
        GOPATH=root / "closed/go",
    )
    tools = ["cached", "snapped", "poetry", "tox", "pnpm.cjs", "unit", "crate", "net"]
    assert told == [*tools, "Change", f"{python}/lib", "|"]


def test_root_works_on_another_users_clone_as_that_user(open_workspace, tmp_path):
    repo = installed_repo(tmp_path / "work")
    subprocess.run(["chown", "-R", "1001:1001", repo], check=True)
    before = fingerprint(repo)
    assert run(open_workspace(repo), "echo new > target/filler/1; git status --short; id -u") == "1001"
    assert fingerprint(repo) == before
