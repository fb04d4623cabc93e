"""A service in a container of its own, on one sandbox's loopback."""

import threading
import time
from contextlib import suppress
from typing import Any

import docker

from sandbox.backends import images
from sandbox.backends.container import Container
from sandbox.backends.engine import FAILURES
from sandbox.backends.services import Service
from sandbox.errors import BadInput, Unavailable

READY_SECONDS = 120
_POLL_SECONDS = 0.05
_YEAR = 365 * 86_400
# Servers do not watch their input, so a shell does it for them, and ends the container when the harness dies.
_WATCHDOG = 'exec 3<&0; "$@" >&2 3<&- & service=$!; { read -r _ <&3; kill -9 $service; } & wait $service'
# Entry points start as root, take over a data folder and change user.
_CAPABILITIES = ("CHOWN", "DAC_OVERRIDE", "FOWNER", "KILL", "NET_BIND_SERVICE", "SETGID", "SETUID")


def readiness(service: Service, image: dict[str, Any]) -> str:
    """Return a shell command that succeeds, in the sidecar, once the service is ready."""
    tests = [_listening([port]) for port in service.ports]
    if service.ready:
        tests.append(f"({service.ready}\n)")
    exposed = [int(port[:-4]) for port in image["Config"].get("ExposedPorts") or () if port.endswith("/tcp")]
    if not tests and not exposed:
        raise BadInput(
            f"The service {service.image} exposes no port, so nothing tells when it is ready.",
            "Add `port=N` or `ready='COMMAND'` to its line in `services`.",
        )
    # Images expose more ports than they open, so one of them is enough.
    return " && ".join(tests) or _listening(exposed)


def _listening(ports: list[int]) -> str:
    numbers = "|".join(f"{port:04X}" for port in ports)
    return f"grep -Eqs ':({numbers}) 0+:0000 0A ' /proc/net/tcp /proc/net/tcp6"


class Sidecar(Container):
    def __init__(self, api: docker.APIClient, service: Service, sandbox: str, shared: dict[str, Any]) -> None:
        """Start the service. `shared` has the labels and limits that it takes from the sandbox."""
        image = images.fetch(api, service.image)
        self._image = service.image
        self._readiness = readiness(service, image)
        settings = image["Config"]
        command = [*(settings.get("Entrypoint") or ()), *(service.arguments or settings.get("Cmd") or ())]
        host = shared["HostConfig"] | {"NetworkMode": f"container:{sandbox}", "CapAdd": _CAPABILITIES}
        own = {"Image": image["Id"], "Entrypoint": ["sh", "-c", _WATCHDOG, "sh"], "Cmd": command}
        super().__init__(api, shared | own | {"Env": service.env, "HostConfig": host})
        self._draining = threading.Thread(target=self._drain, daemon=True)
        self._draining.start()

    def _drain(self) -> None:
        with suppress(OSError):
            while self.receive(_YEAR):
                pass

    def wait_until_ready(self, deadline: float) -> None:
        while True:
            with suppress(*FAILURES):  # it is ending, which the next pause finds
                check = self._api.exec_create(self.id, ["sh", "-c", self._readiness])["Id"]
                self._api.exec_start(check, detach=True)
                while (status := self._api.exec_inspect(check)["ExitCode"]) is None:
                    self._pause(deadline)
                if status == 0:
                    return
            self._pause(deadline)

    def _pause(self, deadline: float) -> None:
        if self.gone.wait(_POLL_SECONDS):
            self._draining.join(1)
            what = f"ended with status {self.wait(0)}"
        elif time.monotonic() > deadline:
            what = "did not become ready in time"
        else:
            return
        raise Unavailable(
            f"The service {self._image} {what}. Its last output:\n{self.complaints() or '(none)'}",
            "Check the variables, `port=` and `ready=` on its line in `services`.",
        )
