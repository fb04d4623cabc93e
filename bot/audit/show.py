"""`glovebox audit show`: one run as a timeline or a page, or many as a table."""

import json
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC
from pathlib import Path
from typing import Any, get_args

from bot.audit import events
from bot.audit.answers import Answer, answers
from bot.audit.bundle import Bundle
from bot.audit.chain import Logs, Mismatch
from bot.audit.check import describe_anchor, reach
from bot.audit.files import ALL_NAMES, LOG, open_files
from bot.audit.page import render_page
from bot.audit.record import Record
from bot.audit.text import escaped, one_line, say
from bot.audit.timeline import Entry, timeline
from bot.audit.verdict import heading_of, verdict_parts
from bot.audit.verify import Verified, anchored_records, verify
from bot.words import count
from sandbox.errors import BadInput

_EXIT_CODES = {"intact": 0, "unfinished": 0, "altered": 1, "unreadable": 2}
_MOST_LINES = 6  # of one answer
_UNANCHORED = "No bundle here is anchored: `glovebox audit verify --head HASH` checks one."
_COLUMNS = ("began", "outcome", "actor", "cost_usd", "calls", "refusals", "log", "bundle")


@dataclass(frozen=True)
class Filters:
    """An entry must pass each filter that is given."""

    types: Sequence[str] = ()
    tools: Sequence[str] = ()
    refused: bool = False
    grep: str = ""

    def __post_init__(self) -> None:
        known = [event.model_fields["type"].default for event in get_args(events.Event)]
        if unknown := set(self.types) - set(known):
            raise BadInput(f"No record has the type {min(unknown)!r}.", f"Use one of {', '.join(known)}.")

    def keep(self, entry: Entry) -> bool:
        first = entry.records[0].event
        return (
            (not self.types or any(record.event.type in self.types for record in entry.records))
            and (not self.tools or (isinstance(first, events.CallDecided) and first.tool in self.tools))
            and (not self.refused or entry.account.mark == "refused")
            and (not self.grep or entry.mentions(self.grep))
        )


def show_timeline(path: Path, filters: Filters, head: str | None, *, full: bool, as_json: bool) -> int:
    """Print the answers, the timeline and the verdict. An altered log is shown up to its fault."""
    heads = [head] if head else []
    with open_files(path) as files:
        try:
            verified, fault = verify(files, heads), None
            anchored = anchored_records(verified, heads, "--head") if verified and heads else 0
        except Mismatch as mismatch:
            verified, fault = None, mismatch
        if verified and not as_json:
            _print_opening(verified, anchored)
            if filters == Filters():
                _print_answers(answers(Logs(files)), full)
        entries = filter(filters.keep, timeline(_while_intact(Logs(files))))
        if as_json:
            _print_json(_records(entries, filters.types))
        else:
            _print_entries(entries, full)
    if verified and verified.run.verdict and not as_json and filters == Filters():
        _print_verdict(verified.run.verdict)
    if fault:
        print(escaped(f"MISMATCH. {fault}"), file=sys.stderr)
    return int(bool(fault))


def _print_opening(verified: Verified, anchored: int) -> None:
    run = verified.run
    totals = f"{count(run.calls, 'call')}, {count(run.refusals, 'refusal')}, ${run.cost_usd:.2f}"
    outcome = verified.seal.outcome if verified.seal else "unfinished"
    anchor = describe_anchor(verified, "--head" if anchored else None, anchored)
    say(
        f"Outcome: {outcome} ({totals}, {run.seconds:.0f} s)",
        f"The bundle is {reach(anchored, verified.count)}. Its anchor: {anchor}",
        "",
    )


def _print_answers(found: Iterable[Answer], full: bool) -> None:
    for answer in found:
        lines = answer.lines if full else answer.lines[:_MOST_LINES]
        if more := len(answer.lines) - len(lines):
            lines = [*lines, f"and {more:,} more (--full)"]
        for number, line in enumerate(lines):
            say(f"{'' if number else answer.question:<16}{one_line(line, 2_000 if full else 160)}")
    say("")


def _print_verdict(verdict: events.VerdictReached) -> None:
    said = "\n".join(dict.fromkeys(filter(None, (verdict.headline, verdict.reason))))
    if parts := verdict_parts(verdict):  # otherwise its line in the timeline says it all
        say("")
        _print_parts([(heading_of(verdict), said), *parts], indent="")


def _print_parts(parts: Iterable[tuple[str, str]], indent: str) -> None:
    for heading, body in parts:
        # The bar keeps a line of output from passing for an entry.
        say(indent + one_line(heading), textwrap.indent(escaped(body.rstrip()), f"{indent}| ", bool))


def _while_intact(logs: Logs) -> Iterator[Record]:
    with suppress(Mismatch):
        yield from logs


def _records(entries: Iterable[Entry], types: Sequence[str]) -> Iterator[dict[str, Any]]:
    for entry in entries:
        for record in entry.records:
            if not types or record.event.type in types:
                yield record.model_dump(mode="json", exclude_unset=True)


def _print_entries(entries: Iterable[Entry], full: bool) -> None:
    for entry in entries:
        record, told = entry.records[0], entry.account
        tags = ", ".join(filter(None, (told.status, *entry.flags)))
        sign = "!" if told.mark == "refused" else " "
        line = f"{one_line(told.label, 24):<12} {one_line(told.line, 100)}  {tags and f'[{one_line(tags)}]'}"
        say(f"{record.seq:>5} {record.time:%H:%M:%S} {sign} {line}".rstrip())
        if full:
            _print_parts(told.parts, indent=" " * 17)


def _print_json(items: Iterable[dict[str, Any]]) -> None:
    """One array, an item a line, in ASCII. `##[` would command a GitHub runner even inside a string."""
    separator = ""
    print("[", end="")
    for item in items:
        print(separator, json.dumps(item).replace("##[", "##\\u005b"), sep="\n", end="")
        separator = ","
    print("\n]")


def write_page(path: Path, target: Path) -> int:
    folder = path if path.is_dir() else path.parent
    parts = [path, *(folder / name for name in ALL_NAMES if (folder / LOG).exists())]
    if target.resolve() in map(Path.resolve, parts):
        raise BadInput(f"{target} is part of the bundle.", "Give --html another file.")
    with open_files(path) as files:
        try:
            bundle = Bundle(files, verify(files))
        except Mismatch as mismatch:
            say(f"MISMATCH. {mismatch}", "No page was written.")
            return 1
        page = render_page(bundle.records(), bundle.diff, bundle.verified.seal)
    try:
        target.write_text(page, encoding="utf-8")
    except OSError as error:
        raise BadInput(
            f"{target} cannot be written: {error.strerror}.", "Give --html another file."
        ) from None
    say(f"Wrote {target}. The bundle is unanchored: `glovebox audit verify --head HASH` checks it.")
    return 0


def show_table(paths: Sequence[Path], *, as_json: bool) -> int:
    rows = [_summary(path) for path in paths]
    if as_json:
        _print_json(rows)
    else:
        _print_table(rows)
        say("", _UNANCHORED)
    return max(_EXIT_CODES[row["log"]] for row in rows)


def _summary(path: Path) -> dict[str, Any]:
    row = dict.fromkeys((*_COLUMNS, "audit_head", "fault")) | {"bundle": str(path)}
    try:
        with open_files(path) as files:
            verified = verify(files)
    except Mismatch as mismatch:
        return row | {"log": "altered", "fault": str(mismatch)}
    except BadInput as problem:
        return row | {"log": "unreadable", "fault": problem.what}
    run = verified.run
    return {
        **row,
        "began": run.began and f"{run.began.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
        "outcome": verified.seal and verified.seal.outcome,
        "actor": run.started and run.started.trigger.actor,
        "cost_usd": round(run.cost_usd, 6),
        "calls": run.calls,
        "refusals": run.refusals,
        "log": "intact" if verified.seal and not verified.publisher_killed else "unfinished",
        "audit_head": verified.head,
    }


def _print_table(rows: list[dict[str, Any]]) -> None:
    def cell(value: object) -> str:
        return f"{value:.2f}" if isinstance(value, float) else one_line("-" if value is None else str(value))

    sums = {name: sum(row[name] or 0 for row in rows) for name in ("cost_usd", "calls", "refusals")}
    total = {"began": count(len(rows), "bundle"), **sums}
    table = [list(_COLUMNS), *([cell(row.get(name, "")) for name in _COLUMNS] for row in (*rows, total))]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for line in table:
        cells = zip(_COLUMNS, line, widths, strict=True)
        say(
            "  ".join(f"{text:{'>' if name in sums else '<'}{width}}" for name, text, width in cells).rstrip()
        )
    for row in rows:
        if row["fault"]:
            say(one_line(f"{row['bundle']}: {row['fault']}", 400))
