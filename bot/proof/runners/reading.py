"""Put the results of every runner under a command together into one `Run`."""

import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from bot.proof import junit
from bot.proof.observed import read_observed
from bot.proof.runners import names
from bot.proof.runners.compiled import source_of
from bot.proof.runners.own_reports import read_own_reports
from bot.proof.runners.registry import RUNNERS
from bot.proof.runners.runner import Call, Written
from bot.proof.runners.selection import Selection
from bot.proof.runners.sources import Sources
from bot.proof.runners.text import plain, shortened
from bot.proof.runs import Case, Run
from sandbox.worker.wire import TEXT_LIMIT

CUT_OFF = "ends before its tests do"

_ID_LENGTH = 1_000
_DETAIL_LENGTH = 4_000
_ADDRESS = re.compile(r"(?<=\bat )0x[0-9a-f]{6,16}\b|\b0xc0[0-9a-f]{8}\b")


def read_run(
    status: int | None,
    output: str,
    results: Mapping[str, bytes],
    reports: Mapping[str, Mapping[str, bytes]],
    sources: Sources,
    selection: Selection,
) -> Run:
    """Read a run. `results` are the hooks' files by name; `reports` are by runner ("": `test-report`)."""
    text, kept = plain(output), shortened(output, TEXT_LIMIT)
    try:
        calls = list(_calls(text, results, reports, sources, selection))
        taken = {path for runner, files in reports.items() if runner for path in files}
        own = {path: data for path, data in reports.get("", {}).items() if path not in taken}
        calls += read_own_reports(own, [entry for call in calls for entry in call.entries], sources)
    except junit.BadReport:
        return Run(status, None, kept, "writes a test report that cannot be read")
    cases = junit.merge(_cleaned(*entry, sources) for call in calls for entry in call.entries)
    failed = bool(status) or any(case.failed for case in cases.values())
    none_ran = failed and all(case.group for case in cases.values())
    cut_off = not all(call.finished for call in calls)
    return Run(
        status,
        cases if calls else None,
        kept,
        CUT_OFF if cut_off else "",
        len(calls),
        build_failed=none_ran and names.is_build_error(text),
        lacks_name=none_ran and _only_names(cases.values(), text),
        incomplete=cut_off or any(call.incomplete for call in calls),
        narrowed=bool(calls) and all(call.narrowed for call in calls),
        observed=read_observed(results),
        long_output=text if status and not calls else "",
    )


def _calls(
    output: str,
    results: Mapping[str, bytes],
    reports: Mapping[str, Mapping[str, bytes]],
    sources: Sources,
    selection: Selection,
) -> Iterator[Call]:
    for name, runner in RUNNERS.items():
        files = {file: data for file, data in sorted(results.items()) if file.startswith(f"{name}-")}
        written = Written(output, files, reports.get(name, {}), sources, selection.get(name, ()))
        for call in runner.read(written):
            call.entries = [(test, replace(case, runner=name)) for test, case in call.entries]
            yield call


def _only_names(groups: Iterable[Case], output: str) -> bool:
    if failed := [case for case in groups if case.failed]:
        return all(case.lacks_name for case in failed)
    return names.in_output(output)


def _cleaned(name: str, case: Case, sources: Sources) -> junit.Entry:
    """Bound an entry's size, keep its file in the workspace, and take memory addresses out of its id."""
    if case.file:
        file = sources.relative(case.file)
        if (file := file and source_of(file, sources)) != case.file:
            case = replace(case, file=file)
    stable = _ADDRESS.sub("0x", name)
    if stable != name and case.selector == name:
        case = replace(case, selector=name.partition("[")[0])
    if case.detail or case.summary:
        detail, summary = (shortened(plain(text), _DETAIL_LENGTH) for text in (case.detail, case.summary))
        lacks_name = case.failed and (
            case.lacks_name or names.refuses_option(detail, sources.text(case.file))
        )
        case = replace(case, detail=detail, summary=summary, lacks_name=lacks_name)
    stable = plain(stable)
    if len(stable) > _ID_LENGTH:
        stable = f"{stable[:_ID_LENGTH]}...{zlib.crc32(stable.encode()):08x}"
    return stable, case
