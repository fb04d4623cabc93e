"""What no call may do, whoever asks. These lower the odds; the sandbox is the boundary."""

import re
from urllib.parse import unquote

from bot.guard.addresses import WebFault, check_url
from bot.guard.protected import fold
from bot.guard.rules import Objection, Rule
from bot.guard.secrets import Secrets
from bot.guard.shell import HOME, Program, is_within, resolve

_DENIED = {
    "stop the machine": ("shutdown", "reboot", "halt", "poweroff"),
    "format a disk": ("mkfs", "mke2fs", "mkswap", "fdisk", "parted", "wipefs"),
    "change the kernel": ("insmod", "rmmod", "modprobe"),
    "leave the sandbox": ("nsenter", "chroot", "pivot_root", "mount", "umount"),
}
_FORK_BOMB = re.compile(r"^\s*+([\w:]{1,20}+)\s*+\(\s*+\)\s*+\{\s*+\1\s*+\|\s*+\1\s*+&")
_DISK = re.compile(r"(?:of=)?/dev/(?:[shv]d[a-z]|xvd|nvme|mmcblk|k?mem$)")
_KERNEL_FOLDERS = ("/proc", "/sys", "/dev")


def judge_edit(path: str, workspace: str) -> Objection | None:
    """Allow the checkout, less git's own files, and scratch files in the sandbox's /tmp."""
    if not is_within(path, workspace):
        if path.startswith("/tmp/"):
            return None
        reason = f"{path} is outside the checkout, {workspace}. Put a scratch file in /tmp."
        return Objection(Rule.PATH_OUTSIDE, reason)
    if ".git" in fold(path.removeprefix(workspace)).split("/"):
        return Objection(Rule.GIT_FOLDER, f"{path} belongs to git, and cannot be part of a patch.")
    return None


def judge_read(path: str, workspace: str, is_credential: bool) -> Objection | None:
    """Refuse to read credentials or kernel files. The toolchain is allowed: fixes need libraries' source."""
    if is_within(path, workspace):
        return None
    if is_credential or any(is_within(path, folder) for folder in _KERNEL_FOLDERS):
        return Objection(Rule.PATH_OUTSIDE, f"{path} is outside the checkout and the toolchain.")
    return None


def judge_url(url: str, domains: tuple[str, ...], secrets: Secrets) -> Objection | None:
    try:
        target = check_url(url, domains)
    except WebFault as fault:
        return Objection(fault.rule, fault.reason)
    if names := secrets.found_in(f"{url} {unquote(target.url)}"):
        return Objection(Rule.WEB_SECRET, f"The URL holds the value of {', '.join(names)}.")
    return None


def judge_command(command: str, programs: list[Program]) -> Objection | None:
    if _FORK_BOMB.match(command):
        return Objection(Rule.DENIED_COMMAND, "The command is a fork bomb.")
    for program in programs:
        if harm := _harm(program):
            return Objection(Rule.DENIED_COMMAND, f"`{program.name}` would {harm}, which is never allowed.")
    return None


def _harm(program: Program) -> str | None:
    name = "mkfs" if program.name.startswith("mkfs.") else program.name
    for harm, names in _DENIED.items():
        if name in names and (name != "mount" or program.operands):  # alone, `mount` only lists
            return harm
    if any(map(_DISK.match, program.files)) or (name == "dd" and any(map(_DISK.match, program.arguments))):
        return "use a raw device"
    if name == "kill" and program.arguments[-1:] in (("1",), ("-1",)) and "-0" not in program.arguments:
        return "end the sandbox's own processes"
    if name in ("rm", "chmod", "chown") and program.has_option("rR", "--recursive"):
        targets = {
            resolve(word, program.folder).removesuffix("/*") or "/" for word in program.operands if word
        }
        if targets & {"/", HOME}:
            return "damage the whole file system or the home folder"
    return None
