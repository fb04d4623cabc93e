"""One container with its standard streams attached. It removes itself when its input closes."""

import socket
import struct
import threading
import time
from contextlib import suppress
from typing import Any

import docker
from docker.errors import DockerException
from requests import RequestException

from sandbox.backends.process import Ending

_STREAM_HEADER = struct.Struct("!BxxxI")
_STDOUT = 1
_COMPLAINT_BYTES = 2000
_REMOVAL_SECONDS = 5
_FAILURES = (DockerException, RequestException, OSError, ValueError)


class Container:
    def __init__(self, api: docker.APIClient, config: dict[str, Any]) -> None:
        self._api = api
        self._born = int(time.time()) - 1
        self._stderr = b""
        self._buffer = bytearray()
        self._status: int | None = None
        self._gone = threading.Event()
        # With StdinOnce the engine closes the input when the harness dies, however it dies.
        streams = dict.fromkeys(
            ("OpenStdin", "StdinOnce", "AttachStdin", "AttachStdout", "AttachStderr"), True
        )
        host = config["HostConfig"] | {"AutoRemove": True, "LogConfig": {"Type": "none"}}
        self.id: str = api.create_container_from_config(config | streams | {"HostConfig": host})["Id"]
        try:
            self._attached = api.attach_socket(
                self.id, dict.fromkeys(("stdin", "stdout", "stderr", "stream"), 1)
            )
            self._socket: socket.socket = getattr(self._attached, "_sock", self._attached)
            self._watch_for_removal()
            api.start(self.id)
        except BaseException:
            self._remove()
            raise

    def _watch_for_removal(self) -> None:
        # The SDK's `wait` blocks, and a container that has removed itself cannot be asked. The engine sends
        # this reply's headers once it is watching, so nothing can be missed.
        url = f"{self._api.base_url}/v{self._api.api_version}/containers/{self.id}/wait"
        reply = self._api.post(url, params={"condition": "removed"}, stream=True, timeout=None)

        def watch() -> None:
            with suppress(*_FAILURES), reply:
                self._status = reply.json().get("StatusCode")
            self._gone.set()

        threading.Thread(target=watch, daemon=True).start()

    def send(self, data: bytes, timeout: float) -> None:
        self._socket.settimeout(timeout)
        self._socket.sendall(data)

    def receive(self, timeout: float) -> bytes:
        deadline = time.monotonic() + timeout
        while header := self._take(_STREAM_HEADER.size, deadline):
            stream, size = _STREAM_HEADER.unpack(header)
            chunk = self._take(size, deadline)
            if stream != _STDOUT:
                self._stderr = (self._stderr + chunk)[-_COMPLAINT_BYTES:]
            elif chunk:
                return chunk
        return b""

    def _take(self, size: int, deadline: float) -> bytes:
        while len(self._buffer) < size:
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError
            self._socket.settimeout(left)
            if not (chunk := self._socket.recv(1 << 16)):
                return b""
            self._buffer += chunk
        taken = bytes(self._buffer[:size])
        del self._buffer[:size]
        return taken

    def complaints(self) -> str:
        return self._stderr.decode(errors="replace").strip()

    def wait(self, timeout: float) -> Ending:
        self._gone.wait(timeout)
        return Ending(self._status, self._status not in (0, 1) and self._ran_out_of_memory())

    def _ran_out_of_memory(self) -> bool:
        with suppress(*_FAILURES):
            filters = {"container": self.id, "event": "oom"}
            return any(self._api.events(self._born, f"{time.time():.6f}", filters))  # type: ignore[arg-type]
        return False

    def close(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        if not self._gone.is_set():
            self._remove()
            self._gone.wait(_REMOVAL_SECONDS)
        self._attached.close()
        self._socket.close()

    def _remove(self) -> None:
        with suppress(*_FAILURES):  # it may be removing itself already
            self._api.remove_container(self.id, v=True, force=True)
