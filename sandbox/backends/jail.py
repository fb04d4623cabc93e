"""What bubblewrap, Firejail and nsjail share: a child process of the harness, with no engine between."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any

from sandbox.backends import stage
from sandbox.backends.interpreter import interpreter
from sandbox.backends.overlays import OverlayRefused, clear_work, mount_options
from sandbox.backends.process import COMPLAINT_BYTES, Extras, temporary_folders
from sandbox.errors import Unavailable
from sandbox.spec import Bind, SandboxSpec
from sandbox.worker import kernel

_STAGE = (
    "import sys; sys.path.append(sys.argv[1]); from sandbox.backends.stage import main; main(sys.argv[2])"
)
_START_SECONDS = 60
_EXIT_SECONDS = 0.5
_KILL_SECONDS = 5


def find_program(name: str, remedy: str, environ: Mapping[str, str], workspace: str | None) -> str:
    if sys.platform != "linux":
        raise Unavailable(f"{name} runs only on Linux.", "Set `sandbox: docker`.")
    # PATH may hold a folder of the repository's, whose code must never run outside a sandbox.
    folders = [
        folder
        for folder in (*os.get_exec_path(environ), "/usr/bin")
        if os.path.isabs(folder) and not (workspace and Path(folder).resolve().is_relative_to(workspace))
    ]
    if not (found := shutil.which(name, path=os.pathsep.join(folders))):
        raise Unavailable(f"{name} is not installed.", f"{remedy}, or set `sandbox: docker`.")
    return os.path.realpath(found)


class Jail:
    """A sandbox that runs as a child process.

    `around` is a program that starts the stage; `within` is one that the stage starts.
    With a root harness the stage becomes the sandbox's user, unless `within` changes user by itself.
    """

    extras = Extras(variables=("PWD", "LC_CTYPE"))

    def __init__(
        self,
        spec: SandboxSpec,
        around: Sequence[str] = (),
        within: Sequence[str] = (),
        changes_user: bool = False,
    ) -> None:
        self._overlays = spec.overlays
        self._folder = Path(tempfile.mkdtemp(prefix="jail-", dir=spec.scratch))
        (self._folder / "plan.json").write_text(
            json.dumps(_plan(spec, within) | {"changes_user": changes_user})
        )
        self._errors = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        self._socket, theirs = socket.socketpair()
        self._ended = threading.Event()
        python = (os.path.realpath(sys.executable), "-I", "-S", "-X", "utf8", "-c", _STAGE)
        argv = [*around, *python, str(Path(stage.__file__).parents[2]), str(self._folder)]
        started: Future[subprocess.Popen[bytes]] = Future()
        threading.Thread(target=self._parent, args=(argv, theirs, started), daemon=True).start()
        try:
            self._child = started.result()
            staged = self.receive(_START_SECONDS)
        except OSError as error:
            staged = b""
            self._errors.write(str(error).encode())
        if staged != stage.BUILT:
            self._fail(spec, staged)

    def _parent(
        self, argv: list[str], stream: socket.socket, started: Future[subprocess.Popen[bytes]]
    ) -> None:
        """Start the child and wait for it. The kernel kills it if the thread that started it ends."""
        env = {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ}
        try:
            with stream:
                # In its own session it does not get the terminal's Ctrl-C, and cannot type into the terminal.
                child = subprocess.Popen(
                    argv,
                    stdin=stream.fileno(),
                    stdout=stream.fileno(),
                    stderr=self._errors,
                    env=env,
                    cwd="/",
                    start_new_session=True,
                )
        except OSError as error:
            started.set_exception(error)
        else:
            started.set_result(child)
            child.wait()
        self._ended.set()

    def _fail(self, spec: SandboxSpec, staged: bytes) -> None:
        self._ended.wait(_EXIT_SECONDS)
        why = self.complaints()
        self.close()
        if staged == stage.NO_OVERLAY:
            raise OverlayRefused(why)
        raise Unavailable(
            f"The {spec.backend} sandbox could not be set up: {why}",
            "It needs Linux 5.14 or later, with user namespaces. On Ubuntu 24.04 and later, run "
            "`sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`. Or set `sandbox: docker`.",
        )

    def send(self, data: bytes, timeout: float) -> None:
        self._socket.settimeout(timeout)
        self._socket.sendall(data)

    def receive(self, timeout: float) -> bytes:
        self._socket.settimeout(timeout)
        return self._socket.recv(1 << 16)

    def complaints(self) -> str:
        with suppress(ValueError):  # closed meanwhile
            self._errors.seek(max(0, self._errors.seek(0, os.SEEK_END) - COMPLAINT_BYTES))
            return self._errors.read(COMPLAINT_BYTES).decode(errors="replace").strip()
        return ""

    def wait(self, timeout: float) -> int | None:
        if not self._ended.wait(timeout):
            return None
        status = self._child.returncode
        return status if status >= 0 else 128 - status

    def ran_out_of_memory(self) -> bool:
        return False  # the worker kills a command instead

    def close(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        if not self._ended.is_set():
            # The program's child is the namespace's init. The kernel reports its end once all else has ended.
            pid = self._child.pid
            for init in kernel.text(f"/proc/{pid}/task/{pid}/children").split():
                with suppress(OSError):
                    os.kill(int(init), signal.SIGKILL)
            if not self._ended.wait(_KILL_SECONDS):
                self._child.kill()
        self._socket.close()
        self._errors.close()
        shutil.rmtree(self._folder, ignore_errors=True)
        for overlay in self._overlays:
            clear_work(overlay.work)


def _bind_mount(bind: Bind) -> tuple[str, str, str]:
    kind = "rw" if bind.writable else "ro"
    return kind, bind.target, str(bind.source)


def _plan(spec: SandboxSpec, within: Sequence[str]) -> dict[str, Any]:
    python = interpreter()
    owned = f"mode=1777,uid={spec.uid},gid={spec.gid}"  # root would look like a stranger from inside
    mounts = [
        *(("tmpfs", path, f"{owned},size={size}") for path, size in temporary_folders(spec.limits).items()),
        *map(_bind_mount, (*spec.binds, *python.binds)),
        *(("overlay", overlay.target, mount_options(overlay)) for overlay in spec.overlays),
    ]
    return {
        "uid": spec.uid,
        "gid": spec.gid,
        "links": dict(spec.links),
        "mounts": sorted(mounts, key=lambda mount: mount[1].count("/")),
        "within": list(within),
        "worker": python.argv,
    }
