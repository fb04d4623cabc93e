"""Takes requests on standard input until it closes, then exits, which ends the sandbox."""

import json
import os
import resource
import select
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sandbox.worker import facts, files, kernel, search, seccomp
from sandbox.worker.limits import enforce_limits
from sandbox.worker.shell import Shell
from sandbox.worker.wire import PREFIX, FileFault, pack

_LAST_EARLY_PID = 100
_ALARM_SECONDS = 0.2

Reply = tuple[dict[str, Any], bytes]


def main() -> None:
    if os.getpid() > _LAST_EARLY_PID:
        sys.exit("The worker signals every process that it sees, so it runs only in a PID namespace.")
    token, start, _ = _receive()
    inherited = (entry.partition("=") for entry in kernel.text("/proc/self/environ").split("\0") if entry)
    env = {name: value for name, _, value in inherited} | start["env"]
    if os.getuid() == 0 and start["user"]:
        _switch_user(*start["user"])
    _protect_worker(start["file_size"])
    gvisor = facts.is_gvisor()
    if own := start["own_limits"]:  # the backend has no cgroup to offer
        _lower_limit(resource.RLIMIT_NPROC, own["pids"] + start["foreign_tasks"])
    if start["own_filter"]:
        seccomp.install()
    try:
        os.chdir(start["workspace"])
    except OSError as error:
        sys.exit(f"Its user cannot enter the workspace: {error}")
    shell = Shell(env, lambda: bool(own) and enforce_limits(**own, gvisor=gvisor))
    _send(token, {"gvisor": gvisor, **facts.gather(env, shell.path, own)}, b"")
    while True:
        shell.idle()
        _, request, data = _receive()
        fields, data = _answer(shell, request, data)
        _send(token, fields, data)
        if request["op"] == "finish":
            os._exit(1 if fields["status"] is None else fields["status"])


def _switch_user(uid: int, gid: int) -> None:
    for stream in (0, 1, 2):
        os.fchmod(stream, 0o600)
    os.setgroups([])
    os.setgid(gid)
    os.setuid(uid)


def _protect_worker(file_size: int) -> None:
    # Commands have the worker's uid. This is what closes its /proc/PID/fd, its memory and ptrace to them.
    kernel.prctl(kernel.PR_SET_DUMPABLE, 0)
    kernel.prctl(kernel.PR_SET_CHILD_SUBREAPER, 1)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    _lower_limit(resource.RLIMIT_CORE, 0)
    _lower_limit(resource.RLIMIT_FSIZE, file_size)
    os.umask(0o022)


def _lower_limit(which: int, most: int) -> None:
    if not 0 <= resource.getrlimit(which)[1] < most:
        resource.setrlimit(which, (most, most))


def _answer(shell: Shell, request: dict[str, Any], data: bytes) -> Reply:
    if request["op"] in ("run", "finish"):
        return shell.run(request["command"], request["timeout"], request["limit"])
    try:
        with _alarm(request["timeout"]):
            return _file_operation(shell, request, data)
    except FileFault as fault:
        return {"fault": str(fault)}, b""
    except TimeoutError:
        return {"fault": f"timed out after {request['timeout']:g} s"}, b""
    except OSError as error:
        return {"fault": f"{request.get('path') or '.'}: {files.explain(error)}"}, b""
    except (
        ValueError,
        RecursionError,
        MemoryError,
    ) as error:  # a NUL in a path, or folders nested too deeply
        return {"fault": str(error) or "out of memory"}, b""


def _file_operation(shell: Shell, request: dict[str, Any], data: bytes) -> Reply:
    match request["op"]:
        case "locate":
            return files.locate(request["path"]), b""
        case "read":
            return {}, files.read(request["path"], request["limit"])
        case "read_lines":
            data, more = files.read_lines(request["path"], request["offset"], request["count"])
            return {"more": more}, data
        case "write":
            files.write(request["path"], data, os.getcwd())
            return {}, b""
        case "glob":
            found = search.glob(shell, request["pattern"], request["timeout"])
        case _:
            arguments = (request[name] for name in ("pattern", "path", "include", "timeout", "context"))
            found = search.grep(shell, *arguments)
    return {}, found.encode(errors="replace")


@contextmanager
def _alarm(seconds: float) -> Iterator[None]:
    """Interrupts the worker's own work, such as a pattern that backtracks forever."""
    deadline = time.monotonic() + seconds

    def check(*_: object) -> None:
        if select.select([sys.stdin], [], [], 0)[0]:
            raise SystemExit(1)
        if time.monotonic() > deadline + _ALARM_SECONDS:
            raise TimeoutError

    signal.signal(signal.SIGALRM, check)
    signal.setitimer(signal.ITIMER_REAL, _ALARM_SECONDS, _ALARM_SECONDS)
    try:
        yield
    finally:
        signal.signal(signal.SIGALRM, lambda *_: None)
        signal.setitimer(signal.ITIMER_REAL, 0)


def _receive() -> tuple[bytes, dict[str, Any], bytes]:
    token, fields_size, data_size = PREFIX.unpack(_read(PREFIX.size))
    return token, json.loads(_read(fields_size)), _read(data_size)


def _read(size: int) -> bytes:
    if len(data := sys.stdin.buffer.read(size)) < size:
        os._exit(1)  # the harness has gone; half a request is never carried out
    return data


def _send(token: bytes, fields: dict[str, Any], data: bytes) -> None:
    sys.stdout.buffer.write(pack(token, fields, data))
    sys.stdout.buffer.flush()
