"""Keeps `changes.patch` current while the model works, so that a killed run loses no finished edit."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from bot.audit.bundle import save_patch
from bot.context.run_context import RunContext
from bot.guard.patch import is_filtered, secrets_in
from sandbox.box import DiskFull
from sandbox.errors import Problem
from sandbox.patch import Patch, PatchTooLarge
from sandbox.workspace.workspace import Workspace

# A look at a large copy is slow, so the pause grows with it. An edit waits at most a pause and two looks.
_LEAST_PAUSE, _MOST_PAUSE, _PAUSE_PER_LOOK = 0.5, 4.0, 4
_STOP_SECONDS = 0.5


class Autosave:
    def __init__(self, context: RunContext, workspace: Workspace) -> None:
        self.last: Patch | None = None  # the latest patch that was given, less any file that holds a secret
        self._context = context
        self._workspace = workspace
        self._saved = b""
        self._lock = threading.Lock()
        self._is_paused = False

    def save(self, patch: Patch) -> None:
        """Write a patch that holds no secret. On failure the earlier one stays, and the seal tries again."""
        self.last = patch
        if patch.diff != self._saved:
            with suppress(OSError):
                save_patch(self._context.out, self._context.log, patch.diff)
                self._saved = patch.diff

    @contextmanager
    def watching(self, look: Callable[[], Patch]) -> Iterator[None]:
        """Save what `look` returns, again and again, until the block ends."""
        stopped = threading.Event()
        watcher = threading.Thread(target=self._watch, args=(look, stopped), daemon=True)
        watcher.start()
        try:
            yield
        finally:
            with self._lock:  # so that a slow look cannot replace a later patch
                stopped.set()
            watcher.join(_STOP_SECONDS)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Keep half-made work from replacing the saved patch, until the block ends."""
        self._is_paused = True
        try:
            yield
        finally:
            self._is_paused = False

    def _watch(self, look: Callable[[], Patch], stopped: threading.Event) -> None:
        seen, pause = None, _LEAST_PAUSE
        while not stopped.wait(pause):
            began = time.monotonic()
            # Files change under the look, and the disk may be full. The final patch reports what lasts.
            with suppress(OSError, Problem, DiskFull, PatchTooLarge):
                patch = look()
                safe = self.last if patch is seen else self._without_secrets(patch)
                with self._lock:
                    if safe is not None and not (stopped.is_set() or self._is_paused):
                        self.save(safe)
                seen = patch
            pause = min(_MOST_PAUSE, max(_LEAST_PAUSE, _PAUSE_PER_LOOK * (time.monotonic() - began)))

    def _without_secrets(self, patch: Patch) -> Patch:
        secrets = self._context.secrets
        safe = {each.path for each in patch.changes if not (secrets_in(each, secrets) or is_filtered(each))}
        if len(safe) == len(patch.changes):
            return patch
        return self._workspace.subset(patch, safe)
