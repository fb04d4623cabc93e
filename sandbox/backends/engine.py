"""The Docker engine: reaching it, and explaining its failures."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

import docker
from docker.errors import APIError, DockerException, NotFound

from sandbox.backends.overlays import OverlayRefused
from sandbox.errors import BadInput, Unavailable

LABEL = "glovebox.scratch"  # on every container and volume; its value is the spec's scratch folder
OWNER = "glovebox.owner"
FAILURES = (DockerException, OSError)  # the errors of `requests` are OSErrors
_TIMEOUT = 120


def connect(environ: Mapping[str, str]) -> docker.APIClient:
    try:
        # The SDK takes an empty mapping to mean os.environ.
        return docker.from_env(environment={"DOCKER_HOST": "", **environ}, timeout=_TIMEOUT).api
    except FAILURES as error:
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


def owner() -> str:
    """Name this user and this view of the file system. Jobs in several containers may share one engine."""
    mounts = ""
    with suppress(OSError):  # only Linux has it
        mounts = os.readlink("/proc/self/ns/mnt")
    return f"{os.geteuid()}@{os.uname().nodename}/{mounts}"


def url(api: docker.APIClient, path: str) -> str:
    return f"{api.base_url}/v{api.api_version}/{path}"


def reason(error: Exception) -> str:
    return str(error.explanation if isinstance(error, APIError) else error)


@contextmanager
def doing(what: str) -> Iterator[None]:
    """Turn the SDK's errors into one that a person can act on."""
    try:
        yield
    except FAILURES as error:
        why = reason(error)
        if "lowerdir=" in why:
            raise OverlayRefused(why) from None
        _, missing, path = why.partition("bind source path does not exist: ")
        if missing and os.path.exists(path):
            raise Unavailable(
                f"The Docker engine cannot see {path}: Glovebox runs in a container, or on another machine.",
                "Run the job on the runner itself (remove `container:`) and name your image in `image`.",
            ) from None
        raise Unavailable(
            f"Docker could not {what}: {why}", "Check the engine with `docker info` and `glovebox doctor`."
        ) from None


def require_internal(api: docker.APIClient, network: str) -> None:
    fix = "Leave `network` out, or name one made with `docker network create --internal NAME`."
    try:
        found = api.inspect_network(network)
    except NotFound:
        raise BadInput(f"Docker has no network named {network}.", fix) from None
    if not found.get("Internal"):
        raise BadInput(f"The network {network} is not internal, so the sandbox would have a way out.", fix)
