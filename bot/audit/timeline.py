"""A log as a person reads it: one entry for each thing that happened. The terminal and the page share it."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from bot.audit import events
from bot.audit.progress import subject_of
from bot.audit.record import Record
from bot.audit.verdict import verdict_parts
from bot.words import count, stage_name


@dataclass(frozen=True)
class Account:
    """What an entry says, in the bundle's raw text. Escape it for wherever it goes."""

    label: str
    line: str
    parts: tuple[tuple[str, str], ...] = ()  # the details, under headings
    status: str = ""
    mark: Literal["", "refused", "failed"] = ""


@dataclass(frozen=True)
class Entry:
    records: tuple[Record, ...]  # one, or a call's decision and its result
    account: Account

    @property
    def flags(self) -> tuple[str, ...]:
        first = self.records[0].event
        found = {
            "drift": isinstance(first, events.CallDecided) and first.drift,
            "asked": isinstance(first, events.CallDecided) and first.asked,
            "redacted": any(record.redacted for record in self.records),
            "escaped": any(record.escaped for record in self.records),
        }
        return tuple(flag for flag, is_set in found.items() if is_set)

    def mentions(self, text: str) -> bool:
        told = self.account
        texts = (told.label, told.line, told.status, *self.flags, *(body for _, body in told.parts))
        return any(text.casefold() in candidate.casefold() for candidate in texts)


def timeline(records: Iterable[Record]) -> Iterator[Entry]:
    held: list[Entry] = []  # a call that awaits its result, and what happened meanwhile
    for record in records:
        event = record.event
        call = held[0].records[0].event if held else None
        if (
            isinstance(event, events.CallFinished)
            and isinstance(call, events.CallDecided)
            and call.id == event.id
        ):
            yield Entry((*held[0].records, record), _finished(held[0].account, event))
            yield from held[1:]
            held = []
        elif isinstance(event, events.CallDecided):
            yield from held
            held = [Entry((record,), _decided(event))]
        elif held:
            held.append(Entry((record,), _account(event)))
        else:
            yield Entry((record,), _account(event))
    yield from held


def _decided(call: events.CallDecided) -> Account:
    decision = f"{'Allowed' if call.allowed else 'Refused'} by {call.rule}. {call.reason}".strip()
    named = call.arguments if isinstance(call.arguments, dict) else {"arguments": call.arguments}
    parts = _parts(
        ("Decision", decision),
        ("Schema errors", call.errors),
        ("Observed", call.observed),
        *((f"Argument: {name}", value) for name, value in named.items()),
    )
    if call.allowed:
        return Account(call.tool, subject_of(call.arguments), parts, "no result")
    return Account(call.tool, subject_of(call.arguments), parts, f"refused: {call.rule}", "refused")


def _finished(call: Account, end: events.CallFinished) -> Account:
    call = replace(call, parts=(*call.parts, (f"Result, after {end.seconds:.2f} s", end.result)))
    if call.mark:
        return call
    if end.timed_out:
        return replace(call, status="timed out", mark="failed")
    if end.is_error:
        return replace(call, status="error", mark="failed")
    return _exited(replace(call, status=""), end.status or 0)


def _account(event: events.Event) -> Account:
    found = (
        _of_set_up(event) or _of_model(event) or _of_patch(event) or _of_search(event) or _of_ending(event)
    )
    return found or Account(event.type, "", _parts(("Event", dict(event))))


def _of_set_up(event: events.Event) -> Account | None:
    match event:
        case events.RunStarted(trigger=trigger):
            parts = _parts(
                ("Task", event.task),
                ("Trigger", vars(trigger)),
                ("Settings", event.settings),
                ("Versions", event.versions),
            )
            return Account("request", f"{trigger.command} by {trigger.actor}. {event.task}", parts)
        case events.SecretsScanned():
            return Account("secrets", f"{len(event.names)} kept out", _parts(("Variables", event.names)))
        case events.EarlierRun():
            parts = _parts(("Run", event.model_dump(exclude={"type"})))
            return Account("earlier", f"goes on from run {event.id}", parts)
        case events.WorkspaceOpened():
            line = f"{event.base_commit[:12]} under {event.backend}, to {event.mode}"
            return Account("checkout", line, _parts(("Environment", event.model_dump(exclude={"type"}))))
        case events.SandboxProbed():
            parts = _parts(("Weaknesses", event.weaknesses), ("Probe", event.facts))
            if event.weaknesses:
                return Account("sandbox", event.purpose, parts, "too weak", "failed")
            return Account("sandbox", event.purpose, parts)
        case events.CommandRan():
            parts = _parts(("Command", event.command), (f"Output, after {event.seconds:.1f} s", event.output))
            return _exited(Account(event.setting, event.command, parts), event.status)
        case events.PullRequestCompared():
            line = f"{event.head[:12]} left its base at {event.merge_base[:12]}"
            if event.merged:
                line += f", and conflicts with {event.merged[:12]}"
            return Account("branch", line, _parts(("Pull request", event.model_dump(exclude={"type"}))))
        case events.PatchCarried():
            return Account("carried", f"starts from a patch that gives tree {event.tree[:12]}")
        case events.AttemptStarted():
            return Account("attempt", f"number {event.number}")
    return None


def _of_model(event: events.Event) -> Account | None:
    match event:
        case events.ModelAddressed():
            return Account("model host", str(event))
        case events.ModelInput():
            parts = _parts(("As the model received it", event.text), ("Images, by SHA-256", event.images))
            return Account("to model", f"{event.kind}, {count(len(event.text), 'character')}", parts)
        case events.ModelReplied():
            said = [block for block in event.content if block.get("type") != "tool_use"]
            prose = [(kind, block.get(kind, block)) for block in said if (kind := str(block.get("type")))]
            calls = [block for block in event.content if block.get("type") == "tool_use"]
            line = " ".join(str(text) for kind, text in prose if kind == "text") or count(len(calls), "call")
            usage = {"model": event.model, "stop_reason": event.stop_reason, **dict(event.usage)}
            parts = _parts(*prose, ("Calls", calls), (f"Usage, in {event.seconds:.1f} s", usage))
            return Account(f"turn {event.turn}", line, parts, f"${event.cost_usd:.4f}")
        case events.ModelWriting():
            return Account("model", str(event))
        case events.ModelRetried():
            line = f"try {event.attempt} failed, waiting {event.wait_seconds:.1f} s: {event.cause}"
            return Account("retry", line, _parts(("Cause", event.cause)), mark="failed")
        case events.NotebookChanged():
            plan = [str(item) for item in event.plan]
            return Account("notebook", "; ".join(plan), _parts(("Plan", plan), ("Notes", event.notes)))
        case events.Restarted():
            return Account("restart", f"{event.what}: {event.cause}", _parts(("Cause", event.cause)))
    return None


def _of_patch(event: events.Event) -> Account | None:
    match event:
        case events.PatchTaken():
            parts = _parts(
                ("Files", [f"{file.status} {file.path}" for file in event.files]),
                ("Left out", event.left_out),
                ("Tree", event.tree),
            )
            paths = ", ".join(file.path for file in event.files)
            return _gated(Account("patch", paths or "no change", parts), event.findings)
        case events.PatchChecked():
            line = f"the publisher rebuilt tree {event.tree[:12]}"
            return _gated(Account("patch", line, _parts(("Tree", event.tree))), event.findings)
        case events.TestsRan():
            parts = _parts(
                ("Command", event.command),
                ("Tree", event.tree),
                (f"Output, after {event.seconds:.1f} s", event.output),
            )
            return _exited(
                Account("tests", f"{stage_name(event.stage)}: {event.command}", parts), event.status
            )
    return None


def _of_search(event: events.Event) -> Account | None:
    match event:
        case events.InquiryOpened():
            line = event.test or ("a person's test" if event.own_test else "a test by the model")
            versions = [f"{each.commit} {each.name}".strip() for each in event.versions]
            return Account("reproduce", line, _parts(("Versions of the report", versions)))
        case events.CommitTried():
            return Account("search", str(event), _parts(("Commit", event.commit)))
    return None


def _of_ending(event: events.Event) -> Account | None:
    match event:
        case events.CutShort():
            return Account(
                "cut short", event.reason, _parts(("Reason", event.reason)), event.outcome, "failed"
            )
        case events.Noted():
            return Account("note", event.text, _parts(("Note", event.text)))
        case events.OutcomeKnown():
            return Account("outcome", event.reason, _parts(("Reason", event.reason)), event.outcome)
        case events.AttemptDropped():
            return Account("attempt dropped", event.reason, _parts(("Reason", event.reason)))
        case events.VerdictReached():
            parts = _parts(
                ("Reason", event.reason),
                *verdict_parts(event),
                ("Summary", event.summary),
                ("Question", event.question),
            )
            return Account("verdict", event.reason, parts, event.outcome)
        case events.HandedOver():
            parts = _parts(("Branch", event.branch), ("Commit", event.start), ("Fix", event.fix))
            return Account("publish", "handed over to the publisher", parts)
        case events.PublishStarted(trigger=trigger):
            parts = _parts(
                ("The run's head", event.run_head),
                ("Trigger", vars(trigger)),
                ("Settings", event.settings),
                ("Versions", event.versions),
            )
            return Account("publish", f"a job of its own, for {trigger.command} by {trigger.actor}", parts)
        case events.GitHubWrite():
            parts = _parts(("Path", event.path), ("SHA-256 of the body", event.body_sha256))
            return Account("github", f"{event.method} {event.path}", parts)
        case events.Published():
            parts = _parts(("Published", event.model_dump(exclude={"type"})))
            return Account("published", f"{event.commit[:12]} on {event.branch} {event.url or ''}", parts)
        case events.Sealed():
            parts = _parts(("Reason", event.reason), ("SHA-256 of each file", event.files))
            return Account("seal", f"exit {event.exit_code}", parts, event.outcome)
    return None


def _gated(told: Account, findings: list[events.GateFinding]) -> Account:
    lines = [f"{found.rule}: {found.path or 'the patch'}: {found.reason}" for found in findings]
    told = replace(told, parts=(*_parts(("Patch gate", lines)), *told.parts))
    rules = ", ".join(dict.fromkeys(found.rule for found in findings if found.blocks))
    return replace(told, status=f"refused: {rules}", mark="refused") if rules else told


def _exited(told: Account, status: int | None) -> Account:
    if status == 0:
        return told
    return replace(told, status="timed out" if status is None else f"exit {status}", mark="failed")


def _parts(*parts: tuple[str, object]) -> tuple[tuple[str, str], ...]:
    return tuple((heading, _text(value)) for heading, value in parts if value not in ([], {}, ""))


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(value)
    return json.dumps(value, indent=2, ensure_ascii=False, default=str)
