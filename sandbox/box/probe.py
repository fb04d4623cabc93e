"""Compares what the worker found in the sandbox with the spec, and lists each weakness."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sandbox.backends.process import Extras, temporary_folders
from sandbox.spec import SandboxSpec

_PAGE = 1 << 16  # the kernel rounds sizes to whole pages
_MOST_PROCESSES = 2  # the worker, and Firejail's own init


@dataclass(frozen=True)
class Probe:
    facts: dict[str, Any]
    weaknesses: tuple[str, ...]


def judge(facts: dict[str, Any], spec: SandboxSpec, extras: Extras) -> Probe:
    found = (*_privileges(facts, spec, extras), *_reach(facts, spec, extras), *_limits(facts["limits"], spec))
    return Probe({"backend": spec.backend, "image": extras.image, **facts}, found)


def _privileges(facts: dict[str, Any], spec: SandboxSpec, extras: Extras) -> Iterator[str]:
    user = facts["uid"]
    if user == 0 and extras.rootless:
        user = facts["root_outside"]
    if user == 0:
        yield "it runs as root"
    elif user != spec.uid:
        yield f"it runs as user {user}, not {spec.uid}"
    if facts["capabilities"]:
        yield f"it holds capabilities ({facts['capabilities']:#x})"
    if not facts["no_new_privileges"]:
        yield "a set-uid program could raise its privileges"
    if not facts["seccomp"]:
        yield "no seccomp filter is in force"
    if spec.backend == "gvisor" and not facts["gvisor"]:
        yield "its kernel is not gVisor"
    if not facts["worker_shielded"]:
        yield "commands could reach the worker's pipes and memory"


def _reach(facts: dict[str, Any], spec: SandboxSpec, extras: Extras) -> Iterator[str]:
    if facts["processes"] > _MOST_PROCESSES:
        yield "it sees processes that are not its own"
    outward = [name for name in facts["interfaces"] if name != "lo"]
    if outward and not spec.online and spec.network == "none":
        yield f"it has a network ({', '.join(outward)})"
    allowed = {
        *temporary_folders(spec.limits),
        "/dev/mqueue",
        *extras.folders,
        *(bind.target for bind in spec.binds if bind.writable),
        *(overlay.target for overlay in spec.overlays),
    }
    if extras.rootless:
        allowed.add("/dev/pts")  # its root owns that folder, in which no file can be made
    if writable := sorted(set(facts["writable"]) - allowed):
        yield f"it can write to {', '.join(writable)}"
    if variables := sorted(set(facts["environment"]) - {*spec.env, *extras.variables}):
        yield f"it has variables that were not asked for ({', '.join(variables)})"


def _limits(found: dict[str, int | None], spec: SandboxSpec) -> Iterator[str]:
    asked = {
        "memory": spec.limits.memory + _PAGE,
        "pids": spec.limits.pids,
        "file_size": spec.limits.disk,
        "tmp": temporary_folders(spec.limits)["/tmp"] + _PAGE,
    }
    for name, most in asked.items():
        if not 0 < (found[name] or 0) <= most:
            yield f"its {name.replace('_', ' ')} limit is not in force"
