"""Run a test command in a sandbox, and read its results."""

import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from bot.proof.junit import MAX_BYTES
from bot.proof.runners.reading import read_run
from bot.proof.runners.registry import RUNNERS
from bot.proof.runners.script import reporting, sandbox_files
from bot.proof.runners.selection import of_cases, of_names, selection_files
from bot.proof.runners.sources import Sources, Stamps, TooLarge
from bot.proof.runners.text import shortened
from bot.proof.runs import Case, Run
from sandbox.box import Completed, FileFault, Sandbox
from sandbox.worker.wire import TEXT_LIMIT
from sandbox.workspace.checkout import Checkout
from sandbox.workspace.workspace import Workspace

OUTPUT_FILE = "/tmp/glovebox/test-output.txt"
FRESH_RESULTS = ".git/glovebox"  # in the copy, since it is read after the sandbox has ended

_LIVE_RESULTS = "/tmp/glovebox/results"  # outside the copy, which may be read-only
_OUTPUT_LIMIT = 2_000_000
_HOUSEKEEPING_SECONDS = 60


class Reports:
    """The report files in a copy. One that exists before the command counts only if it is written again."""

    def __init__(self, sources: Sources, own_globs: Sequence[str]) -> None:
        self._sources = sources
        self._globs = {"": tuple(own_globs)}
        for name, runner in RUNNERS.items():
            projects = (f"{folder}{file}" for file in runner.projects for folder in ("", "*/", "*/*/"))
            if sources.find(*projects):
                self._globs[name] = runner.reports
        self.before = self.stamps()

    def stamps(self) -> Stamps:
        return self._sources.stamps(glob for globs in self._globs.values() for glob in globs)

    def written(self) -> dict[str, dict[str, bytes]]:
        return {
            name: self._sources.read(globs, MAX_BYTES, self.before) for name, globs in self._globs.items()
        }


def run_fresh(
    workspace: Workspace,
    checkout: Checkout,
    command: str,
    *,
    purpose: str,
    timeout: float,
    report_globs: Sequence[str] = (),
    select: Mapping[str, Case] | None = None,
    requests: Mapping[str, bytes] = {},
) -> Run:
    """Run the command in a new sandbox on `checkout`.

    With `select`, only those tests run if their runner can select them. `Run.narrowed` says whether it did.
    `requests` are files for the hooks; see observed.py.
    """
    selection = of_cases((select or {}).values())
    folder = f"{workspace.path}/{FRESH_RESULTS}"
    with workspace.start(checkout, purpose, bytecode=True, files=sandbox_files()) as sandbox:
        sources = _sources(checkout, workspace.path)
        reports = Reports(sources, report_globs)
        # An earlier run on the same copy has left its results and its selection.
        if sources.find(f"{FRESH_RESULTS}/*"):
            sandbox.run(f"rm -rf {shlex.quote(folder)}/*", _HOUSEKEEPING_SECONDS)
        _write(sandbox, folder, {**selection_files(selection), **requests})
        done = sandbox.finish(reporting(command, workspace.path, folder), timeout, _OUTPUT_LIMIT)
    try:
        files = sources.read([f"{FRESH_RESULTS}/*"], MAX_BYTES, unless={})
        results = {path.rpartition("/")[2]: data for path, data in files.items()}
        run = read_run(done.status, done.output, results, reports.written(), sources, selection)
    except TooLarge:
        run = _too_large(done)
    return _with_ending(run, done, timeout)


def run_live(
    sandbox: Sandbox,
    checkout: Checkout,
    workspace_path: str,
    command: str,
    *,
    timeout: float,
    report_globs: Sequence[str] = (),
    tests: Sequence[str] = (),
    known: Mapping[str, Case] = {},
) -> Run:
    """Run the command in a sandbox that was started with `sandbox_files()`, and leave it running.

    `tests` are ids or files, and `known` are the results of an earlier run. The output goes to `OUTPUT_FILE`.
    """
    sources = _sources(checkout, workspace_path)
    selection = of_names(tests, known, sources)
    reports = Reports(sources, report_globs)
    originals = {path: sources.text(path) for path in reports.before}
    sandbox.run(f"rm -rf {_LIVE_RESULTS}; mkdir -p {_LIVE_RESULTS}", _HOUSEKEEPING_SECONDS)
    _write(sandbox, _LIVE_RESULTS, selection_files(selection))
    done = sandbox.run(reporting(command, workspace_path, _LIVE_RESULTS), timeout, _OUTPUT_LIMIT)
    with suppress(FileFault):
        sandbox.write(OUTPUT_FILE, done.output.encode())
    try:
        run = read_run(
            done.status, done.output, _live_results(sandbox), reports.written(), sources, selection
        )
    except TooLarge:
        run = _too_large(done)
    written = [path for path, stamp in reports.stamps().items() if reports.before.get(path) != stamp]
    _undo_reports(sandbox, written, originals)
    return _with_ending(run, done, timeout)


def _sources(checkout: Checkout, path: str) -> Sources:
    return Sources(checkout.root, path, {top: overlay.upper for top, overlay in checkout.overlays.items()})


def _write(sandbox: Sandbox, folder: str, files: Mapping[str, bytes]) -> None:
    for name, data in files.items():
        sandbox.write(f"{folder}/{name}", data)


def _live_results(sandbox: Sandbox) -> dict[str, bytes]:
    results, room = {}, MAX_BYTES
    for name in sandbox.run(f"ls {_LIVE_RESULTS}", _HOUSEKEEPING_SECONDS, _OUTPUT_LIMIT).output.split():
        path = f"{_LIVE_RESULTS}/{name}"
        try:
            if sandbox.locate(path).size > room:
                raise TooLarge
            results[name] = sandbox.read(path, room)
        except FileFault:
            results[name] = b""  # counts as cut off
        room -= len(results[name])
    return results


def _undo_reports(sandbox: Sandbox, paths: Sequence[str], originals: Mapping[str, str]) -> None:
    """Remove new reports and restore overwritten ones, so that neither joins the patch."""
    new = [path for path in paths if path not in originals]
    for start in range(0, len(new), 100):
        sandbox.run(shlex.join(["rm", "-f", "--", *new[start : start + 100]]), _HOUSEKEEPING_SECONDS)
    for path in paths:
        if originals.get(path):
            with suppress(FileFault):
                sandbox.write(path, originals[path].encode(errors="surrogateescape"))


def _too_large(done: Completed) -> Run:
    fault = f"writes more than {MAX_BYTES >> 20} MB of test reports"
    return Run(done.status, None, shortened(done.output, TEXT_LIMIT), fault)


def _with_ending(run: Run, done: Completed, timeout: float) -> Run:
    if done.timed_out:
        run = replace(run, fault=f"times out after {timeout:g} s", incomplete=True)
    elif done.out_of_memory and done.status:
        run = replace(run, fault="runs out of memory", incomplete=True)
    return replace(run, seconds=done.seconds)
