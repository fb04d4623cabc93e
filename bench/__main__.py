"""Run the parts that are named, or all, and print one Markdown table."""

import argparse
import os
import platform
import re
import sys
from pathlib import Path

from bench import audit, backends, bisection, checkouts, installs, loop, sizes, suites, verdict
from bench.rig import Rig
from bench.table import HEADER

PARTS = (
    verdict.verdict,
    bisection.bisection,
    *(loop.speed, installs.size, installs.install, loop.history, loop.memory),
    *(checkouts.dependencies, checkouts.files, backends.backends, audit.audit),
    *(sizes.issues, sizes.renames),
    suites.suites,
)


def main() -> None:
    parts = {part.__name__: part for part in PARTS}
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    names = parser.parse_args().parts or list(parts)
    if unknown := [name for name in names if name not in parts]:
        parser.error(f"there is no part {unknown[0]}; choose from {', '.join(parts)}")
    if sys.platform != "linux":
        parser.error("the benchmark needs Linux, whose own toolchain both agents use")
    with Rig() as rig:
        print(_machine(rig), "", HEADER, sep="\n", flush=True)
        for name in names:
            for row in parts[name](rig):
                print(row, flush=True)


def _machine(rig: Rig) -> str:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = named[1] if named else platform.machine()
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    engine = rig.engine.info()
    return (
        f"{os.cpu_count()} cores of {processor}, {memory:.0f} GB, "
        f"Linux {platform.release().partition('-')[0]}, "
        f"Docker {engine['ServerVersion']} on {engine['Driver']}, "
        f"Python {platform.python_version()}. Load average at the start: {os.getloadavg()[0]:.1f}."
    )


if __name__ == "__main__":
    main()
