"""Running `glovebox` in-process, and reading the bundle that it leaves."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import docker
import pytest

from bot.cli import main

# The tests' own environment is the "runner's toolchain" that gives the sandbox its pytest.
PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q"
# For the tests that are not about a backend. bubblewrap starts several times as fast as Docker.
SANDBOX = os.environ.get("TEST_SANDBOX") or ("bubblewrap" if shutil.which("bwrap") else "docker")


def base_environ():
    """What a run needs of this machine, and no credential."""
    kept = ("HOME", "TMPDIR", "DOCKER_HOST", "RUSTUP_HOME", "CARGO_HOME", "PYENV_ROOT")
    nowhere = {"XDG_CONFIG_HOME": "/nonexistent", "XDG_CACHE_HOME": os.devnull}
    return {"PATH": PATH, **nowhere, **{name: os.environ[name] for name in kept if name in os.environ}}


def flags(settings):
    return [f"--{name.replace('_', '-')}={value}" for name, value in settings.items() if value is not None]


@dataclass
class Run:
    exit_code: int
    out: Path

    @property
    def result(self):
        return json.loads((self.out / "result.json").read_text())

    @property
    def outcome(self):
        return self.result["outcome"]

    @property
    def patch(self):
        return (self.out / "changes.patch").read_bytes().decode(errors="replace")

    @property
    def report(self):
        return (self.out / "report.md").read_text()

    def events(self, kind=None):
        lines = (self.out / "audit.jsonl").read_bytes().splitlines()
        return [event for line in lines if kind in (None, (event := json.loads(line)["event"])["type"])]


def run_fix(repo, out, environ, **settings):
    """`sandbox=None` gives the product's default, Docker."""
    argv = ["fix", *flags({"repo": repo, "out": out, "task": "Fix add.", "sandbox": SANDBOX, **settings})]
    return Run(main(argv, {**base_environ(), **environ}), out)


def spawn_fix(repo, out, environ, popen=None, **settings):
    """As a process of its own, for signals and terminals."""
    argv = [Path(sys.executable).with_name("glovebox"), "fix"]
    argv += flags({"repo": repo, "out": out, "task": "Fix add.", "sandbox": SANDBOX, **settings})
    return subprocess.Popen(argv, env={**base_environ(), **environ}, **(popen or {}))


def sandboxes_of(repo):
    """The containers, running or not, that work on this repository. Only a run on Docker has any."""
    with closing(docker.from_env()) as client:
        listed = client.containers.list(all=True, sparse=True)
    return [
        each for each in listed if any(mount["Destination"] == str(repo) for mount in each.attrs["Mounts"])
    ]


def first_only(cases, count=1):
    """Parameters of which `make test` runs the first `count`, and `make test-slow` the others."""
    rows = [case if isinstance(case, tuple) else (case,) for case in cases]
    return [pytest.param(*row, marks=[pytest.mark.slow] * (index >= count)) for index, row in enumerate(rows)]


def replay(bundle, repo):
    return main(["audit", "replay", str(bundle), f"--repo={repo}", f"--sandbox={SANDBOX}"], base_environ())
