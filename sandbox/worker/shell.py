"""Runs commands, and acts as init: it adopts and reaps the processes that they leave behind."""

import os
import select
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from sandbox.worker import kernel
from sandbox.worker.output import Output

_CHUNK = 1 << 16
_PIPE_CAPACITY = 1 << 20  # the most that an unprivileged process can make a pipe hold
_TICK_MS = 50
_CHECK_SHARE = 5  # among many processes, limit checks take at most a fifth of the time
_STDIN = 0
_CANNOT_START = 126


class Shell:
    """`enforce_limits` is called on each tick while commands run, and returns whether memory ran out."""

    def __init__(self, env: dict[str, str], enforce_limits: Callable[[], bool]) -> None:
        self._env = env
        self._enforce_limits = enforce_limits
        self._next_check = 0.0
        self._out_of_memory = False
        self._has_children = False
        self._statuses: dict[int, int | None] = {}
        self._sinks: dict[int, Callable[[bytes], None] | None] = {}
        self.path = self.which("bash") or self.which("sh")
        self._wake, alarm = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(alarm, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        self._poll = select.poll()
        self._poll.register(_STDIN, select.POLLIN)
        self._poll.register(self._wake, select.POLLIN)

    def which(self, name: str) -> str | None:
        folders = ["/usr/bin", "/bin", *self._env.get("PATH", "").split(":")]
        paths = (f"{folder}/{name}" for folder in folders if folder.startswith("/"))
        return next((path for path in paths if os.access(path, os.X_OK)), None)

    def idle(self) -> None:
        """Return when the harness has sent something, or has gone."""
        while not self._step(_TICK_MS if self._has_children else None):
            pass

    def run(self, command: str, timeout: float, limit: int) -> tuple[dict[str, Any], bytes]:
        output = Output(limit)
        earlier = kernel.pids() if self._has_children else set()
        kills, self._out_of_memory = kernel.oom_kills(), False
        status: int | None
        try:
            pid = self._spawn([self.path or "/bin/sh", "-c", command], output.add, errors=True)
        except (OSError, ValueError) as error:
            output.add(f"The shell could not start: {error}\n".encode(errors="replace"))
            status = _CANNOT_START
        else:
            status = self._wait(pid, time.monotonic() + timeout)
            if status is None:
                self._kill_all_but(earlier)
            self._release(output.add)
        out_of_memory = status != 0 and (self._out_of_memory or kernel.oom_kills() > kills)
        return {"status": status, "out_of_memory": out_of_memory}, output.text().encode()

    def capture(self, commands: list[list[str]], timeout: float) -> list[tuple[int, bytearray]]:
        """Run programs side by side, and return their statuses and standard outputs."""
        deadline = time.monotonic() + timeout
        earlier = kernel.pids() if self._has_children else set()
        outputs = [bytearray() for _ in commands]
        pids = [self._spawn(argv, out.extend) for argv, out in zip(commands, outputs, strict=True)]
        statuses = [self._wait(pid, deadline) for pid in pids]
        for output in outputs:
            self._release(output.extend)
        if None in statuses:
            self._kill_all_but(earlier)
            raise TimeoutError
        return [(status or 0, output) for status, output in zip(statuses, outputs, strict=True)]

    def _spawn(self, argv: list[str], sink: Callable[[bytes], None], errors: bool = False) -> int:
        reader, writer = os.pipe()
        actions: list[tuple[Any, ...]] = [
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
            (os.POSIX_SPAWN_DUP2, writer, 1),
        ]
        if errors:
            actions.append((os.POSIX_SPAWN_DUP2, writer, 2))
        else:
            actions.append((os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0))
        try:
            # Python ignores these signals, and a child would inherit that.
            restored = (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
            pid = os.posix_spawn(
                argv[0], argv, self._env, file_actions=actions, setpgroup=0, setsigdef=restored
            )
        except BaseException:
            os.close(reader)
            raise
        finally:
            os.close(writer)
        # When memory runs out the kernel should take a command, never the worker.
        with suppress(OSError), open(f"/proc/{pid}/oom_score_adj", "wb", buffering=0) as score:
            score.write(b"1000")
        os.set_blocking(reader, False)
        self._sinks[reader] = sink
        self._poll.register(reader, select.POLLIN)
        self._statuses[pid] = None
        self._has_children = True
        return pid

    def _wait(self, pid: int, deadline: float) -> int | None:
        """Return the status, or None at the deadline. A child that keeps the pipe open is not waited for."""
        while self._statuses[pid] is None and (left := deadline - time.monotonic()) > 0:
            if self._step(min(_TICK_MS, left * 1000)):
                raise SystemExit(1)  # the harness sends nothing during a call, so it has closed the pipe
        return self._statuses.pop(pid)

    def _release(self, sink: Callable[[bytes], None]) -> None:
        """Drain the pipe. Later output is discarded, so that a background server keeps running."""
        for pipe in [pipe for pipe, other in self._sinks.items() if other == sink]:
            self._drain(pipe, _PIPE_CAPACITY)
            if pipe in self._sinks:
                self._sinks[pipe] = None

    def _step(self, timeout_ms: float | None) -> bool:
        called = False
        for descriptor, _ in self._poll.poll(timeout_ms):
            if descriptor == _STDIN:
                called = True
            elif descriptor == self._wake:
                os.read(self._wake, _CHUNK)
                self._reap()
            else:
                self._drain(descriptor, _CHUNK)
        if self._has_children and (now := time.monotonic()) > self._next_check:
            self._out_of_memory |= self._enforce_limits()
            self._next_check = now + max(_TICK_MS / 1000, _CHECK_SHARE * (time.monotonic() - now))
        return called

    def _drain(self, pipe: int, size: int) -> None:
        with suppress(BlockingIOError):
            if not (chunk := os.read(pipe, size)):
                self._poll.unregister(pipe)
                del self._sinks[pipe]
                os.close(pipe)
            elif sink := self._sinks[pipe]:
                sink(chunk)

    def _reap(self) -> None:
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] in self._statuses:
                    code = os.waitstatus_to_exitcode(ended[1])
                    self._statuses[ended[0]] = code if code >= 0 else 128 - code
        except ChildProcessError:
            self._has_children = False

    def _kill_all_but(self, earlier: set[int]) -> None:
        """Kill every process that does not descend from `earlier`, including orphans and other sessions."""
        kernel.kill(-1, signal.SIGSTOP)  # or a fork bomb would refill each freed place
        while remaining := _started_since(earlier):
            for pid in remaining:
                kernel.kill(pid, signal.SIGKILL)
            time.sleep(0.002)
        kernel.kill(-1, signal.SIGCONT)
        self._reap()


def _started_since(earlier: set[int]) -> list[int]:
    tasks = kernel.tasks()

    def is_new(pid: int) -> bool:
        while pid in tasks and pid not in earlier:
            pid = tasks[pid].parent
        return pid not in tasks

    return [pid for pid in tasks if is_new(pid)]
