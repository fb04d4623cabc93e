"""The images that sandboxes and services start from."""

import hashlib
import io
import json
import tarfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import docker
from docker.errors import DockerException, NotFound

from sandbox.backends.engine import reason
from sandbox.errors import BadInput, Unavailable


def find(api: docker.APIClient, name: str) -> dict[str, Any] | None:
    try:
        found: dict[str, Any] = api.inspect_image(name)  # type: ignore[no-untyped-call]
    except NotFound:
        return None
    return found | {"Config": found.get("Config") or {}}


def fetch(api: docker.APIClient, name: str) -> dict[str, Any]:
    """Return the image's description, after pulling it if it is missing."""
    try:
        if found := find(api, name):
            return found
        # A pull that fails half way still answers 200.
        reasons = [line["error"] for line in api.pull(name, stream=True, decode=True) if "error" in line]
        if found := find(api, name):
            return found
    except DockerException as error:
        reasons = [reason(error)]
    raise BadInput(
        f"The image {name} is not here and could not be pulled: {' '.join(reasons)}",
        "Check its name and tag. For a private image, run `docker login` in an earlier step.",
    )


def empty(api: docker.APIClient, links: Mapping[str, str]) -> str:
    """Return the name of an image that holds only these symbolic links, and make it if it is missing."""
    tag = _tag(json.dumps(sorted(links.items())).encode())
    if not find(api, f"glovebox-empty:{tag}"):
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            # Older engines make the folders that an archive leaves out with mode 600.
            for name in sorted({"/glovebox"} | {str(up) for path in links for up in Path(path).parents[:-1]}):
                folder = tarfile.TarInfo(name.lstrip("/"))
                folder.type, folder.mode = tarfile.DIRTYPE, 0o755
                tar.addfile(folder)
            for path, target in links.items():
                link = tarfile.TarInfo(path.lstrip("/"))
                link.type, link.linkname = tarfile.SYMTYPE, target
                tar.addfile(link)
        api.import_image_from_data(archive.getvalue(), f"glovebox-empty:{tag}")  # Podman ignores `tag=`
    return f"glovebox-empty:{tag}"


def ready_made(api: docker.APIClient, arguments: Mapping[str, str] | None = None) -> str:
    """Return the name of the image of Glovebox's own Dockerfile, and build it if it is missing."""
    package = Path(__file__).parents[1]
    # A wheel has it in the package, and a checkout at its top.
    recipe = next(path for path in (package / "Dockerfile", package.parent / "Dockerfile") if path.exists())
    name = f"glovebox-sandbox:{_tag(recipe.read_bytes() + json.dumps(arguments).encode())}"
    if not find(api, name):
        with recipe.open("rb") as file:
            steps = api.build(
                fileobj=file,
                tag=name,
                buildargs=dict(arguments or {}),
                network_mode="host",
                forcerm=True,
                rm=True,
                decode=True,
            )
            if errors := [step["error"] for step in steps if "error" in step]:
                raise Unavailable(
                    f"The sandbox's image could not be built: {errors[0]}",
                    "Check that Docker can reach the network, or set `image`.",
                )
    return name


def _tag(recipe: bytes) -> str:
    return hashlib.sha256(recipe).hexdigest()[:16]
