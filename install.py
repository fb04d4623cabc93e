"""Install the action's locked dependencies apart from the job's own: `python3 -I -S install.py`.

This runs before anything is installed, on the runner's own Python, which may be as old as 3.9.
"""

from __future__ import annotations

import argparse
import configparser
import hashlib
import json
import os
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

LOCKS = Path(__file__).resolve().parent / "requirements"
OWN_LOCK = ("bedrock", "vertex")
SYSTEM_FOLDERS = ("/usr/bin", "/usr/local/bin")
NAMES = ("python3", "python3.14", "python3.13", "python3.12", "python3.11")
SETUP_PYTHON = "Before Glovebox, add a step that uses actions/setup-python with `python-version: '3.13'`."
TIMEOUT_SECONDS = 600
# Wheels only, so that no build script runs.
CHECKED = ("--require-hashes", "--only-binary=:all:", "--no-deps", "--requirement")

# The job's other PIP_, UV_ and PYTHON variables are meant for the project, and may name its files.
# LD_LIBRARY_PATH is how a self-hosted runner's cached Python finds its own library.
INHERITED = (
    *("HOME", "LD_LIBRARY_PATH", "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"),
)

# Both run under -S, because a `.pth` file in the project's environment is the project's code.
DESCRIBE = """
import glob, json, site, sys, sysconfig
pips = [folder for folder in site.getsitepackages() if glob.glob(glob.escape(folder) + "/pip/__main__.py")]
for folder in (sysconfig.get_path("stdlib") + "/ensurepip/_bundled", "/usr/share/python-wheels"):
    pips += glob.glob(glob.escape(folder) + "/pip-*.whl")
if sys.version_info >= (3, 11):
    import ssl
    print(json.dumps([sys._base_executable, pips]))
"""
RUN_PIP = "import runpy, sys; sys.path.append(sys.argv.pop(1)); runpy.run_module('pip', run_name='__main__')"


class CannotInstall(Exception):
    def __init__(self, what: str, fix: str) -> None:
        super().__init__(f"{what}\nFix: {fix}")


@dataclass(frozen=True)
class Python:
    path: str
    pip: str  # a folder or a wheel to import it from


@dataclass(frozen=True)
class Shell:
    """Runs programs away from the repository's files and the job's variables."""

    folder: Path
    env: Mapping[str, str]

    def run(self, *command: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=TIMEOUT_SECONDS,
        )

    def must(self, purpose: str, *command: str | Path) -> None:
        done = self.run(*command)
        if done.returncode == 0:
            return
        stderr = "\n".join(done.stderr.strip().splitlines()[-12:])
        if "hash" in stderr.lower():
            fix = (
                "A download is not the file that the lock names. Check the runner's package mirror and proxy."
            )
        else:
            fix = (
                "Run the job again if the package index was down. If the runner reaches only a mirror, "
                "set PIP_INDEX_URL under the step's `env:`, and SSL_CERT_FILE for a private CA."
            )
        raise CannotInstall(f"Glovebox could not {purpose}:\n{stderr}", fix)


def private_env(environ: Mapping[str, str], folder: Path) -> dict[str, str]:
    """Return only the variables needed to reach the package index. Hashes make any mirror safe."""
    env = {name: value for name, value in environ.items() if name.upper() in INHERITED}
    env |= {"PATH": os.defpath, "TMPDIR": str(folder), "PIP_CONFIG_FILE": os.devnull, "UV_NO_CONFIG": "1"}
    machine = _pip_settings(Path(environ.get("HOME", "/")))
    mirrors = (environ.get(name) for name in ("PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL"))
    if index := next(filter(None, mirrors), machine.get("index-url")):
        env |= {"PIP_INDEX_URL": index, "UV_DEFAULT_INDEX": index}
    if cert := environ.get("PIP_CERT") or environ.get("SSL_CERT_FILE") or machine.get("cert"):
        env |= {"PIP_CERT": cert, "SSL_CERT_FILE": cert}
    if proxy := environ.get("PIP_PROXY") or machine.get("proxy"):
        env = {"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy} | env
    return env


def _pip_settings(home: Path) -> dict[str, str]:
    """Return pip's settings. A self-hosted runner's mirror is often only there, and uv ignores them."""
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read(["/etc/pip.conf", home / ".pip" / "pip.conf", home / ".config" / "pip" / "pip.conf"])
    except (configparser.Error, UnicodeError):
        return {}
    sections = filter(parser.has_section, ("global", "install"))
    return {name.replace("_", "-"): value for section in sections for name, value in parser.items(section)}


def candidates(environ: Mapping[str, str]) -> Iterator[Path]:
    """Yield interpreters to try, the machine's first: the first on PATH is likely the project's."""
    cached = Path(environ.get("RUNNER_TOOL_CACHE") or "/opt/hostedtoolcache").glob("Python/3.1[1-4].*/*/bin")
    on_path = map(Path, environ.get("PATH", "").split(os.pathsep))
    for folder in (*map(Path, SYSTEM_FOLDERS), *sorted(cached, reverse=True), *on_path):
        for path in (folder / name for name in NAMES):
            if path.is_absolute() and os.access(path, os.X_OK) and not _in_workspace(path, environ):
                yield path.resolve()  # a virtual environment's link leads to its base


def _in_workspace(path: Path, environ: Mapping[str, str]) -> bool:
    workspace = environ.get("GITHUB_WORKSPACE")
    places = (path.parent.resolve(), path.resolve())
    return bool(workspace and any(place.is_relative_to(Path(workspace).resolve()) for place in places))


def find_python(environ: Mapping[str, str], shell: Shell) -> Python:
    without_pip = None
    for path in dict.fromkeys(candidates(environ)):
        try:
            base, pips = json.loads(shell.run(path, "-I", "-S", "-c", DESCRIBE).stdout)
        except (OSError, ValueError):  # too old, or broken
            continue
        if pips:
            return Python(base, pips[0])
        without_pip = base
    if without_pip:
        raise CannotInstall(f"{without_pip} has no pip, which Glovebox needs to fetch uv.", SETUP_PYTHON)
    raise CannotInstall("Glovebox found no Python 3.11 or later outside the workspace.", SETUP_PYTHON)


def fetch_uv(python: Python, shell: Shell) -> Path:
    """Download and unpack uv, and return its path. This is quicker than `pip install`."""
    pip = (python.path, "-I", "-S", "-c", RUN_PIP, python.pip)
    quietly = ("--disable-pip-version-check", "--no-cache-dir", "--no-input")
    shell.must("download uv", *pip, "download", *quietly, *CHECKED, LOCKS / "uv.txt")
    uv = shell.folder / "uv"
    with zipfile.ZipFile(next(shell.folder.glob("uv-*.whl"))) as wheel:
        uv.write_bytes(wheel.read(next(name for name in wheel.namelist() if name.endswith("/scripts/uv"))))
    uv.chmod(0o755)
    return uv


def install(provider: str, environ: Mapping[str, str]) -> Path:
    """Install the dependencies, once per job, and return the private interpreter."""
    if not environ.get("RUNNER_TEMP"):
        raise CannotInstall("RUNNER_TEMP is not set.", "Outside a workflow, install Glovebox with pip.")
    lock = LOCKS / f"{provider if provider in OWN_LOCK else 'runtime'}.txt"
    folder = Path(
        environ["RUNNER_TEMP"], f"glovebox-env-{hashlib.sha256(lock.read_bytes()).hexdigest()[:12]}"
    )
    venv, ready = folder / "venv", folder / "ready"
    if not ready.exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True, mode=0o700)
        shell = Shell(folder, private_env(environ, folder))
        python = find_python(environ, shell)
        uv = (fetch_uv(python, shell), "--cache-dir", "cache", "--no-python-downloads", "--color=never")
        shell.must("make its environment", *uv, "venv", "--no-project", "--python", python.path, venv)
        shell.must("install its dependencies", *uv, "pip", "install", "--python", venv, *CHECKED, lock)
        ready.touch()
    return venv / "bin" / "python"


def run_on_a_newer_python(argv: Sequence[str], environ: Mapping[str, str]) -> int:
    """Restart a step that installs nothing on Python 3.11 or later. Return an exit code if none exists."""
    root = Path("/")
    try:
        python = find_python(environ, Shell(root, private_env(environ, root))).path
        os.execv(python, [python, "-I", "-S", *argv])
    except CannotInstall as error:
        return _fail(str(error))


def main(argv: Sequence[str], environ: Mapping[str, str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--provider", default="", help="bedrock and vertex need more packages")
    try:
        python = install(parser.parse_args(argv).provider.strip().lower(), environ)
    except CannotInstall as error:
        return _fail(str(error))
    except (OSError, subprocess.TimeoutExpired) as error:
        fix = "Check that RUNNER_TEMP has 500 MB free and may hold programs, and that the network is up."
        return _fail(f"Glovebox could not install its dependencies: {error}\nFix: {fix}")
    print(f"Glovebox's own Python is {python}")
    if outputs := environ.get("GITHUB_OUTPUT"):
        with open(outputs, "a", encoding="utf-8") as file:
            file.write(f"python={python}\n")
    return 0


def _fail(message: str) -> int:
    escaped = message.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    print(f"::error title=Glovebox::{escaped}")
    return 3


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:], os.environ))
