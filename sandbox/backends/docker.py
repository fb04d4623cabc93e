"""The Docker backend."""

import os
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from docker import APIClient

from sandbox.backends import engine, images
from sandbox.backends.container import Container
from sandbox.backends.interpreter import copied, interpreter
from sandbox.backends.overlays import clear_work, mount_options
from sandbox.backends.process import HOSTNAME, Extras, Process, temporary_folders
from sandbox.backends.services import parse_service
from sandbox.backends.sidecar import READY_SECONDS, Sidecar, readiness
from sandbox.config import SandboxConfig
from sandbox.deps.toolchain import root_links
from sandbox.errors import Unavailable
from sandbox.repo.scratch import scratch_of
from sandbox.spec import Overlay, SandboxSpec

_CPU_PERIOD = 100_000
_USUAL = engine.Traits()


def check(config: SandboxConfig, environ: Mapping[str, str]) -> str | None:
    if engine.traits(environ).rootless and os.geteuid() == 0:
        raise Unavailable(
            "The Docker engine is rootless, so it cannot write to the copies that root makes.",
            "Run Glovebox as the engine's user, or set `sandbox: bubblewrap`.",
        )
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
    api, traits = engine.connect(environ), engine.traits(environ)
    try:
        return DockerSandbox(api, spec, {}, traits)
    except engine.NotShared:
        if not spec.image:
            raise
    return DockerSandbox(api, spec, {}, replace(traits, apart=True))


class DockerSandbox(Container):
    def __init__(
        self, api: APIClient, spec: SandboxSpec, changes: dict[str, Any], traits: engine.Traits = _USUAL
    ) -> None:
        """Start the container and its services. `changes` override entries of its HostConfig."""
        self._overlays = spec.overlays
        self._traits = traits
        self._sidecars: list[Sidecar] = []
        with engine.doing("start the sandbox"):
            if spec.network != "none":
                engine.require_internal(api, spec.network)
            image = images.fetch(api, spec.image or images.empty(api, spec.links))
            variables = [entry.partition("=")[0] for entry in image["Config"].get("Env") or ()]
            folders = [os.path.normpath(path) for path in image["Config"].get("Volumes") or ()]
            if traits.podman:  # it would give /run no size limit
                variables += ["container", "TERM"]
                folders += ["/run"]
            self.extras = Extras(
                image["Id"] if spec.image else None,
                ("HOME", "HOSTNAME", "PATH", *variables),
                tuple(folders),
                rootless=traits.rootless,
                cgroups=traits.cgroups,
                strict_filter=not traits.podman,
            )
            self._config = _config(spec, image["Id"], self.extras.folders, traits)
            self._config["HostConfig"] |= changes
            # The engine takes a third of the start-up time to set up an empty network. The sandbox has a
            # loopback without that step, which only sidecars and an image's /etc/hosts need.
            offline = self._config["HostConfig"]["NetworkMode"] == "none"
            self._config["NetworkDisabled"] = offline and not (spec.services or spec.image)
            self._create(api)
        try:
            self._start_services(spec)
        except BaseException:
            self.close()
            raise

    def _create(self, api: APIClient) -> None:
        with ExitStack() as volumes:
            if self._traits.podman:
                for mount in self._config["HostConfig"]["Mounts"]:
                    if mount["Type"] == "volume":
                        volumes.enter_context(_named(api, mount))
            super().__init__(api, self._config, self._traits.podman)
            self._volumes = volumes.pop_all()

    def _start_services(self, spec: SandboxSpec) -> None:
        if spec.online:  # its loopback is the runner's own
            return
        for service in map(parse_service, spec.services):
            with engine.doing(f"start the service {service.image}"):
                self._sidecars.append(Sidecar(self._api, service, self.id, _shared(spec, self._traits)))
        deadline = time.monotonic() + READY_SECONDS
        for sidecar in self._sidecars:
            sidecar.wait_until_ready(deadline)

    def close(self) -> None:
        super().close()
        for sidecar in self._sidecars:
            sidecar.close()
        if stuck := [overlay for overlay in self._overlays if not clear_work(overlay.work)]:
            # After a deletion the kernel leaves a file of root's there, which only the next mount clears.
            with suppress(*engine.FAILURES):
                Container(self._api, self._config, self._podman).close()
            for overlay in stuck:
                clear_work(overlay.work)
        self._volumes.close()
        self._api.close()


def labels(scratch: Path) -> dict[str, str]:
    """Return the labels by which a later run finds what a killed one left."""
    return {engine.LABEL: str(scratch), engine.OWNER: engine.owner()}


def _shared(spec: SandboxSpec, traits: engine.Traits) -> dict[str, Any]:
    """Return the configuration that a sandbox and its services share."""
    host: dict[str, Any] = {
        "CapDrop": ["ALL"],
        "SecurityOpt": ["no-new-privileges"],
        "IpcMode": "private",
        "CgroupnsMode": "private",
    }
    if traits.cgroups:
        host |= {
            "Memory": spec.limits.memory,
            "MemorySwap": spec.limits.memory,
            # Unlike NanoCpus, a quota may exceed the engine's CPUs, of which a virtual machine has fewer.
            "CpuPeriod": _CPU_PERIOD,
            "CpuQuota": max(1000, int(spec.limits.cpus * _CPU_PERIOD)),
            "PidsLimit": spec.limits.pids,
        }
    return {"Labels": labels(spec.scratch), "Healthcheck": {"Test": ["NONE"]}, "HostConfig": host}


def _config(spec: SandboxSpec, image: str, volumes: tuple[str, ...], traits: engine.Traits) -> dict[str, Any]:
    python, shared = interpreter(), _shared(spec, traits)
    if traits.apart:
        python = copied(python, scratch_of(spec.scratch) or spec.scratch)
    mounts = [
        {"Type": "bind", "Source": str(bind.source), "Target": bind.target, "ReadOnly": not bind.writable}
        for bind in (*spec.binds, *python.binds)
    ] + [overlay_volume(overlay, shared["Labels"], traits.rootless) for overlay in spec.overlays]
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
        "User": "0:0" if traits.rootless else f"{spec.uid}:{spec.gid}",
        "Hostname": HOSTNAME,
        "HostConfig": shared["HostConfig"] | host,
    }


def overlay_volume(overlay: Overlay, labels: dict[str, str], rootless: bool = False) -> dict[str, Any]:
    """Describe an overlay as an anonymous volume, which the engine mounts and removes with the container."""
    options = mount_options(overlay)
    if rootless:
        options += ",userxattr"
    driver = {"Name": "local", "Options": {"type": "overlay", "device": "overlay", "o": options}}
    return {
        "Type": "volume",
        "Target": overlay.target,
        "VolumeOptions": {"NoCopy": True, "Labels": labels, "DriverConfig": driver},
    }


@contextmanager
def _named(api: APIClient, mount: dict[str, Any]) -> Iterator[None]:
    """Make the mount's volume first. Podman ignores an anonymous volume's options, and leaves it empty."""
    options = mount.pop("VolumeOptions")
    mount["Source"] = name = f"glovebox-{uuid.uuid4().hex}"
    api.create_volume(name, "local", options["DriverConfig"]["Options"], options["Labels"])
    try:
        yield
    finally:
        with suppress(*engine.FAILURES):
            api.remove_volume(name, force=True)
