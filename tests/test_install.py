"""The installer, with the real pip and uv, against a package index on loopback."""

import hashlib
import os
import shutil
import subprocess
import sys
import threading
import venv
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from uv import find_uv_bin

import install
from tests.support.repos import write


def publish(index, name, files):
    """Put a wheel on the index, and give its line of a lock."""
    path = index / name / f"{name}-1.0-py3-none-any.whl"
    path.parent.mkdir()
    info = {
        "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "RECORD": "",
    }
    with zipfile.ZipFile(path, "w") as wheel:
        for member, content in (
            files | {f"{name}-1.0.dist-info/{key}": text for key, text in info.items()}
        ).items():
            wheel.writestr(member, content)
    return f"{name}==1.0 --hash=sha256:{hashlib.sha256(path.read_bytes()).hexdigest()}\n"


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("index")
    locks = {
        "uv.txt": publish(
            folder, "uv", {"uv-1.0.data/scripts/uv": f'#!/bin/sh\nexec "{find_uv_bin()}" "$@"\n'}
        ),
        "runtime.txt": publish(folder, "plain", {"plain.py": ""}),
        "bedrock.txt": publish(folder, "cloud", {"cloud.py": ""}),
    }
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", locks
        server.shutdown()


@pytest.fixture
def job(tmp_path, index, monkeypatch):
    url, locks = index
    write(tmp_path / "the action", locks)
    monkeypatch.setattr(install, "LOCKS", tmp_path / "the action")
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    files = {
        name: str(tmp_path / name) for name in ("RUNNER_TEMP", "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_ENV")
    }
    places = {
        "HOME": str(tmp_path),
        "GITHUB_WORKSPACE": str(tmp_path / "work"),
        "RUNNER_TOOL_CACHE": str(tmp_path),
    }
    return files | places | {"PATH": f"{Path(sys.base_prefix, 'bin')}:{os.defpath}", "PIP_INDEX_URL": url}


def imports(job, module):
    python = Path(job["GITHUB_OUTPUT"]).read_text().splitlines()[-1].removeprefix("python=")
    assert python.startswith(job["RUNNER_TEMP"])
    return subprocess.run([python, "-I", "-c", f"import {module}"], capture_output=True).returncode == 0


def test_it_installs_privately_whatever_the_repository_and_its_variables_say(job, tmp_path, monkeypatch):
    work, ran = tmp_path / "work", tmp_path / "ran"
    trap = f"import pathlib; pathlib.Path({str(ran)!r}).touch()\n"
    write(
        work,
        {
            "uv.toml": "offline = true",
            "pyproject.toml": "[tool.uv]\nrequired-version = '==0.0.1'",
            ".python-version": "2.7",
            "pip.conf": "[global]\nno-index = true",
            "constraints.txt": "plain==9\nuv==9",
            "sitecustomize.py": trap,
            "pip/__main__.py": trap,
            "bin/python3": f"#!/bin/sh\ntouch '{ran}'",
        },
    )
    (work / "bin" / "python3").chmod(0o755)
    venv.create(tmp_path / "project", symlinks=True)
    write(
        next((tmp_path / "project").glob("lib/*/site-packages")),
        {"editable.pth": trap, "project_only.py": ""},
    )
    monkeypatch.setattr(install, "SYSTEM_FOLDERS", ())
    job |= {
        "PATH": f"bin:{work / 'bin'}:{tmp_path / 'project' / 'bin'}",
        "VIRTUAL_ENV": str(tmp_path / "project"),
        "PYTHONPATH": str(work),
        "PIP_CONFIG_FILE": str(work / "pip.conf"),
        "UV_CONFIG_FILE": str(work / "uv.toml"),
    } | dict.fromkeys(("PIP_CONSTRAINT", "UV_CONSTRAINT"), str(work / "constraints.txt"))

    assert install.main([], job) == 0
    assert [imports(job, name) for name in ("plain", "cloud", "project_only")] == [True, False, False]
    assert not ran.exists()
    assert not Path(job["GITHUB_PATH"]).exists()
    assert not Path(job["GITHUB_ENV"]).exists()


def test_a_provider_gets_its_own_lock_from_the_machine_s_mirror_once_in_a_job(job, tmp_path):
    write(
        tmp_path, {".config/pip/pip.conf": f"[global]\nindex-url = {job.pop('PIP_INDEX_URL')}\nuser = true"}
    )
    assert install.main(["--provider", " Bedrock\n"], job) == 0
    assert imports(job, "cloud")
    assert install.main(["--provider", "bedrock"], job | {"PIP_INDEX_URL": (tmp_path / "none").as_uri()}) == 0


@pytest.mark.parametrize("lock", ["uv.txt", "runtime.txt"])
def test_a_file_that_is_not_the_locked_one_is_refused(job, lock, capsys):
    path = install.LOCKS / lock
    path.write_text(path.read_text()[:-65] + "0" * 64)
    assert install.main([], job) == 3
    assert "not the file that the lock names" in capsys.readouterr().out
    assert not Path(job["GITHUB_OUTPUT"]).exists()


def test_an_index_without_the_packages_gives_the_cause_and_the_fix(job, capsys):
    assert install.main([], job | {"PIP_INDEX_URL": job["PIP_INDEX_URL"] + "absent/"}) == 3
    [line] = capsys.readouterr().out.splitlines()
    assert line.startswith("::error title=Glovebox::Glovebox could not download uv")
    assert "PIP_INDEX_URL" in line


def test_a_runner_whose_python_will_not_do_is_served_by_its_tool_cache(job, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(install, "SYSTEM_FOLDERS", ())
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "python3").symlink_to(shutil.which("false"))
    job["PATH"] = str(tmp_path / "old")
    assert install.main([], job) == 3
    assert "actions/setup-python" in capsys.readouterr().out

    cached = tmp_path / "Python" / "3.12.1" / "x64" / "bin" / "python3"
    cached.parent.mkdir(parents=True)
    cached.symlink_to(sys.executable)
    assert install.find_python(job, install.Shell(tmp_path, {})).path == str(Path(sys.executable).resolve())
