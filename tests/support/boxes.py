"""Sandboxes made by hand, without a repository or a workspace."""

import os
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from sandbox.box import Sandbox
from sandbox.spec import Bind, Limits, Overlay, SandboxSpec

MB = 1 << 20
UID, GID = (os.getuid(), os.getgid()) if os.getuid() else (10001, 10001)
WORKSPACE = "/work/my project"
LIMITS = Limits(memory=160 * MB, cpus=2, pids=24, disk=32 * MB)
_SYSTEM = [path for name in ("usr", "bin", "sbin", "lib", "lib64") if (path := Path("/", name)).exists()]


def owned_folder(path, files=()):
    """A folder, with files, that belongs to the sandbox's user."""
    path.mkdir(exist_ok=True)
    for name, text in dict(files).items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_text(text)
    for entry in (path, *path.rglob("*")):
        os.lchown(entry, UID, GID)
    return path


def make_overlay(folder, *layers):
    lower = tuple(owned_folder(folder / f"lower, {n}: odd", files) for n, files in enumerate(layers))
    owned_folder(folder / "checkout")
    owned_folder(folder / "checkout/deps")
    return Overlay(lower, owned_folder(folder / "upper"), owned_folder(folder / "work"), f"{WORKSPACE}/deps")


def make_spec(backend, folder, *, extra=(), **changes):
    """The workspace is `folder/checkout`. Without an image, the programs are this machine's."""
    system = [] if changes.get("image") else _SYSTEM
    spec = SandboxSpec(
        backend=backend,
        workspace=WORKSPACE,
        uid=UID,
        gid=GID,
        limits=LIMITS,
        scratch=Path(tempfile.mkdtemp(dir=folder)),
        binds=(
            *(Bind(path, str(path)) for path in system if not path.is_symlink()),
            Bind(owned_folder(folder / "checkout"), WORKSPACE, writable=True),
            *extra,
        ),
        links={str(path): os.readlink(path) for path in system if path.is_symlink()},
        env={"HOME": "/tmp", "LANG": "C.UTF-8"} | ({"PATH": "/usr/bin:/bin"} if system else {}),
    )
    return replace(spec, **changes)


def start(backend, folder, **changes):
    return Sandbox.start(make_spec(backend.name, folder, **changes), backend.full_environ)


def output(box, command, timeout=60):
    done = box.run(command, timeout)
    assert done.status == 0, done
    return done.output


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
