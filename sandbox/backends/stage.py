"""A short-lived process that builds a sandbox's files for the backends that have no engine.

Doing it here gives all three the same tree, with overlays, and lets a root harness mount what the sandbox's
user could not reach. It works in a mount namespace of its own, so nothing is left to unmount.
"""

import json
import os
import signal
import struct
import sys
from typing import Any

from sandbox.worker import kernel

ROOT = "/run/root"  # where the backend's program finds the tree
BUILT, NO_OVERLAY = b"+", b"o"

_NEW_MOUNTS, _NEW_USERS = 0x20000, 0x10000000
_NOSUID, _NODEV, _BIND, _RECURSIVE, _PRIVATE = 2, 4, 0x1000, 0x4000, 0x40000
_READ_ONLY = 1
_MOUNT_SETATTR, _AT_RECURSIVE, _AT_CWD, _DETACH = 442, 0x8000, -100, 2
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty")
_DEVICE_LINKS = {
    "/dev/fd": "/proc/self/fd",
    "/dev/stdin": "/proc/self/fd/0",
    "/dev/stdout": "/proc/self/fd/1",
    "/dev/stderr": "/proc/self/fd/2",
    "/dev/ptmx": "pts/ptmx",
}


def main(folder: str) -> None:
    with open(f"{folder}/plan.json") as file:
        plan = json.load(file)
    try:
        _run(plan, folder)
    except OSError as error:
        sys.exit(str(error))


def _run(plan: dict[str, Any], folder: str) -> None:
    os.umask(0o022)
    privileged = os.geteuid() == 0
    argv = [*plan["within"], *plan["worker"]]
    if not privileged:
        _new_user_namespace()
    kernel.call("unshare", _NEW_MOUNTS)
    _mount("none", "/", flags=_RECURSIVE | _PRIVATE)
    _mount("tmpfs", folder, "tmpfs", _NOSUID | _NODEV, "mode=1777,size=1m")
    root = os.path.realpath(f"{folder}/root")
    _build(root, plan, privileged)
    if plan["within"]:
        os.mkdir(f"{folder}/user")  # nsjail makes a folder in /run/user, or else leaves one in /tmp
        os.chmod(f"{folder}/user", 0o1777)
        _mount(folder, "/run", flags=_BIND | _RECURSIVE)
    else:
        _enter(root)
    program = argv[0]
    if privileged and not plan["changes_user"]:
        program = os.open(program, os.O_PATH)  # the new user may be unable to reach its folder
        os.setgroups([])
        os.setgid(plan["gid"])
        os.setuid(plan["uid"])
    if privileged and not plan["within"]:
        kernel.prctl(kernel.PR_SET_DUMPABLE, 1)  # otherwise /proc/self would still belong to root
        _new_user_namespace()  # the limit on processes is counted for each user namespace
    kernel.prctl(kernel.PR_SET_PDEATHSIG, signal.SIGKILL)
    os.write(1, BUILT)
    os.execve(program, argv, {})


def _new_user_namespace() -> None:
    uid, gid = os.geteuid(), os.getegid()
    kernel.call("unshare", _NEW_USERS)
    for name, text in (("setgroups", "deny"), ("uid_map", f"{uid} {uid} 1"), ("gid_map", f"{gid} {gid} 1")):
        with open(f"/proc/self/{name}", "w") as file:
            file.write(text)


def _build(root: str, plan: dict[str, Any], privileged: bool) -> None:
    os.mkdir(root)
    _mount("tmpfs", root, "tmpfs", options="mode=755")  # nsjail fails on a root with nosuid or nodev
    os.mkdir(f"{root}/proc")
    for device in _DEVICES:
        _mount(f"/dev/{device}", _place(root, f"/dev/{device}", folder=False), flags=_BIND)
    _mount("devpts", _place(root, "/dev/pts"), "devpts", _NOSUID, "newinstance,ptmxmode=666,mode=620")
    for path, target in (plan["links"] | _DEVICE_LINKS).items():
        os.makedirs(os.path.dirname(root + path), exist_ok=True)
        os.symlink(target, root + path)
    for kind, target, source in plan["mounts"]:
        if kind == "tmpfs":
            _mount("tmpfs", _place(root, target), "tmpfs", _NOSUID | _NODEV, source)
        elif kind == "overlay":
            options = source if privileged else f"{source},userxattr"
            _overlay(_place(root, target), options)
        else:
            place = _place(root, target, os.path.isdir(source))
            _mount(source, place, flags=_BIND | _RECURSIVE)
            attributes = _NOSUID | _NODEV
            if kind == "ro":
                attributes |= _READ_ONLY
            _restrict(place, attributes, _AT_RECURSIVE)
    _restrict(root, _READ_ONLY)


def _overlay(place: str, options: str) -> None:
    try:
        _mount("overlay", place, "overlay", _NOSUID | _NODEV, options)
    except OSError:
        os.write(1, NO_OVERLAY)
        raise


def _place(root: str, target: str, folder: bool = True) -> str:
    """Make a mount point. Links are followed as from inside: an earlier sandbox may have planted one."""
    path, pending, hops = "/", target.split("/"), 0
    while pending:
        path = os.path.normpath(os.path.join(path, pending.pop(0)))
        if os.path.islink(root + path):
            if (hops := hops + 1) > 40:
                raise OSError(f"{target}: too many links")
            link = os.readlink(root + path)
            path = "/" if link.startswith("/") else os.path.dirname(path)
            pending = link.split("/") + pending
    if not os.path.exists(root + path):
        if folder:
            os.makedirs(root + path, exist_ok=True)
        else:
            os.makedirs(os.path.dirname(root + path), exist_ok=True)
            os.close(os.open(root + path, os.O_CREAT, 0o644))
    return root + path


def _enter(root: str) -> None:
    # A new /proc is refused while Firejail hides parts of its own, which already shows only the sandbox.
    _mount("/proc", f"{root}/proc", flags=_BIND | _RECURSIVE)
    os.chdir(root)
    kernel.call("pivot_root", b".", b".")
    kernel.call("umount2", b".", _DETACH)
    os.chdir("/")


def _mount(source: str, target: str, kind: str = "", flags: int = 0, options: str = "") -> None:
    try:
        kernel.call("mount", *map(os.fsencode, (source, target, kind)), flags, os.fsencode(options))
    except OSError as error:
        raise OSError(f"{source} could not be mounted: {os.strerror(error.errno or 0)}") from None


def _restrict(place: str, attributes: int, flags: int = 0) -> None:
    change = struct.pack("4Q", attributes, 0, 0, 0)
    kernel.call("syscall", _MOUNT_SETATTR, _AT_CWD, os.fsencode(place), flags, change, len(change))
