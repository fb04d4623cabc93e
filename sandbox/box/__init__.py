"""One running sandbox: commands and files, the same on every backend."""

import io
import os
import shutil
import sys
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

from sandbox import backends
from sandbox.backends.interpreter import worker_source
from sandbox.backends.overlays import OverlayRefused, as_copies
from sandbox.backends.process import Process, temporary_folders
from sandbox.box.channel import Channel, ChannelBroken, ChannelClosed
from sandbox.box.disk import DiskFull, DiskWatch
from sandbox.box.probe import Probe, judge
from sandbox.config import SandboxConfig
from sandbox.errors import BadInput, SandboxDied
from sandbox.repo.scratch import temp_folders
from sandbox.spec import Limits, SandboxSpec
from sandbox.worker.wire import LINES_LIMIT, TEXT_LIMIT, FileFault

__all__ = [
    "Completed",
    "DiskFull",
    "FileFault",
    "Place",
    "Probe",
    "Sandbox",
    "check_backend",
    "default_image",
    "size_limits",
]

_START_SECONDS = 60
_FILE_SECONDS = 60
_GRACE_SECONDS = 15  # beyond a call's own timeout, before the worker counts as hung
_EXIT_SECONDS = 30
_ENGINE_TASKS = (
    1024  # a rootless engine's own threads count against the rlimit; polling holds the exact limit
)
_UTF8 = 4
_GIB = 1 << 30


@dataclass(frozen=True)
class Completed:
    status: int | None
    output: str
    timed_out: bool
    seconds: float
    out_of_memory: bool


@dataclass(frozen=True)
class Place:
    path: str
    kind: Literal["file", "folder", "other", "missing"]
    size: int


def check_backend(config: SandboxConfig, environ: Mapping[str, str] = os.environ) -> str | None:
    """Raise a Problem if these settings cannot work here. Returns the id of `image`, pulled if missing."""
    needs = (
        ("image", config.image, ("docker", "gvisor")),
        ("services", config.services, ("docker",)),
        ("network", config.network != "none", ("docker",)),
    )
    for setting, used, supported in needs:
        if used and config.backend not in supported:
            raise BadInput(
                f"The {config.backend} sandbox cannot offer `{setting}`.",
                f"Set `sandbox` to {' or '.join(supported)}, or leave `{setting}` out.",
            )
    return backends.load(config.backend).check(config, environ)


def default_image(config: SandboxConfig, environ: Mapping[str, str] = os.environ) -> str | None:
    """Return the image to use, or None for the runner's toolchain, which works only on Linux."""
    if config.image or sys.platform == "linux":
        return config.image
    from sandbox.backends import engine, images

    with engine.connect(environ) as api, engine.doing("build the sandbox's image"):
        return images.ready_made(api)


def size_limits(config: SandboxConfig, environ: Mapping[str, str] = os.environ) -> Limits:
    """Return the settings' limits, and for the others, what suits this machine."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    cpus = os.cpu_count() or 1
    free = shutil.disk_usage(temp_folders(environ)[-1]).free
    return Limits(
        memory=config.memory or max(memory * 3 // 4 // _GIB, 1) * _GIB,
        cpus=min(config.cpus or cpus, cpus),
        pids=config.pids or max(2048, 256 * cpus),
        disk=config.disk or max(min(free // 2 // _GIB, 20), 1) * _GIB,
    )


class Sandbox:
    """A running sandbox. Every method raises SandboxDied once the sandbox is gone."""

    probe: Probe

    def __init__(self, spec: SandboxSpec, process: Process) -> None:
        self.spec = spec
        self._process = process
        self._channel = Channel(process)
        self._calling = threading.Lock()
        self._closing = threading.Lock()
        self._closed = False
        written = [bind.source for bind in spec.binds if bind.writable] + [o.upper for o in spec.overlays]
        self._disk = DiskWatch(written, spec.limits.disk, self.close)

    @classmethod
    def start(cls, spec: SandboxSpec, environ: Mapping[str, str] = os.environ) -> Self:
        """Start and probe a sandbox. `environ` gives DOCKER_HOST and PATH, and is not passed in."""
        backend, copied = backends.load(spec.backend), False
        try:
            process = backend.launch(spec, environ)
        except OverlayRefused:
            process, copied = backend.launch(as_copies(spec), environ), True
        box = cls(spec, process)
        try:
            box.probe = judge(box._handshake() | {"overlays_copied": copied}, spec, process.extras)
        except BaseException:
            box.close()
            raise
        return box

    def _handshake(self) -> dict[str, Any]:
        spec, limits = self.spec, self.spec.limits
        own = {"memory": limits.memory, "pids": limits.pids, "temporary": list(temporary_folders(limits))}
        extras = self._process.extras
        start = {
            "workspace": spec.workspace,
            "user": None if extras.rootless else (spec.uid, spec.gid),
            "env": dict(spec.env),
            "file_size": limits.disk,
            "own_limits": None if spec.backend == "docker" and extras.cgroups else own,
            "own_filter": spec.backend != "docker" or not extras.strict_filter,
            "foreign_tasks": _ENGINE_TASKS if extras.rootless else 0,
        }
        try:
            facts, _ = self._channel.ask(start, timeout=_START_SECONDS, limit=0, preface=worker_source())
        except ChannelBroken as error:
            raise self._close_with_error(error) from None
        if not facts["shell"]:
            raise BadInput(
                f"The sandbox ({spec.image or 'the toolchain of this machine'}) has neither bash nor sh.",
                "Set `image` to an image that has a shell.",
            )
        return facts

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def run(self, command: str, timeout: float, limit: int = TEXT_LIMIT) -> Completed:
        return self._command("run", command, timeout, limit)

    def finish(self, command: str, timeout: float, limit: int = TEXT_LIMIT) -> Completed:
        """Run the last command. Its status is the sandbox's own, which is read from outside."""
        with self:
            result = self._command("finish", command, timeout, limit)
            status = self._process.wait(_EXIT_SECONDS)
            if status is None or (not result.timed_out and status != result.status):
                raise self._close_with_error(
                    ChannelBroken(f"reported status {result.status} but ended with {status}")
                )
            return result

    def locate(self, path: str) -> Place:
        match self._ask("locate", path=path)[0]:
            case {
                "path": str(real),
                "kind": "file" | "folder" | "other" | "missing" as kind,
                "size": int(size),
            }:
                return Place(real, kind, size)
        raise self._close_with_error(ChannelBroken("sent a malformed reply"))

    def read(self, path: str, limit: int) -> bytes:
        return self._ask("read", most=limit, path=path, limit=limit)[1]

    def read_lines(self, path: str, offset: int, count: int) -> tuple[list[bytes], bool]:
        """Return up to `count` lines from line `offset` (the first is 1), and whether more follow."""
        reply, data = self._ask("read_lines", most=2 * LINES_LIMIT, path=path, offset=offset, count=count)
        return io.BytesIO(data).readlines()[:count], reply.get("more") is True

    def write(self, path: str, data: bytes) -> None:
        """Write the whole file or nothing, even if the sandbox is killed meanwhile."""
        self._ask("write", data, path=path)

    def glob(self, pattern: str, timeout: float) -> str:
        return self._search("glob", timeout, pattern=pattern)

    def grep(
        self, pattern: str, path: str | None, include: str | None, timeout: float, context: int = 0
    ) -> str:
        return self._search("grep", timeout, pattern=pattern, path=path, include=include, context=context)

    def close(self) -> None:
        """End the sandbox and all its processes. Safe from any thread, also during a call."""
        with self._closing:
            if not self._closed:
                self._closed = True
                self._disk.stop()
                self._process.close()

    def _command(self, op: str, command: str, timeout: float, limit: int) -> Completed:
        began = time.monotonic()
        reply, data = self._ask(op, most=limit * _UTF8, timeout=timeout, command=command, limit=limit)
        match reply:
            case {"status": int() | None as status, "out_of_memory": bool(out_of_memory)}:
                output = data.decode(errors="replace")[:limit]
                return Completed(status, output, status is None, time.monotonic() - began, out_of_memory)
        raise self._close_with_error(ChannelBroken("sent a malformed reply"))

    def _search(self, op: str, timeout: float, **fields: Any) -> str:
        _, data = self._ask(op, most=TEXT_LIMIT * _UTF8, timeout=timeout, **fields)
        return data.decode(errors="replace")[:TEXT_LIMIT]

    def _ask(
        self, op: str, data: bytes = b"", *, most: int = 0, timeout: float = _FILE_SECONDS, **fields: Any
    ) -> tuple[dict[str, Any], bytes]:
        request = {"op": op, "timeout": timeout, **fields}
        with self._calling:
            try:
                if self._closed:
                    raise ChannelClosed
                reply, data = self._channel.ask(request, data, timeout=timeout + _GRACE_SECONDS, limit=most)
            except ChannelBroken as error:
                raise self._close_with_error(error) from None
        self._disk.check()
        if self._disk.full:
            raise self._close_with_error(ChannelClosed())
        if "fault" in reply:
            raise FileFault(str(reply["fault"]).encode(errors="replace").decode()[:TEXT_LIMIT])
        return reply, data

    def _close_with_error(self, error: ChannelBroken) -> Exception:
        what, fix = f"The sandbox {error}.", "Run again. If it happens again, run `glovebox doctor`."
        if self._closed:
            what = "The sandbox was closed."
        elif isinstance(error, ChannelClosed):
            status = self._process.wait(_EXIT_SECONDS)
            what = f"The sandbox ended with status {status}. {self._process.complaints()}".strip()
            if self._process.ran_out_of_memory():
                what = f"The sandbox ran out of memory ({self.spec.limits.memory >> 20:,} MB) and ended."
                fix = "Raise `memory`, or run fewer tests at once."
        self.close()
        if self._disk.full:
            return DiskFull(self._disk.cause)
        return SandboxDied(what, fix)
