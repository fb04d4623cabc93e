"""The Docker engine: reaching it, and explaining its failures."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache

import docker
from docker.errors import APIError, DockerException, NotFound

from sandbox.backends.overlays import OverlayRefused
from sandbox.errors import BadInput, Unavailable

LABEL = "glovebox.scratch"  # on every container and volume; its value is the spec's scratch folder
OWNER = "glovebox.owner"
FAILURES = (DockerException, OSError)  # the errors of `requests` are OSErrors
_TIMEOUT = 120


class NotShared(Unavailable):
    """The engine does not see one of the harness's files."""


@dataclass(frozen=True)
class Traits:
    """How an engine differs from Docker as root."""

    rootless: bool = False  # a container's root is the engine's user, the only one who can write our files
    podman: bool = False
    cgroups: bool = True  # it enforces limits
    apart: bool = False  # it sees the temp folder and the checkout, but not the programs of this machine
    fuse: bool = False  # its storage driver is fuse-overlayfs, which slows each lookup of a path


def traits(environ: Mapping[str, str]) -> Traits:
    return _traits(frozenset(item for item in environ.items() if item[0].startswith("DOCKER_")))


@cache
def _traits(variables: frozenset[tuple[str, str]]) -> Traits:
    with connect(dict(variables)) as api, doing("describe itself"):
        info, parts = api.info(), api.version().get("Components") or ()
    rootless = "name=rootless" in (info.get("SecurityOptions") or ()) or bool(info.get("Rootless"))
    # Without root, only systemd can hand over a cgroup. Podman claims the limits all the same.
    usable = not rootless or (info.get("CgroupDriver"), info.get("CgroupVersion")) == ("systemd", "2")
    return Traits(
        rootless=rootless,
        podman=any("Podman" in part["Name"] for part in parts),
        cgroups=usable and bool(info.get("MemoryLimit") and info.get("PidsLimit")),
        fuse=info.get("Driver") == "fuse-overlayfs",
    )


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
        runtime = environ.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}"
        for own in (f"{runtime}/docker.sock", f"{runtime}/podman/podman.sock"):
            if not environ.get("DOCKER_HOST") and os.path.exists(own):
                raise Unavailable(
                    f"Docker does not answer at {where}, but this user has an engine of their own.",
                    f"Set DOCKER_HOST=unix://{own}",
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
        if "lowerdir=" in why or "mounting volume" in why:  # in Docker's words, and in Podman's
            raise OverlayRefused(why) from None
        _, missing, path = why.partition("bind source path does not exist: ")
        if missing and os.path.exists(path):
            raise NotShared(
                f"The Docker engine cannot see {path}: it runs beside the job (Docker-in-Docker), "
                "Glovebox runs in a container, or the engine is on another machine.",
                "With Docker-in-Docker, name an image that has your tools in `image`, and give the step "
                "`env: {TMPDIR: '${{ runner.temp }}'}`. In a job with a container, remove `container:` and "
                "name that image in `image`. With user namespaces, `sandbox: bubblewrap` works too.",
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
