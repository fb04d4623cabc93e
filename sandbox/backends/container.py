"""One container with its standard streams attached. It removes itself when it ends."""

import socket
import struct
import threading
import time
from contextlib import suppress
from typing import Any

import docker

from sandbox.backends.engine import FAILURES, url
from sandbox.backends.process import COMPLAINT_BYTES, Reader

_STREAM_HEADER = struct.Struct("!BxxxI")
_STDOUT = 1
_REMOVAL_SECONDS = 5
# With StdinOnce the engine closes the container's input when the harness dies, however it dies.
_STREAMS = ("OpenStdin", "StdinOnce", "AttachStdin", "AttachStdout", "AttachStderr")


class Container:
    def __init__(self, api: docker.APIClient, config: dict[str, Any], podman: bool = False) -> None:
        self._podman = podman
        self._api = api
        self._stderr = b""
        self._reader = Reader(self._receive_raw)
        self._status: int | None = None
        self.gone = threading.Event()
        host = config["HostConfig"] | {"AutoRemove": True, "LogConfig": {"Type": "none"}}
        config = config | dict.fromkeys(_STREAMS, True) | {"HostConfig": host}
        self.id: str = api.create_container_from_config(config)["Id"]  # type: ignore[no-untyped-call]
        try:
            self._attached = api.attach_socket(self.id, {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
            self._socket: socket.socket = getattr(self._attached, "_sock", self._attached)
            self._watch_for_removal()
        except BaseException:
            self._remove()
            raise
        try:
            api.start(self.id)
        except BaseException:
            Container.close(self)
            raise

    def _watch_for_removal(self) -> None:
        # The SDK's `wait` blocks, and a container that has removed itself cannot be asked. The engine sends
        # this reply's headers once it is watching, so the exit cannot be missed.
        address = url(self._api, f"containers/{self.id}/wait")
        condition = "next-exit" if self._podman else "removed"  # Podman says 0 of any removed container
        reply = self._api.post(address, params={"condition": condition}, stream=True, timeout=None)

        def watch() -> None:
            with suppress(*FAILURES), reply:
                self._status = reply.json().get("StatusCode")
            self.gone.set()

        threading.Thread(target=watch, daemon=True).start()

    def send(self, data: bytes, timeout: float) -> None:
        self._socket.settimeout(timeout)
        self._socket.sendall(data)

    def receive(self, timeout: float) -> bytes:
        deadline = time.monotonic() + timeout
        with suppress(EOFError):
            while True:
                stream, size = _STREAM_HEADER.unpack(self._reader.take(_STREAM_HEADER.size, deadline))
                chunk = self._reader.take(size, deadline)
                if stream != _STDOUT:
                    self._stderr = (self._stderr + chunk)[-COMPLAINT_BYTES:]
                elif chunk:
                    return chunk
        return b""

    def _receive_raw(self, timeout: float) -> bytes:
        self._socket.settimeout(timeout)
        return self._socket.recv(1 << 16)

    def complaints(self) -> str:
        return self._stderr.decode(errors="replace").strip()

    def wait(self, timeout: float) -> int | None:
        self.gone.wait(timeout)
        return self._status

    def ran_out_of_memory(self) -> bool:
        with suppress(*FAILURES):
            now = int(time.time())
            return any(self._api.events(now - 10, now + 1, {"container": self.id, "event": "oom"}))
        return False

    def close(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        if self._podman or not self.gone.is_set():
            self._remove()
        self.gone.wait(_REMOVAL_SECONDS)
        # The SDK attaches the HTTP response to the stream, and warns if the socket is closed first.
        getattr(self._attached, "_response", self._attached).close()
        self._socket.close()

    def _remove(self) -> None:
        with suppress(*FAILURES):  # it may be removing itself already
            self._api.remove_container(self.id, v=True, force=True)
