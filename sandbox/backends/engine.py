"""The Docker engine: reaching it, and the images that a sandbox needs."""

import hashlib
import io
import json
import os
import tarfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import docker
from docker.errors import APIError, DockerException, NotFound
from requests import RequestException

from sandbox.errors import BadInput, Unavailable

LABEL = "glovebox.scratch"  # on every container and volume; its value is the run's scratch folder
_TIMEOUT = 120


def connect(environ: Mapping[str, str]) -> docker.APIClient:
    try:
        return docker.from_env(environment=dict(environ) or {"DOCKER_HOST": ""}, timeout=_TIMEOUT).api
    except (DockerException, RequestException, OSError) as error:
        where = environ.get("DOCKER_HOST") or "its usual socket"
        if "Permission denied" in str(error):
            raise Unavailable(
                f"User {os.getuid()} may not use Docker at {where}.",
                "Add the user to the `docker` group and log in again, or set `sandbox: bubblewrap`.",
            ) from None
        raise Unavailable(
            f"Docker does not answer at {where}.",
            "Install and start Docker, point DOCKER_HOST at a running engine, or set `sandbox: bubblewrap`.",
        ) from None


@contextmanager
def doing(what: str) -> Iterator[None]:
    """Turn the SDK's errors into one that a person can act on."""
    try:
        yield
    except (DockerException, RequestException, OSError) as error:
        reason = str(error.explanation if isinstance(error, APIError) else error)
        _, missing, path = reason.partition("bind source path does not exist: ")
        if missing and os.path.exists(path):
            raise Unavailable(
                f"The Docker engine cannot see {path}: Glovebox runs in a container, or on another machine.",
                "Run the job on the runner itself (remove `container:`) and name your image in `image`.",
            ) from None
        raise Unavailable(
            f"Docker could not {what}: {reason}", "Check the engine with `docker info` and `glovebox doctor`."
        ) from None


def has_image(api: docker.APIClient, name: str) -> bool:
    try:
        return bool(api.inspect_image(name))
    except NotFound:
        return False


def pull_if_missing(api: docker.APIClient, name: str) -> None:
    try:
        if has_image(api, name):
            return
        # A pull that fails half way still answers 200.
        reasons = [line["error"] for line in api.pull(name, stream=True, decode=True) if "error" in line]
    except DockerException as error:
        reasons = [error.explanation if isinstance(error, APIError) else error]
    if reasons:
        raise BadInput(
            f"The image {name} is not here and could not be pulled: {reasons[0]}",
            "Check its name and tag. For a private image, run `docker login` in an earlier step.",
        )


def empty_image(api: docker.APIClient, links: Mapping[str, str]) -> str:
    """An image of nothing but symbolic links, made once for each set of them."""
    digest = hashlib.sha256(json.dumps(sorted(links.items())).encode()).hexdigest()[:16]
    if not has_image(api, f"glovebox-empty:{digest}"):
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            folder = tarfile.TarInfo("glovebox")
            folder.type, folder.mode = tarfile.DIRTYPE, 0o755
            tar.addfile(folder)
            for path, target in links.items():
                link = tarfile.TarInfo(path.lstrip("/"))
                link.type, link.linkname = tarfile.SYMTYPE, target
                tar.addfile(link)
        api.import_image_from_data(archive.getvalue(), repository="glovebox-empty", tag=digest)
    return f"glovebox-empty:{digest}"
