"""Test images, made from this machine's programs with no registry, and kept between runs by their tags."""

import hashlib
import io
import os
import re
import subprocess
import tarfile
import tempfile
from functools import cache
from pathlib import Path

from sandbox.backends import engine, images
from tests.support.needs import missing, program
from tests.support.repos import write

_POSTGRES_ENTRY = """#!/bin/sh
set -e
: "${POSTGRES_PASSWORD:?is not set}"
mkdir -p /data && chown postgres /data
echo "$POSTGRES_PASSWORD" > /tmp/password
exec su postgres -c 'PROGRAMS/initdb --no-sync --no-locale -A password --pwfile /tmp/password /data &&
    exec PROGRAMS/postgres -D /data -k /tmp'
"""
# Empty files, most of them for their folders' sake.
_APT_NEEDS = (
    *("var/lib/dpkg/status", "var/lib/dpkg/updates/.keep", "var/lib/dpkg/info/.keep", "sbin/ldconfig"),
    *("var/lib/apt/lists/partial/.keep", "var/cache/apt/archives/partial/.keep", "var/log/apt/.keep"),
    *("etc/apt/apt.conf.d/.keep", "etc/apt/preferences.d/.keep", "home/.keep"),
)


def archive(files, paths=()):
    """A root with BusyBox: a shell, but no Python and no C library."""
    busybox = program("busybox")
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", dereference=True) as tar:
        folders = {up for path in ("/bin/sh", *files, *paths) for up in Path("/", path).parents[:-1]}
        for folder in sorted(folders):
            tar.addfile(_entry(str(folder).lstrip("/"), type=tarfile.DIRTYPE, mode=0o755))
        tar.add(busybox, "bin/busybox")
        for name in set(subprocess.check_output([busybox, "--list"], text=True).split()) - {"busybox"}:
            tar.addfile(_entry(f"bin/{name}", type=tarfile.SYMTYPE, linkname="busybox"))
        tar.addfile(_entry("tmp", type=tarfile.DIRTYPE, mode=0o1777))
        for name, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            tar.addfile(_entry(name, size=len(data), mode=0o755), io.BytesIO(data))
        for path in paths:
            tar.add(path)
    return buffer.getvalue()


def _entry(name, **fields):
    entry = tarfile.TarInfo(name)
    for field, value in fields.items():
        setattr(entry, field, value)
    return entry


def _imported(environ, kind, make, changes):
    tag = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:12]
    with engine.connect(environ) as api:
        if not images.find(api, f"glovebox-test-{kind}:{tag}"):
            api.import_image_from_data(make(), f"glovebox-test-{kind}", tag, changes)
    return f"glovebox-test-{kind}:{tag}"


def busybox_image(environ=os.environ):
    changes = ["ENV PATH=/bin FROM_IMAGE=yes", "VOLUME /cache", 'ENTRYPOINT ["env"]', 'CMD ["false"]']
    return _imported(environ, "busybox", lambda: archive({}), changes)


@cache
def postgres_programs():
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return found[-1].parent if found else missing("postgresql is not installed")


def postgres_image():
    """Like the official image, it starts as root, needs POSTGRES_PASSWORD and exposes its port."""
    programs = postgres_programs()

    def make():
        binaries = [programs / "initdb", programs / "postgres"]
        binaries += [programs.parent / "lib" / name for name in ("plpgsql.so", "dict_snowball.so")]
        shared = [
            path
            for path in Path("/usr/share/postgresql", programs.parent.name).iterdir()
            if path.name != "man"
        ]
        files = {
            "entry": _POSTGRES_ENTRY.replace("PROGRAMS", str(programs)),
            "etc/passwd": "root:x:0:0::/:/bin/sh\npostgres:x:70:70::/:/bin/sh\n",
            "etc/group": "root:x:0:\npostgres:x:70:\n",
        }
        return archive(files, [*binaries, *_libraries(binaries), *shared, "/usr/share/zoneinfo/UTC"])

    changes = ["ENV PATH=/bin", "EXPOSE 5432", "VOLUME /data", 'ENTRYPOINT ["/entry"]']
    return _imported(os.environ, "postgres", make, changes)


def debian_image():
    """A base with this machine's apt, dpkg and useradd, and a package source of its own for git and python3.

    Bootstrapping Debian and installing the real packages would take a minute, and the network.
    """

    def make():
        python = Path(program("/usr/bin/python3")).resolve()
        library = Path("/usr/lib", python.name)
        modules = [path for path in library.iterdir() if not path.match("config-*") and path.name != "test"]
        packages = {
            "git": ["/usr/bin/git", "/usr/share/git-core/templates"],
            "python3": ["/usr/bin/python3", *modules],
        }
        tools = [f"/usr/bin/{name}" for name in ("apt-get", "dpkg", "dpkg-deb", "dpkg-split", "tar")]
        tools += ["/usr/sbin/useradd", *(f"/usr/lib/apt/methods/{name}" for name in ("copy", "store"))]
        needed = _libraries([*tools, "/usr/bin/git", python, *library.glob("lib-dynload/_ctypes.*")])
        files = dict.fromkeys(_APT_NEEDS, "") | {
            "etc/passwd": "root:x:0:0::/:/bin/sh\n",
            "etc/group": "root:x:0:\n",
            "etc/apt/sources.list": "deb [trusted=yes] copy:/packages ./\n",
            "packages/Packages": "",
        }
        for name, paths in packages.items():
            files[f"packages/{name}.deb"], entry = _package(name, paths)
            files["packages/Packages"] += entry
        return archive(files, [*tools, *needed, "/usr/share/dpkg"])

    return _imported(os.environ, "debian", make, None)


def _package(name, paths):
    """A .deb of these files, and its entry in a package source."""
    control = f"Package: {name}\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: {name}\n"
    with tempfile.TemporaryDirectory() as folder:
        root, deb = Path(folder, "root"), Path(folder, "deb")
        write(root, {"DEBIAN/control": control})
        (root / "DEBIAN").chmod(0o755)
        subprocess.run(
            ["cp", "--recursive", "--dereference", "--preserve=timestamps", "--parents", *paths, root],
            check=True,
        )
        subprocess.check_output([program("dpkg-deb"), "-Znone", "--root-owner-group", "--build", root, deb])
        data = deb.read_bytes()
    return (
        data,
        f"{control}Filename: {name}.deb\nSize: {len(data)}\nSHA256: {hashlib.sha256(data).hexdigest()}\n\n",
    )


def _libraries(binaries):
    return set(re.findall(r"(/\S+) \(0x", subprocess.check_output(["ldd", *binaries], text=True)))
