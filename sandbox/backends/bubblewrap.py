"""The bubblewrap backend."""

from collections.abc import Mapping

from sandbox.backends.jail import Jail, find_program
from sandbox.backends.process import HOSTNAME, Process
from sandbox.backends.stage import ROOT
from sandbox.config import SandboxConfig
from sandbox.spec import SandboxSpec


def check(config: SandboxConfig, environ: Mapping[str, str]) -> None:
    _program(environ)


def launch(spec: SandboxSpec, environ: Mapping[str, str]) -> Process:
    network = ["--share-net"] if spec.online else []
    command = (
        *(_program(environ, spec.workspace), "--unshare-all", "--unshare-user", "--hostname", HOSTNAME),
        *network,
        "--as-pid-1",  # bubblewrap's own init would hold the channel open where commands can reach it
        "--die-with-parent",
        *("--dev-bind", ROOT, "/"),  # the stage has made each mount read-only or not, and without devices
        *("--proc", "/proc", "--chdir", "/", "--"),
    )
    return Jail(spec, within=command)


def _program(environ: Mapping[str, str], workspace: str | None = None) -> str:
    return find_program("bwrap", "Run `sudo apt-get install bubblewrap`", environ, workspace)
