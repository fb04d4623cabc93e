"""Removes what killed runs left in the Docker engine."""

import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from sandbox.backends import engine, images
from sandbox.backends.docker import labels, overlay_volume
from sandbox.deps.toolchain import root_links
from sandbox.spec import Overlay


def remove_containers(environ: Mapping[str, str], has_ended: Callable[[Path], bool]) -> None:
    """Remove this user's containers and volumes whose scratch folder belongs to a run that has ended."""
    mine = {"label": f"{engine.OWNER}={engine.owner()}"}
    with engine.connect(environ) as api, suppress(*engine.FAILURES):
        for container in api.containers(all=True, filters=mine):
            if has_ended(Path(container["Labels"][engine.LABEL])):
                with suppress(*engine.FAILURES):  # another run may be removing it too
                    api.remove_container(container["Id"], v=True, force=True)
        for volume in api.volumes(mine)["Volumes"] or ():
            if has_ended(Path(volume["Labels"][engine.LABEL])):
                with suppress(*engine.FAILURES):
                    api.remove_volume(volume["Name"])


def mount_once(environ: Mapping[str, str], work: Path) -> None:
    """Mount an overlay on this work folder, which clears the file of root's that a deletion left there."""
    with engine.connect(environ) as api, suppress(*engine.FAILURES):
        lower, upper = Path(tempfile.mkdtemp(dir=work.parent)), work.with_name("upper")
        volume = overlay_volume(Overlay((lower,), upper, work, "/glovebox"), labels(work))
        volume["VolumeOptions"]["NoCopy"] = False  # so it is mounted when the container is created
        config = {"Image": images.empty(api, root_links()), "Cmd": ["none"], "Labels": labels(work)}
        config["HostConfig"] = {"Mounts": [volume], "NetworkMode": "none"}
        created = api.create_container_from_config(config)  # type: ignore[no-untyped-call]
        api.remove_container(created["Id"], v=True, force=True)
