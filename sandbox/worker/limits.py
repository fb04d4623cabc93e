"""The limits on memory and processes, for the backends where no cgroup can enforce them."""

import os
import re
import signal

from sandbox.worker import kernel


def enforce_limits(memory: int, pids: int, temporary: list[str], gvisor: bool) -> bool:
    """Kill what is over the limits. Returns whether something was killed for its memory."""
    tasks = kernel.tasks()
    # An older gVisor ignores RLIMIT_NPROC.
    if (excess := sum(task.threads for task in tasks.values()) - pids) > 0:
        for pid in sorted(tasks)[-excess:]:
            kernel.kill(pid, signal.SIGKILL)
    room = memory - sum(map(_used, temporary))
    sizes = {pid: task.resident for pid, task in tasks.items()}
    if not sizes or sum(sizes.values()) <= room:
        return False
    # Resident sizes count a shared page many times. The true figure is slower to get.
    if gvisor:
        excess = _bytes("/proc/meminfo", "AnonPages") - memory
    else:
        sizes = {pid: _bytes(f"/proc/{pid}/smaps_rollup", "Pss") or size for pid, size in sizes.items()}
        excess = sum(sizes.values()) - room
    out_of_memory = excess > 0
    while sizes and excess > 0:
        kernel.kill(largest := max(sizes, key=sizes.__getitem__), signal.SIGKILL)
        excess -= sizes.pop(largest)
    return out_of_memory


def _used(folder: str) -> int:
    found = os.statvfs(folder)
    return (found.f_blocks - found.f_bfree) * found.f_frsize


def _bytes(path: str, field: str) -> int:
    found = re.search(rf"(?m)^{field}:\s+(\d+) kB", kernel.text(path))
    return int(found[1]) << 10 if found else 0
