"""cargo nextest. hooks/nextest.sh turns off fail-fast, selects, and logs a status line for each test."""

import re
from collections.abc import Iterator

from bot.proof.runners import crates
from bot.proof.runners.crates import Target
from bot.proof.runners.runner import Call, Runner, Written, as_lines
from bot.proof.runs import State

_STATUS = re.compile(
    r"^ {0,11}(?:TRY \d+ )?([A-Z][A-Z +-]*?) \[[> ]*(?:(\d+\.\d+)s)? *\] (?:\([ \d/─-]+\) )?(\S+) +(\S.*)$",
    re.MULTILINE,
)
_SUMMARY = re.compile(r"^ +Summary \[.*?\] (\d+)(/\d+)? tests? run", re.MULTILINE)
_STATES: dict[str, State] = {"PASS": "passed", "LEAK": "passed", "SKIP": "skipped"}
_NOT_RESULTS = ("SLOW", "START", "TERMINATING", "TRMNTG", "RETRY", "DELAY", "SETUP", "SETUP PASS")


def read(written: Written) -> Iterator[Call]:
    sources = written.sources
    for log in written.logs():
        summary = _SUMMARY.search(log)
        building, *parts = _STATUS.split(log[: summary.start()] if summary else log)
        targets = {_binary_id(target): target for target in crates.targets(sources)}
        entries = {}  # a retry replaces the earlier result
        for index in range(0, len(parts), 5):
            word, seconds, binary, name, text = parts[index : index + 5]
            state = _STATES.get(word, "failed")
            if word in _NOT_RESULTS:
                continue
            fields: dict[str, object] = {"state": state, "seconds": float(seconds or 0)}
            if state == "failed":
                detail = text.partition("\n────────────")[0].replace("\n    ", "\n").strip() or word
                fields |= {"detail": detail, "summary": crates.panic_message(detail)}
            target = targets.get(binary) or Target("", "any", "", binary)
            test, case = target.case(name, fields, sources)
            # Every test that was not selected is reported as skipped.
            if state != "skipped" or not written.selected or case.selector in written.selected:
                entries[test] = case
        ran = sum(case.state != "skipped" for case in entries.values())
        unbuilt = crates.build_failure(building)
        finished = int(summary[1]) == ran if summary else bool(unbuilt)
        if entries or summary or unbuilt:
            yield Call(
                [*entries.items(), *unbuilt], finished, bool(summary and summary[2]), bool(written.selected)
            )


def _binary_id(target: Target) -> str:
    if target.kind == "lib":
        return target.package
    if target.kind == "test":
        return f"{target.package}::{target.name}"
    return f"{target.package}::{target.kind}/{target.name}"


RUNNER = Runner(
    "nextest",
    read,
    suffixes=(".rs",),
    declaration=crates.DECLARATION,
    config=("nextest.toml",),
    selection=as_lines,
    locate=crates.locate,
)
