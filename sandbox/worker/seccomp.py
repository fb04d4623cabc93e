"""A seccomp filter for backends that have none. It refuses the calls that lead out of a sandbox or deep into
the kernel, and that no build or test needs."""

import ctypes
import errno
import os
import struct

from sandbox.worker import kernel

# name: (number on x86_64, number on aarch64)
_REFUSED = {
    "mount": (165, 40),
    "umount2": (166, 39),
    "pivot_root": (155, 41),
    "unshare": (272, 97),
    "setns": (308, 268),
    "bpf": (321, 280),
    "perf_event_open": (298, 241),
    "userfaultfd": (323, 282),
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "open_by_handle_at": (304, 265),
    "syslog": (103, 116),
    "io_uring_setup": (425, 425),
    "open_tree": (428, 428),
    "fsopen": (430, 430),
    "fspick": (433, 433),
}
_CLONE, _CLONE3, _SOCKET = (56, 220), (435, 435), (41, 198)
_ARCHITECTURES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
_FAMILIES = (1, 2, 10, 16)  # Unix, IPv4, IPv6, netlink. A vsock, for one, reaches past a network namespace.
_NEW_USERS = 0x10000000
_X32_CALLS = 0x40000000

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT = 0, 4, 16
_ALLOW, _FAIL_WITH = 0x7FFF0000, 0x00050000
_FILTER_MODE = 2


def install() -> None:
    """Install the filter. Does nothing on another architecture, which the probe then refuses."""
    if known := _ARCHITECTURES.get(os.uname().machine):
        steps = _program(*known)
        code = ctypes.create_string_buffer(b"".join(steps))
        kernel.prctl(kernel.PR_SET_NO_NEW_PRIVS, 1)
        kernel.prctl(
            kernel.PR_SET_SECCOMP, _FILTER_MODE, struct.pack("HP", len(steps), ctypes.addressof(code))
        )


def _program(column: int, architecture: int) -> list[bytes]:
    allow, refuse = _step(_RETURN, _ALLOW), _step(_RETURN, _FAIL_WITH | errno.EPERM)
    unknown = _step(_RETURN, _FAIL_WITH | errno.ENOSYS)
    argument = _step(_LOAD, _FIRST_ARGUMENT)
    families = [step for family in _FAMILIES for step in _when(_IF_EQUAL, family, allow)]
    return [
        *(_step(_LOAD, _ARCHITECTURE), _step(_IF_EQUAL, architecture, skip_if_true=1), unknown),
        _step(_LOAD, _NUMBER),
        *_when(_IF_AT_LEAST, _X32_CALLS, unknown),
        *(step for numbers in _REFUSED.values() for step in _when(_IF_EQUAL, numbers[column], refuse)),
        # A filter cannot read clone3's flags. C libraries fall back to clone.
        *_when(_IF_EQUAL, _CLONE3[column], unknown),
        *_when(_IF_EQUAL, _CLONE[column], argument, *_when(_IF_ANY_BIT, _NEW_USERS, refuse), allow),
        *_when(_IF_EQUAL, _SOCKET[column], argument, *families, refuse),
        allow,
    ]


def _when(test: int, value: int, *steps: bytes) -> list[bytes]:
    return [_step(test, value, skip_if_false=len(steps)), *steps]


def _step(code: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if_true, skip_if_false, value)
