"""The gVisor backend: the Docker backend's container, on a kernel of its own."""

from collections.abc import Mapping
from dataclasses import replace

from docker import APIClient

from sandbox.backends import docker, engine
from sandbox.backends.process import Process
from sandbox.config import SandboxConfig
from sandbox.errors import Unavailable
from sandbox.spec import SandboxSpec

# Docker's limits apply to gVisor as a whole, and would end the sandbox instead of a command. So the worker
# enforces the limits that were asked for, and these leave room above them.
_SPARE_MEMORY = 512 << 20
_SPARE_TASKS = 1024
_HOST_TASKS_PER_TASK = 32


def check(config: SandboxConfig, environ: Mapping[str, str]) -> str | None:
    with engine.connect(environ) as api:
        _runtime(api, online=False)
    return docker.check(config, environ)


def launch(spec: SandboxSpec, environ: Mapping[str, str]) -> Process:
    api = engine.connect(environ)
    memory = spec.limits.memory + _SPARE_MEMORY
    changes = {
        "Runtime": _runtime(api, spec.online),
        "Memory": memory,
        "MemorySwap": memory,
        "PidsLimit": spec.limits.pids * _HOST_TASKS_PER_TASK + _SPARE_TASKS,
        "CapAdd": ["SETUID", "SETGID"],
    }
    # gVisor lets the owner of the worker's pipes open them through /proc. So they are made for its own,
    # virtual root, and the worker changes user before it does anything else.
    return docker.DockerSandbox(api, replace(spec, uid=0, gid=0), changes)


def _runtime(api: APIClient, online: bool) -> str:
    name, network = ("runsc-online", "host") if online else ("runsc", "none")
    with engine.doing("list its runtimes"):
        if name in api.info()["Runtimes"]:
            return name
    purpose = " for `setup` and `prepare`" if online else ""
    raise Unavailable(
        f"Docker has no runtime named {name}, which gVisor needs{purpose}.",
        f"Install gVisor, run `sudo runsc install --runtime={name} -- --network={network}`, "
        "then `sudo systemctl reload docker`.",
    )
