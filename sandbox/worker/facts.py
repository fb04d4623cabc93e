"""What the sandbox looks like from inside, gathered before any repository code has run."""

import ctypes
import os
import re
import resource
from typing import Any

from sandbox.worker import kernel

_READ_ALL = 3
_CGROUP_FILES = {
    "memory": ("memory.max", "memory/memory.limit_in_bytes"),
    "pids": ("pids.max", "pids/pids.max"),
}


def gather(env: dict[str, str], shell: str | None, own_limits: dict[str, Any] | None) -> dict[str, Any]:
    status = dict(re.findall(r"(?m)^(\w+):\s*(.*)$", kernel.text("/proc/self/status")))
    limits = own_limits or {name: _cgroup_limit(name) for name in _CGROUP_FILES}
    return {
        "kernel": os.uname().release,
        "uid": os.geteuid(),
        "root_outside": _root_outside(),
        "gid": os.getegid(),
        "groups": os.getgroups(),
        "capabilities": int(status["CapPrm"], 16) | int(status["CapEff"], 16),
        "no_new_privileges": bool(kernel.prctl(kernel.PR_GET_NO_NEW_PRIVS)),
        "seccomp": bool(kernel.prctl(kernel.PR_GET_SECCOMP)),
        "worker_shielded": not kernel.prctl(kernel.PR_GET_DUMPABLE),
        "processes": len(kernel.pids()),
        "interfaces": _interfaces(),
        "writable": _writable_mounts(),
        "environment": sorted(env),
        "shell": shell,
        "limits_enforced_by": "worker" if own_limits else "cgroup",
        "limits": {name: limits[name] for name in _CGROUP_FILES}
        | {"file_size": resource.getrlimit(resource.RLIMIT_FSIZE)[1], "tmp": _size("/tmp")},
    }


def is_gvisor() -> bool:
    log = ctypes.create_string_buffer(4096)
    try:
        kernel.call("klogctl", _READ_ALL, ctypes.addressof(log), len(log))
    except OSError:
        return False
    return b"Starting gVisor" in log.raw


def _root_outside() -> int | None:
    """Return the user that this namespace's root is on the machine, or None if it has no root."""
    ranges = map(str.split, kernel.text("/proc/self/uid_map").splitlines())
    return next((int(outside) for inside, outside, _ in ranges if inside == "0"), None)


def _interfaces() -> list[str]:
    names = re.findall(r"(?m)^\s*(\S+):", kernel.text("/proc/net/dev"))
    routes = (kernel.text("/proc/net/route") + kernel.text("/proc/net/ipv6_route")).split()
    # A kernel with tunnel drivers puts a dead device for each (sit0, tunl0) in every namespace.
    return sorted(name for name in names if name == "lo" or name in routes)


def _writable_mounts() -> list[str]:
    mounts = [line.split() for line in kernel.text("/proc/self/mountinfo").splitlines()]
    places = {fields[4] for fields in mounts if "ro" not in fields[5].split(",")}
    paths = (re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), place) for place in places)
    return sorted(path for path in paths if _is_writable(path))


def _is_writable(path: str) -> bool:
    if re.match(r"/(proc|dev|sys)(/|$)", path):
        return path != "/dev" and os.path.isdir(path) and os.access(path, os.W_OK)
    try:
        return not os.statvfs(path).f_flag & os.ST_RDONLY
    except OSError:
        return False  # hidden by a later mount


def _cgroup_limit(limit: str) -> int | None:
    value = "".join(kernel.text(f"/sys/fs/cgroup/{name}") for name in _CGROUP_FILES[limit]).strip()
    return int(value) if value.isdigit() else None


def _size(path: str) -> int:
    found = os.statvfs(path)
    return found.f_blocks * found.f_frsize
