"""Get per-test results from a command, with the ids that the first release gave them."""

import io
import re
import shlex
import zipfile
from collections.abc import Mapping
from importlib import resources

from bot.compat.proof.pytest_plugin import FALLBACK, FOLDER, FOLDER_VARIABLE
from bot.proof import junit
from bot.proof.runs import Run

PLUGIN_FILE = "pytest.zip"
PYTEST_REPORTS = f"{FOLDER}/*.xml"

_OWN_PYTHONPATH = re.compile(r"(?<![\w$-])PYTHONPATH=(?=[^\s;])")
_BY_PYTEST = re.compile(rb'<testsuite\b[^>]{0,500}\bname="pytest"')


def plugin_archive() -> bytes:
    """Zip the plugin for PYTHONPATH. Unlike `-p`, this does not fail where PYTHONPATH is dropped."""
    files = {
        "glovebox_pytest.py": resources.files("bot.compat.proof")
        .joinpath("pytest_plugin.py")
        .read_text("utf-8"),
        "glovebox_pytest-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: glovebox-pytest\nVersion: 1\n",
        "glovebox_pytest-1.dist-info/entry_points.txt": "[pytest11]\nglovebox = glovebox_pytest\n",
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name), text)
    return buffer.getvalue()


def reporting(command: str, workspace: str, plugin: str = f"/glovebox/files/{PLUGIN_FILE}") -> str:
    """Prefix the command with variables that make any pytest under it write a report."""
    plugin = shlex.quote(plugin)
    variables = (
        f"{FOLDER_VARIABLE}={shlex.quote(f'{workspace}/{FOLDER}')}",
        f'PYTHONPATH="${{PYTHONPATH:+$PYTHONPATH:}}"{plugin}',
        f"PYTEST_ADDOPTS=\"${{PYTEST_ADDOPTS:-}}\"' --continue-on-collection-errors {FALLBACK}'",
    )
    keeping_plugin = _OWN_PYTHONPATH.sub(lambda match: f"{match[0]}{plugin}:", command)
    return f"export {' '.join(variables)}; {keeping_plugin}"


def is_report(data: bytes) -> bool:
    try:
        junit.parse(data, "/")
    except junit.BadReport:
        return False
    return True


def read_run(status: int | None, output: str, files: Mapping[str, bytes], workspace: str) -> Run:
    """Build a `Run` from the report files that the command wrote, keyed by workspace path."""
    ours = {path for path in files if path.startswith(f"{FOLDER}/")}
    reports = []
    for path, data in sorted(files.items()):
        if ours and path not in ours and _BY_PYTEST.search(data[:2_000]):
            continue  # the project's own copy of results that we have already
        try:
            reports.append(junit.parse(data, workspace))
        except junit.OtherDocument:
            continue
        except junit.BadReport:
            fault = "writes a test report that cannot be read" if data else "ends before its tests do"
            return Run(status, None, output, fault)
    cases = junit.merge(entry for report in reports for entry in report) if reports else None
    return Run(status, cases, output, reports=len(reports))
