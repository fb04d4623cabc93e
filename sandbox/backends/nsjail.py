"""The nsjail backend."""

from collections.abc import Mapping

from sandbox.backends.jail import Jail, find_program
from sandbox.backends.process import HOSTNAME, Process
from sandbox.backends.stage import ROOT
from sandbox.config import SandboxConfig
from sandbox.spec import SandboxSpec


def check(config: SandboxConfig, environ: Mapping[str, str]) -> None:
    _program(environ)


def launch(spec: SandboxSpec, environ: Mapping[str, str]) -> Process:
    network = ["--disable_clone_newnet"] if spec.online else []
    command = (
        *(_program(environ, spec.workspace), "--mode", "o", "--quiet", "--hostname", HOSTNAME),
        *network,
        *("--user", f"{spec.uid}:{spec.uid}", "--group", f"{spec.gid}:{spec.gid}"),
        *("--chroot", ROOT),  # the stage has made each mount read-only or not
        "--proc_rw",  # lets the worker mark commands to be killed first when memory runs out
        *("--time_limit", "0", "--disable_rlimits", "--nice_level", "0"),  # the defaults are too low
        "--",
    )
    return Jail(spec, within=command, changes_user=True)


def _program(environ: Mapping[str, str], workspace: str | None = None) -> str:
    return find_program(
        "nsjail", "Build it from github.com/google/nsjail and put it on PATH", environ, workspace
    )
