"""Running a shipped workflow, and the real action, with nektos/act on this machine."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml

from tests.support.needs import ROOT, program
from tests.support.runs import base_environ

ACTION = "glovebox-dev/glovebox@v1"
MANIFESTS = ("action.yml", "gate", "publish", "sweep", "archive", "backtest")
CODE = ("entrypoint.py", "install.py", "requirements", "bot", "sandbox")
STAND_INS = ROOT / "tests" / "doubles"  # for upload-artifact, download-artifact and attest
NEWER_THAN_ACT = re.compile(r"^ *(cache-mode|queue):.*\n", re.MULTILINE)
# How the installer reaches this machine's package index.
NETWORK = re.compile(
    r"(?i)(https?|no)_proxy|ssl_cert_(file|dir)|pip_(cert|index_url)|uv_(default_index|index_url)"
)


@dataclass(frozen=True)
class Acted:
    exit_code: int
    lines: list  # of act's log, as JSON

    @property
    def log(self):
        return "\n".join(f"[{line.get('jobID')}] {line['msg'].rstrip()}" for line in self.lines)

    @property
    def jobs(self):
        """(id, result) of each job that was not skipped."""
        ended = (line for line in self.lines if line.get("jobResult") not in (None, "skipped"))
        return [(line["jobID"], line["jobResult"]) for line in ended]

    @property
    def steps(self):
        """The names of the steps that ran, those inside actions too."""
        return re.findall(r"⭐ Run Main (.*)", self.log)

    @property
    def summary(self):
        """act logs a composite's summary twice."""
        return "\n".join(
            dict.fromkeys(line["content"] for line in self.lines if line.get("command") == "summary")
        )


def copy_action(folder, install):
    """The action as a runner downloads it. Without `install`, its steps run this checkout's compiled code."""
    folder.mkdir()
    for source in (ROOT / name for name in MANIFESTS + (CODE if install else ())):
        if source.is_dir():
            shutil.copytree(source, folder / source.name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(source, folder)
    if not install:
        output, entrypoint = f"python={sys.executable}", str(ROOT / "entrypoint.py")
        (folder / "install.py").write_text(
            f"import os; print({output!r}, file=open(os.environ['GITHUB_OUTPUT'], 'a'))"
        )
        (folder / "entrypoint.py").write_text(
            f"import runpy; runpy.run_path({entrypoint!r}, None, '__main__')"
        )
    return folder


def run_workflow(workflow, event, github, folder, *, secrets=None, env=None, install=True, step=None):
    """`workflow` is a file's name under workflows/. The token may do only what some job of it asks for.

    Without `install`, the action runs in the tests' own environment, which saves seconds for each job.
    `step` is a script to run where the workflow has the project's own installation.
    """
    name = Path(workflow).name
    run = github.add_run(event.name, f".github/workflows/{name}", actor=event.actor)
    folder = Path(folder, f"run-{run.id}")
    runner = github.environ(event, folder, run)
    path, text = folder / name, NEWER_THAN_ACT.sub("", (ROOT / "workflows" / workflow).read_text())
    text = text.replace("${{ strategy.job-total }}", "4")  # backtest.yml's shards; act leaves it out
    # act stands in only for a checkout with no `ref`. Its own is of the default branch.
    text = re.sub(r" *ref: \$\{\{ github.event.repository.default_branch.*\n", "", text)
    path.write_text(re.sub("# Install your project's.*", f"- run: {step}", text) if step else text)
    passed = re.compile(r"GITHUB_(\w+_URL|REPOSITORY|RUN_ID|RUN_ATTEMPT|WORKFLOW_REF|REF)")
    variables = {name: value for name, value in runner.items() if passed.fullmatch(name)}
    variables |= {"STORAGE_URL": github.storage_url, **(env or {})}
    secrets = {"GITHUB_TOKEN": github.add_token(scopes=_permissions(path)), **(secrets or {})}
    uses = text + (ROOT / "publish/action.yml").read_text()
    others = dict(re.findall(r"actions/(\w+-artifact|attest)@(\w+)", uses))
    command = [
        *(program("act"), event.name, "--json"),
        *("--workflows", path, "--eventpath", runner["GITHUB_EVENT_PATH"]),
        *("--actor", event.actor, "--platform", "ubuntu-latest=-self-hosted"),
        *("--action-cache-path", folder / "cache"),
        # By default act fetches actions, binds a server to the outward address and reads these files.
        *("--action-offline-mode", "--no-cache-server", "--container-daemon-socket", "-"),
        *(f"--{kind}-file={os.devnull}" for kind in ("env", "secret", "var", "input")),
        f"--local-repository={ACTION}={copy_action(folder / 'action', install)}",
        *(f"--local-repository=actions/{name}@{pin}={STAND_INS / name}" for name, pin in others.items()),
        *(f"--env={name}={value}" for name, value in variables.items()),
        *(f"--secret={name}={value}" for name, value in secrets.items()),
    ]
    # act hands its own environment to every step, and looks for a newer version of itself unless told not to.
    environ = base_environ() | {name: value for name, value in os.environ.items() if NETWORK.fullmatch(name)}
    environ |= {
        "ACT_DISABLE_VERSION_CHECK": "1",
        "XDG_CONFIG_HOME": str(folder),
        "XDG_CACHE_HOME": str(folder),
    }
    done = subprocess.run(
        command,
        cwd=github.checkout(folder / "checkout", whole="fetch-depth: 0" in text),
        env=environ,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=400,
    )
    lines = [json.loads(line) if line.startswith("{") else {"msg": line} for line in done.stdout.splitlines()]
    return Acted(done.returncode, lines)


def _permissions(path):
    """act gives every job the same token."""
    jobs = yaml.safe_load(path.read_text())["jobs"].values()
    asked = [pair for job in jobs for pair in job.get("permissions", {}).items()]
    return dict(sorted(asked, key=lambda pair: pair[1] == "write"))
