"""How the worker gets into a sandbox that may have neither Python nor a C library.

The harness's own interpreter and its libraries are mounted read-only and started through their own loader.
The worker's code follows on standard input.
"""

import importlib.util
import marshal
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sandbox.errors import Unavailable
from sandbox.spec import Bind

_HOME = "/glovebox/python"
# In the order of their imports.
_MODULES = (
    "wire",
    "kernel",
    "output",
    "shell",
    "files",
    "globs",
    "search",
    "facts",
    "seccomp",
    "limits",
    "main",
)
_BOOTSTRAP = """\
import marshal, sys
worker = sys.modules["sandbox.worker"] = type(sys)("sandbox.worker")
for name, code in marshal.load(sys.stdin.buffer).items():
    module = sys.modules["sandbox.worker." + name] = type(sys)("sandbox.worker." + name)
    setattr(worker, name, module)
    exec(code, vars(module))
module.main()
"""
_FLAGS = ("-I", "-S", "-B", "-X", "utf8", "-c", _BOOTSTRAP)
_UNUSED = shutil.ignore_patterns("*-packages", "test", "idlelib", "ensurepip", "config-*", "*.opt-?.pyc")
_COPYING = threading.Lock()


@dataclass(frozen=True)
class Interpreter:
    argv: tuple[str, ...]
    binds: tuple[Bind, ...] = ()


def worker_source() -> bytes:
    """Return the worker's modules: compiled for the harness's own interpreter, and as text for any other."""
    return _marshalled(compiled=sys.platform == "linux")


@cache
def _marshalled(compiled: bool) -> bytes:
    texts = {name: (Path(__file__).parents[1] / f"worker/{name}.py").read_text() for name in _MODULES}
    return marshal.dumps(
        {name: compile(text, name, "exec") for name, text in texts.items()} if compiled else texts
    )


@cache
def interpreter() -> Interpreter:
    if sys.platform != "linux":
        return Interpreter(("python3", *_FLAGS))  # ours would not run there, so the image must have one
    program = Path("/proc/self/exe").resolve()
    library = Path(sysconfig.get_path("stdlib")).resolve()
    binds = [
        Bind(program, f"{_HOME}/bin/python"),
        Bind(library, f"{_HOME}/{sys.platlibdir}/{library.name}"),
    ]
    loader = re.search(r"(?m) (/.*/ld-[^/]*\.so[.\d]*)$", Path("/proc/self/maps").read_text())
    if not loader:  # a static build
        return Interpreter((f"{_HOME}/bin/python", *_FLAGS), tuple(binds))
    ctypes = importlib.util.find_spec("_ctypes")
    if not ctypes:
        raise Unavailable(
            f"{sys.executable} was built without ctypes, which the sandbox's worker needs.",
            "Install Glovebox with another build of Python.",
        )
    needed = _libraries(loader[1], str(program))
    if ctypes.has_location and ctypes.origin:
        needed |= _libraries(loader[1], ctypes.origin)
    binds.append(Bind(Path(loader[1]), f"{_HOME}/ld.so"))
    binds += [Bind(Path(path).resolve(), f"{_HOME}/so/{name}") for name, path in sorted(needed.items())]
    start = (f"{_HOME}/ld.so", "--library-path", f"{_HOME}/so", f"{_HOME}/bin/python")
    return Interpreter((*start, *_FLAGS), tuple(binds))


def copied(python: Interpreter, folder: Path) -> Interpreter:
    """Return the interpreter with its files copied into `folder`, for an engine that sees no others."""
    top = folder / "python"
    with _COPYING:
        if not top.exists():
            for bind in python.binds:
                target = top / os.path.relpath(bind.target, _HOME)
                target.parent.mkdir(parents=True, exist_ok=True)
                if bind.source.is_dir():
                    shutil.copytree(bind.source, target, ignore=_UNUSED, ignore_dangling_symlinks=True)
                else:
                    shutil.copy2(bind.source, target)
            for inner, _, _ in os.walk(top):
                os.chmod(inner, 0o755)  # whatever the umask
    return Interpreter(python.argv, (Bind(top, _HOME),) if python.binds else ())


def installed_packages() -> str | None:
    """Return where a sandbox would see the interpreter's site-packages, which the worker never uses."""
    for bind in interpreter().binds:
        if (bind.source / "site-packages").is_dir() and not (bind.source / "site-packages").is_symlink():
            return f"{bind.target}/site-packages"
    return None


def _libraries(loader: str, binary: str) -> dict[str, str]:
    env = {"LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", "")}
    listing = subprocess.run([loader, "--list", binary], env=env, capture_output=True, text=True).stdout
    found = re.findall(r"(?m)^\s*(\S+) => (/.*) \(0x", listing)
    return {os.path.basename(name): path for name, path in found}
