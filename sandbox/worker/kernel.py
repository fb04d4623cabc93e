"""The system calls and /proc files that the standard library does not wrap."""

import ctypes
import os
from collections import namedtuple
from contextlib import suppress

PR_SET_PDEATHSIG = 1
PR_GET_DUMPABLE = 3
PR_SET_DUMPABLE = 4
PR_GET_SECCOMP = 21
PR_SET_SECCOMP = 22
PR_SET_CHILD_SUBREAPER = 36
PR_SET_NO_NEW_PRIVS = 38
PR_GET_NO_NEW_PRIVS = 39


Task = namedtuple("Task", "parent threads resident")


def call(name: str, *arguments: int | bytes | None) -> int:
    """Call a function of the C library, and raise if it fails."""
    wide = [ctypes.c_ulong(value) if isinstance(value, int) else value for value in arguments]
    result: int = getattr(ctypes.CDLL(None, use_errno=True), name)(*wide)
    if result == -1:
        number = ctypes.get_errno()
        raise OSError(number, f"{name}: {os.strerror(number)}")
    return result


def prctl(option: int, first: int = 0, second: int | bytes = 0) -> int:
    return call("prctl", option, first, second, 0, 0)


def kill(pid: int, number: int) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, number)


def text(path: str) -> str:
    """Return a file of /proc or /sys, or "" if this kernel lacks it."""
    try:
        with open(path, "rb", buffering=0) as file:
            return os.fsdecode(file.readall())
    except OSError:
        return ""


def pids() -> set[int]:
    return {int(name) for name in os.listdir("/proc") if name.isdigit()}


def tasks() -> dict[int, Task]:
    """Return the running processes, except this one and PID 1."""
    found = {}
    for pid in pids() - {1, os.getpid()}:
        # The second field is a name, which may hold spaces and brackets.
        fields = text(f"/proc/{pid}/stat").rpartition(")")[2].split()
        # A process whose first thread has ended shows as a zombie while its other threads run.
        if fields and (fields[0] != "Z" or int(fields[17]) > 1):
            found[pid] = Task(int(fields[1]), int(fields[17]), int(fields[21]) * os.sysconf("SC_PAGE_SIZE"))
    return found


def oom_kills() -> int:
    report = text("/sys/fs/cgroup/memory.events") or text("/sys/fs/cgroup/memory/memory.oom_control")
    return sum(int(line.split()[1]) for line in report.splitlines() if line.startswith("oom_kill "))
