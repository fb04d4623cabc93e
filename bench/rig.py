"""What the parts share: a scratch folder, a small repository, and each agent in an environment of its own."""

import hashlib
import io
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path

import docker

from sandbox.deps.toolchain import root_links
from tests.support.repos import make_repo

ROOT = Path(__file__).resolve().parents[1]
MODULE_LINES = 12_000


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def must(*command: str | Path, **options: object) -> str:
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


class Rig(ExitStack):
    @cached_property
    def scratch(self) -> Path:
        return Path(self.enter_context(tempfile.TemporaryDirectory(prefix="glovebox-bench-")))

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    @cached_property
    def environ(self) -> dict[str, str]:
        """Both agents' variables: the system's toolchain, and no credential."""
        engine = {name: os.environ[name] for name in ("DOCKER_HOST",) if name in os.environ}
        return {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": str(self.folder()), **engine}

    @cached_property
    def repo(self) -> Path:
        lines = (f"value_{n} = transform(value_{n - 1}, step={n})\n" for n in range(1, MODULE_LINES))
        return make_repo(self.folder(), {"module.py": "".join(lines)})

    @cached_property
    def glovebox(self) -> Path:
        """This tree's wheel, installed as a user would have it."""
        venv = _environment(self.scratch / "glovebox", ROOT / "requirements/runtime.txt")
        _uv("pip", "install", "--python", venv, "--compile-bytecode", "--no-deps", "--no-cache", ROOT)
        return venv

    @cached_property
    def mini(self) -> Path:
        """mini-swe-agent's environment. It is large, so it is kept between runs."""
        lock = ROOT / "bench/requirements.txt"
        venv = ROOT / ".tools" / f"mini-swe-agent-{hashlib.sha256(lock.read_bytes()).hexdigest()[:12]}"
        if not (venv / "ready").exists():
            (_environment(venv, lock) / "ready").touch()
        return venv

    @cached_property
    def engine(self) -> docker.DockerClient:
        return self.enter_context(closing(docker.from_env()))

    @cached_property
    def image(self) -> str:
        """An image that holds only the links into /usr, which is mounted from this machine."""
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            for path, target in root_links().items():
                link = tarfile.TarInfo(path.lstrip("/"))
                link.type, link.linkname = tarfile.SYMTYPE, target
                tar.addfile(link)
        name = f"glovebox-bench:{os.getpid()}"
        self.engine.api.import_image_from_data(archive.getvalue(), *name.split(":"))
        self.callback(self.engine.images.remove, name, force=True)
        return name


def _environment(venv: Path, lock: Path) -> Path:
    _uv("venv", "--clear", "--no-project", "--python", sys.executable, venv)
    _uv("pip", "install", "--python", venv, "--compile-bytecode", "--require-hashes", "-r", lock)
    return venv


def _uv(*arguments: str | Path) -> None:
    must(Path(sys.executable).with_name("uv"), *arguments)
