"""The audit log: the time to write a record, and to verify a long log."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from bench.rig import Rig
from bench.table import Row, duration, megabytes
from bot.audit.events import CallFinished
from bot.audit.log import AuditLog
from bot.guard.secrets import Secrets

_MAX_BYTES = 100 * 10**6
# A child's own figure from getrusage starts at its parent's size.
_VERIFY = """
import re, sys
from bot.cli import main
assert main(["audit", "verify", sys.argv[1]]) == 0
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def audit(_rig: Rig) -> Iterator[Row]:
    secrets = Secrets.scan({}, {"key": "a made-up credential"}, {})
    event = CallFinished(id="1", result="a line of a test's output\n" * 40, is_error=False, seconds=0.1)
    for count in (10_000, 100_000):
        with tempfile.TemporaryDirectory() as folder:
            with closing(AuditLog(Path(folder, "audit.jsonl"), secrets.scrub)) as log:
                began = time.perf_counter()
                for _ in range(count):
                    log.append(event)
            written = time.perf_counter()
            printed = subprocess.check_output([sys.executable, "-c", _VERIFY, folder])
            took, peak = duration(time.perf_counter() - written), int(printed.split()[-1]) * 1024
        name = f"`audit verify`, {count:,} records of 1 KB"
        yield Row(name, f"{took}, {megabytes(peak)}", target=megabytes(_MAX_BYTES), met=peak < _MAX_BYTES)
    yield Row("Redact and append a record of 1 KB", f"{(written - began) / count * 1000:.2f} ms")
