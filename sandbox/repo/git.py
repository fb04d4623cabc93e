"""Runs git for the harness: a program that no project supplied, with no global or system configuration."""

import os
import re
import signal
import subprocess
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from sandbox.errors import Unavailable

REFETCH = "git fetch --refetch --no-filter"  # fills a partial clone

_SYSTEM_FOLDERS = ("/usr/bin", "/bin", "/usr/local/bin", "/opt/homebrew/bin")
# What a fetch needs behind a proxy or a private certificate authority.
_PASSED_ON = ("HTTPS_PROXY", "https_proxy", "http_proxy", "NO_PROXY", "no_proxy", "GIT_SSL_CAINFO")
_SETTINGS = {
    "safe.directory": "*",  # the clone may belong to another user
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "core.attributesFile": os.devnull,
    "core.excludesFile": os.devnull,
    "core.fsync": "none",  # all that we write is thrown away
    "core.compression": "1",
    "gc.auto": "0",
    "maintenance.auto": "false",
}


class GitFailed(Unavailable):
    def __init__(self, command: str, detail: str) -> None:
        self.detail = detail
        self.lacks_objects = bool(re.search("unable to read|cannot read object|bad tree object", detail))
        fix = "Check that the disk has room and that `git fsck` passes in the clone."
        if self.lacks_objects:
            fix = f"A partial clone needs `{REFETCH}`. {fix}"
        super().__init__(f"`git {command}` failed: {detail}", fix)


def find_git(environ: Mapping[str, str], repo: Path, system: Iterable[str] = _SYSTEM_FOLDERS) -> Path:
    """Return the system's git, or else one on PATH outside the project and any virtual environment."""
    on_path = (Path(folder).resolve() for folder in os.get_exec_path(environ) if os.path.isabs(folder))
    outside = (
        folder
        for folder in on_path
        if not folder.is_relative_to(repo.resolve())
        and "node_modules" not in folder.parts
        and not os.path.exists(folder.parent / "pyvenv.cfg")
    )
    for folder in (*map(Path, system), *outside):
        if os.access(folder / "git", os.X_OK):
            return folder / "git"
    raise Unavailable("git is not installed.", "Install git 2.36 or later.")


def joined(paths: Iterable[str]) -> bytes:
    """Encode paths as input for git's `-z`."""
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def split(output: bytes) -> list[str]:
    """Split the output of git's `-z` into fields."""
    return os.fsdecode(output).split("\0")[:-1]


def _authorities(environ: Mapping[str, str]) -> dict[str, str]:
    """Return git's variable for SSL_CERT_FILE, which git does not read."""
    file = environ.get("SSL_CERT_FILE", "")
    return {"GIT_SSL_CAINFO": os.path.abspath(file)} if os.path.isfile(file) else {}


class Git:
    def __init__(self, environ: Mapping[str, str], repo: Path) -> None:
        self._program = find_git(environ, repo)
        self._environ = {
            **_authorities(environ),
            **{name: environ[name] for name in _PASSED_ON if name in environ},
            "PATH": os.pathsep.join([str(self._program.parent), *_SYSTEM_FOLDERS]),
            "LC_ALL": "C",
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ATTR_NOSYSTEM": "1",
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_OPTIONAL_LOCKS": "0",
            "GIT_NO_REPLACE_OBJECTS": "1",
            "GIT_NO_LAZY_FETCH": "1",
        }
        self._lock = threading.Lock()
        self._running: set[subprocess.Popen[bytes]] = set()
        self._stopped = False

    def run(
        self,
        folder: Path,
        *args: str,
        stdin: bytes = b"",
        env: Mapping[str, str] = {},
        settings: Mapping[str, str] = {},
        ok: tuple[int, ...] = (0,),
    ) -> bytes:
        # Settings are passed in the environment, where other users cannot read a token.
        config = {**_SETTINGS, **settings}
        environ = {**self._environ, **env, "GIT_CONFIG_COUNT": str(len(config))}
        for number, (key, value) in enumerate(config.items()):
            environ |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        with self._lock:
            if self._stopped:
                raise GitFailed(args[0], "the run has ended")
            process = subprocess.Popen(
                [self._program, "-C", folder, *args],
                env=environ,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,  # Ctrl-C must not cut short the saving of the patch
            )
            self._running.add(process)
        try:
            output, errors = process.communicate(stdin)
        finally:
            with self._lock:
                self._running.discard(process)
        if process.returncode not in ok:
            raise GitFailed(args[0], errors.decode(errors="replace").strip()[-1000:])
        return output

    def stop(self) -> None:
        """Kill the running git commands, and refuse new ones."""
        with self._lock:
            self._stopped = True
            for process in self._running:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
