"""The Docker backend."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from docker import APIClient

from sandbox.backends import engine, images
from sandbox.backends.container import Container
from sandbox.backends.interpreter import interpreter
from sandbox.backends.overlays import clear_work, mount_options
from sandbox.backends.process import HOSTNAME, Extras, Process, temporary_folders
from sandbox.backends.services import parse_service
from sandbox.backends.sidecar import READY_SECONDS, Sidecar, readiness
from sandbox.config import SandboxConfig
from sandbox.deps.toolchain import root_links
from sandbox.spec import Overlay, SandboxSpec

_CPU_PERIOD = 100_000


def check(config: SandboxConfig, environ: Mapping[str, str]) -> str | None:
    services = [parse_service(line) for line in config.services]
    with engine.connect(environ) as api, engine.doing("check the sandbox's settings"):
        if config.network != "none":
            engine.require_internal(api, config.network)
        for service in services:
            readiness(service, images.fetch(api, service.image))
        if config.image:
            return str(images.fetch(api, config.image)["Id"])
        # Make it now. Otherwise a run's first sandboxes, which start together, would each make one.
        images.empty(api, root_links())
        return None


def launch(spec: SandboxSpec, environ: Mapping[str, str]) -> Process:
    return DockerSandbox(engine.connect(environ), spec, {})


class DockerSandbox(Container):
    def __init__(self, api: APIClient, spec: SandboxSpec, changes: dict[str, Any]) -> None:
        """Start the container and its services. `changes` override entries of its HostConfig."""
        self._overlays = spec.overlays
        self._sidecars: list[Sidecar] = []
        with engine.doing("start the sandbox"):
            if spec.network != "none":
                engine.require_internal(api, spec.network)
            image = images.fetch(api, spec.image or images.empty(api, spec.links))
            variables = (entry.partition("=")[0] for entry in image["Config"].get("Env") or ())
            self.extras = Extras(
                image["Id"] if spec.image else None,
                ("HOME", "HOSTNAME", "PATH", *variables),
                tuple(map(os.path.normpath, image["Config"].get("Volumes") or ())),
            )
            self._config = _config(spec, image["Id"], self.extras.folders)
            self._config["HostConfig"] |= changes
            # The engine takes a third of the start-up time to set up an empty network. The sandbox has a
            # loopback without that step, which only sidecars and an image's /etc/hosts need.
            offline = self._config["HostConfig"]["NetworkMode"] == "none"
            self._config["NetworkDisabled"] = offline and not (spec.services or spec.image)
            super().__init__(api, self._config)
        try:
            self._start_services(spec)
        except BaseException:
            self.close()
            raise

    def _start_services(self, spec: SandboxSpec) -> None:
        if spec.online:  # its loopback is the runner's own
            return
        for service in map(parse_service, spec.services):
            with engine.doing(f"start the service {service.image}"):
                self._sidecars.append(Sidecar(self._api, service, self.id, _shared(spec)))
        deadline = time.monotonic() + READY_SECONDS
        for sidecar in self._sidecars:
            sidecar.wait_until_ready(deadline)

    def close(self) -> None:
        super().close()
        for sidecar in self._sidecars:
            sidecar.close()
        if stuck := [overlay for overlay in self._overlays if not clear_work(overlay)]:
            # After a deletion the kernel leaves a file of root's there, which only the next mount clears.
            with suppress(*engine.FAILURES):
                Container(self._api, self._config).close()
            for overlay in stuck:
                clear_work(overlay)
        self._api.close()


def labels(scratch: Path) -> dict[str, str]:
    """Return the labels by which a later run finds what a killed one left."""
    return {engine.LABEL: str(scratch), engine.OWNER: engine.owner()}


def _shared(spec: SandboxSpec) -> dict[str, Any]:
    """Return the configuration that a sandbox and its services share."""
    return {
        "Labels": labels(spec.scratch),
        "Healthcheck": {"Test": ["NONE"]},
        "HostConfig": {
            "CapDrop": ["ALL"],
            "SecurityOpt": ["no-new-privileges"],
            "IpcMode": "private",
            "CgroupnsMode": "private",
            "Memory": spec.limits.memory,
            "MemorySwap": spec.limits.memory,
            # Unlike NanoCpus, a quota may exceed the engine's CPUs, of which a virtual machine has fewer.
            "CpuPeriod": _CPU_PERIOD,
            "CpuQuota": max(1000, int(spec.limits.cpus * _CPU_PERIOD)),
            "PidsLimit": spec.limits.pids,
        },
    }


def _config(spec: SandboxSpec, image: str, volumes: tuple[str, ...]) -> dict[str, Any]:
    python, shared = interpreter(), _shared(spec)
    mounts = [
        {"Type": "bind", "Source": str(bind.source), "Target": bind.target, "ReadOnly": not bind.writable}
        for bind in (*spec.binds, *python.binds)
    ] + [overlay_volume(overlay, shared["Labels"]) for overlay in spec.overlays]
    folders = temporary_folders(spec.limits)
    # Docker would give each VOLUME of the image a folder on its own disk, with no limit.
    folders = dict.fromkeys({*volumes} - {mount["Target"] for mount in mounts}, folders["/var/tmp"]) | folders
    host = {
        # The worker is the init. Docker's own would hold the channel open where commands can reach it.
        "Init": False,
        "NetworkMode": "host" if spec.online else spec.network,
        "ReadonlyRootfs": True,
        "ShmSize": folders.pop("/dev/shm"),
        "Tmpfs": {path: f"exec,mode=1777,size={size}" for path, size in folders.items()},
        "Mounts": mounts,
    }
    if spec.network != "none" and not spec.online:
        host["Dns"] = ["127.0.0.1"]  # older engines pass an internal network's queries to the host's resolver
    return shared | {
        "Image": image,
        "Entrypoint": python.argv,
        "WorkingDir": "/",
        "User": f"{spec.uid}:{spec.gid}",
        "Hostname": HOSTNAME,
        "HostConfig": shared["HostConfig"] | host,
    }


def overlay_volume(overlay: Overlay, labels: dict[str, str]) -> dict[str, Any]:
    """Describe an overlay as an anonymous volume, which the engine mounts and removes with the container."""
    driver = {
        "Name": "local",
        "Options": {"type": "overlay", "device": "overlay", "o": mount_options(overlay)},
    }
    return {
        "Type": "volume",
        "Target": overlay.target,
        "VolumeOptions": {"NoCopy": True, "Labels": labels, "DriverConfig": driver},
    }
