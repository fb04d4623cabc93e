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

_POSTGRES_ENTRY = """#!/bin/sh
set -e
: "${POSTGRES_PASSWORD:?is not set}"
mkdir -p /data && chown postgres /data
echo "$POSTGRES_PASSWORD" > /tmp/password
exec su postgres -c 'PROGRAMS/initdb --no-sync --no-locale -A password --pwfile /tmp/password /data &&
    exec PROGRAMS/postgres -D /data -k /tmp'
"""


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
        for name, text in files.items():
            tar.addfile(_entry(name, size=len(text), mode=0o755), io.BytesIO(text.encode()))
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
        libraries = set(re.findall(r"(/\S+) \(0x", subprocess.check_output(["ldd", *binaries], text=True)))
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
        return archive(files, [*binaries, *libraries, *shared, "/usr/share/zoneinfo/UTC"])

    changes = ["ENV PATH=/bin", "EXPOSE 5432", "VOLUME /data", 'ENTRYPOINT ["/entry"]']
    return _imported(os.environ, "postgres", make, changes)


def debian_image():
    """This machine's Debian release, from its own package sources. It takes half a minute, once."""

    def make():
        sources = [path for path in ("/etc/apt/sources.list.d/debian.sources",) if os.path.exists(path)]
        suite = re.search(r"VERSION_CODENAME=(\w+)", Path("/etc/os-release").read_text())[1]
        with tempfile.TemporaryDirectory() as folder:
            command = [program("mmdebstrap"), "--quiet", "--variant=apt", "--include=passwd", suite]
            quick = "--dpkgopt=force-unsafe-io", "--dpkgopt=path-exclude=/usr/share/*/*.gz"
            subprocess.run(
                [*command, *quick, f"{folder}/root.tar", *sources], check=True, stdin=subprocess.DEVNULL
            )
            return Path(folder, "root.tar").read_bytes()

    return _imported(os.environ, "debian", make, None)
