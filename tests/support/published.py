"""The wheel in an environment of its own, and one run of it on a real published project."""

import hashlib
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.doubles.model import ModelDouble, call, say, together
from tests.support.needs import ROOT
from tests.support.repos import make_repo
from tests.support.runs import Run, base_environ, flags

# inflection 0.5.1 (MIT) has a real bug: camelize("", False) raises IndexError.
SDIST, SHA256 = "inflection-0.5.1", "1a29730d366e996aaacffb2f1f1cb9593dc38e2ddd30c91250c6dde09ea9b417"
NEW_TEST = """
def test_camelize_empty_string_to_lower_camel_case():
    assert inflection.camelize("", False) == ""
"""
SCRIPT = [
    together(call("grep", pattern="def camelize"), call("glob_files", pattern="test_*.py")),
    call("run_bash", command=f"cat >> test_inflection.py <<'END'\n{NEW_TEST}END\npytest -q -k empty_string"),
    call(
        "edit_file",
        path="inflection/__init__.py",
        old_string="return string[0].lower() +",
        new_string="return string[:1].lower() +",
    ),
    call("run_tests"),
    say("camelize indexed an empty string."),
]


@dataclass
class Published:
    run: Run
    repo: Path
    environ: dict  # with the project's virtual environment active, and no key


def sh(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def new_environment(folder, *requirements):
    uv = Path(sys.executable).with_name("uv")
    sh(uv, "venv", "--python", sys.executable, folder)
    sh(uv, "pip", "install", "--python", folder, *requirements)
    return folder / "bin"


def install_wheel(folder):
    sh(
        sys.executable,
        "-m",
        "hatchling",
        "build",
        "--target",
        "wheel",
        "--directory",
        folder / "dist",
        cwd=ROOT,
    )
    (wheel,) = (folder / "dist").iterdir()
    return new_environment(folder / "tool", wheel, "-c", ROOT / "requirements" / "runtime.txt") / "glovebox"


def download_project(folder):
    sh(
        sys.executable,
        "-m",
        "pip",
        "download",
        "--no-deps",
        "--no-binary=inflection",
        "inflection==0.5.1",
        cwd=folder,
    )
    archive = folder / f"{SDIST}.tar.gz"
    assert hashlib.sha256(archive.read_bytes()).hexdigest() == SHA256
    sh("tar", "--no-same-owner", "-xzf", archive, cwd=folder)
    return make_repo(folder / SDIST, {".gitignore": ".venv/\n*.egg-info/\n__pycache__/\n"})


def fix_published_project(glovebox, folder):
    repo = download_project(folder)
    programs = new_environment(repo / ".venv", "pytest", "--editable", repo)
    environ = {**base_environ(), "PATH": os.pathsep.join([str(programs), os.environ["PATH"]])}
    settings = {
        "repo": repo,
        "out": folder / "out",
        "task": "camelize('', False) crashes",
        "test_command": "pytest -q",
    }
    with ModelDouble(SCRIPT) as model:
        sh(glovebox, "fix", *flags(settings), env={**environ, **model.environ}, cwd=repo)
    return Published(Run(0, folder / "out"), repo, environ)
