"""The Firejail backend.

Firejail is set-uid, so it cannot start in a user namespace, and it lets only root bind a folder elsewhere.
So it starts first, with the process, network and IPC namespaces, and the stage builds the files within it.
"""

import os
from collections.abc import Mapping

from sandbox.backends.jail import Jail, find_program
from sandbox.backends.process import HOSTNAME, Process
from sandbox.config import SandboxConfig
from sandbox.errors import Unavailable
from sandbox.spec import SandboxSpec

# Firejail checks that the newest mount is its own, and gives up if the host, often Docker, has just made one.
_MOUNT_RACE = "last mount name"
_RETRIES = 3


def check(config: SandboxConfig, environ: Mapping[str, str]) -> None:
    _program(environ)


def launch(spec: SandboxSpec, environ: Mapping[str, str]) -> Process:
    network = [] if spec.online else ["--net=none"]
    # As root, the stage needs its capabilities to mount, and drops them afterwards.
    capabilities = ["--caps.drop=all"] if os.geteuid() else []
    command = (
        *(_program(environ, spec.workspace), "--quiet", "--noprofile", f"--hostname={HOSTNAME}"),
        *("--nonewprivs", "--nogroups", "--ipc-namespace"),
        *network,
        *capabilities,
        *("--deterministic-exit-code", "--deterministic-shutdown"),  # exit with the worker's status
    )  # after a "--", Firejail would hand the rest to the user's login shell
    for _ in range(_RETRIES):
        try:
            return Jail(spec, around=command)
        except Unavailable as error:
            if _MOUNT_RACE not in error.what:
                raise
    return Jail(spec, around=command)


def _program(environ: Mapping[str, str], workspace: str | None = None) -> str:
    return find_program("firejail", "Run `sudo apt-get install firejail`", environ, workspace)
