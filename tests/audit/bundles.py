"""Bundles for tests: the kept one, ones written from given events, and forgeries whose chain is sound."""

import json
import zipfile
from contextlib import closing
from pathlib import Path

from bot.audit import events
from bot.audit.bundle import open_verified, prepare_folder, seal_bundle
from bot.audit.log import AuditLog
from bot.audit.record import NO_RECORD, encode
from bot.job import Trigger

FIXTURES = Path(__file__).with_name("fixtures")
V1 = FIXTURES / "v1"
RELEASED = [V1, FIXTURES / "second-release"]  # a real run by each release


def started(actor="maintainer", task="Fix add."):
    return events.RunStarted(trigger=Trigger("cli", actor), task=task, settings={}, versions={})


def call(tool="run_bash", result="ok", allowed=True, **arguments):
    rule = "allowed" if allowed else "policy.example"
    return [
        events.CallDecided(
            id="1", tool=tool, arguments=arguments, errors=[], allowed=allowed, rule=rule, reason=""
        ),
        events.CallFinished(id="1", result=result, is_error=not allowed, seconds=0.1),
    ]


def verdict(outcome="proven", reason="It works.", summary="", base_commit=None, tree=None):
    return events.VerdictReached(
        outcome=outcome, reason=reason, summary=summary, question="", base_commit=base_commit, tree=tree
    )


def ending(reached):
    same = reached.model_dump(include={"outcome", "reason", "base_commit", "tree"})
    return events.Sealed(**same, exit_code=0, cost_usd=0, commit=None, pull_request_url=None, files={})


def write_bundle(out, history, diff=b"", seal=None, redact=str):
    """Sealed to match the last verdict, or left unfinished if there is none."""
    prepare_folder(out)
    verdicts = [event for event in history if isinstance(event, events.VerdictReached)]
    with closing(AuditLog(out / "audit.jsonl", redact)) as log:
        for event in history:
            log.append(event)
        if verdicts:
            seal_bundle(out, log, diff, "# Report\n", seal or ending(verdicts[-1]))
    return out


def forge(source, out, edit=lambda event: event, diff=None):
    with open_verified(source) as bundle:
        *history, seal = map(edit, bundle.events())
        return write_bundle(out, history, bundle.diff if diff is None else diff, seal)


def lines_of(bundle):
    return (bundle / "audit.jsonl").read_bytes().splitlines(keepends=True)


def put_lines(bundle, lines):
    (bundle / "audit.jsonl").write_bytes(b"".join(lines))


def hash_of(bundle, index=-1):
    return json.loads(lines_of(bundle)[index])["hash"]


def rehashed(line, **changes):
    members = json.loads(line) | changes
    del members["hash"]
    return encode(members)[0]


def rechained(lines):
    head = NO_RECORD
    for number, line in enumerate(lines, 1):
        yield (line := rehashed(line, seq=number, prev=head))
        head = json.loads(line)["hash"]


def zipped(bundle, path, prefix=""):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in bundle.iterdir():
            archive.write(file, prefix + file.name)
    return path
