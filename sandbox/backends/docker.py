"""The Docker backend."""

from collections.abc import Mapping
from typing import Any

from sandbox.backends import engine
from sandbox.backends.container import Container
from sandbox.backends.mounts import overlay_options
from sandbox.backends.process import Process, temporary_folders
from sandbox.config import SandboxConfig
from sandbox.interpreter import interpreter
from sandbox.spec import Overlay, SandboxSpec


def check(config: SandboxConfig, environ: Mapping[str, str]) -> None:
    with engine.connect(environ) as api, engine.doing("check the sandbox's settings"):
        if config.image:
            engine.pull_if_missing(api, config.image)


class DockerSandbox(Container):
    def __init__(self, spec: SandboxSpec, environ: Mapping[str, str]) -> None:
        api = engine.connect(environ)
        with engine.doing("start the sandbox"):
            image = spec.image or engine.empty_image(api, spec.links)
            settings = api.inspect_image(image).get("Config") or {}
            names = (entry.partition("=")[0] for entry in settings.get("Env") or ())
            self.image_env = ("HOME", "HOSTNAME", "PATH", *names)
            super().__init__(api, _config(spec, image))

    def close(self) -> None:
        super().close()
        self._api.close()


def launch(spec: SandboxSpec, environ: Mapping[str, str]) -> Process:
    return DockerSandbox(spec, environ)


def _config(spec: SandboxSpec, image: str) -> dict[str, Any]:
    python = interpreter()
    labels = {engine.LABEL: str(spec.scratch)}
    folders = temporary_folders(spec.limits)
    binds = [
        {"Type": "bind", "Source": str(bind.source), "Target": bind.target, "ReadOnly": not bind.writable}
        for bind in (*spec.binds, *python.binds)
    ]
    return {
        "Image": image,
        # The worker is the init. Docker's own would hold the channel open where commands can reach it.
        "Entrypoint": python.argv,
        "Cmd": [],
        "WorkingDir": "/",
        "User": f"{spec.uid}:{spec.gid}",
        "Hostname": "glovebox",
        "Labels": labels,
        "Healthcheck": {"Test": ["NONE"]},
        "NetworkDisabled": False,
        "HostConfig": {
            "Init": False,
            "NetworkMode": "host" if spec.online else spec.network,
            "ReadonlyRootfs": True,
            "CapDrop": ["ALL"],
            "SecurityOpt": ["no-new-privileges"],
            "IpcMode": "private",
            "Memory": spec.limits.memory,
            "MemorySwap": spec.limits.memory,
            "NanoCpus": int(spec.limits.cpus * 1e9),
            "PidsLimit": spec.limits.pids,
            "ShmSize": folders.pop("/dev/shm"),
            "Tmpfs": {path: f"exec,mode=1777,size={size}" for path, size in folders.items()},
            "Mounts": [*binds, *(_overlay_volume(overlay, labels) for overlay in spec.overlays)],
        },
    }


def _overlay_volume(overlay: Overlay, labels: dict[str, str]) -> dict[str, Any]:
    """The engine mounts it, so the harness needs no root. Having no name, it goes when the container goes."""
    options = {"type": "overlay", "device": "overlay", "o": overlay_options(overlay)}
    driver = {"Name": "local", "Options": options}
    return {
        "Type": "volume",
        "Target": overlay.target,
        "VolumeOptions": {"NoCopy": True, "Labels": labels, "DriverConfig": driver},
    }
