"""An auditor's questions, answered from the log. `audit show` and report.html open with them."""

import html
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pydantic import JsonValue

from bot.audit import events
from bot.audit.overview import describe_trigger
from bot.audit.progress import subject_of
from bot.audit.record import Record

_WHO = "Who asked"
_HOST = "Model's host"
_DOCUMENTS = "Documents sent"
_FILES = "Files read"
_COMMANDS = "Commands read"
_LEFT = "What else left"
_PUBLISHED = "Published"
_REFUSED = "Refused"

_AFTER_SEAL = "the bundle and the last comments, which follow the seal"
_AFTER_ONLY_SEAL = "whatever followed this seal: a publishing job's writes are in its own publish.jsonl"

_DOCUMENT = re.compile(r'<external_document source="([^"]*)"(?: author="([^"]*)")?>')
_TOOL_RESULT = re.compile(r'<(tool_result(?: boundary="\w+")?)>')
_MATCHED_FILE = re.compile(r"^([^:\n]+):\d+:", re.MULTILINE)


@dataclass(frozen=True)
class Answer:
    """In the bundle's raw text. Escape it for wherever it goes."""

    question: str
    lines: list[str]


def answers(records: Iterable[Record]) -> list[Answer]:
    reader = _Reader()
    for record in records:
        reader.add(record.event)
    if reader.on_github:
        reader.found[_PUBLISHED][_AFTER_SEAL if reader.has_second_log else _AFTER_ONLY_SEAL] = None
    no_host = "not in this log" if reader.model_was_asked else "no model was asked"
    empty = {_WHO: "not in this log", _HOST: no_host} | dict.fromkeys(
        (_LEFT, _PUBLISHED, _REFUSED), "nothing"
    )
    return [
        Answer(question, list(reader.found[question]) or [empty.get(question, "none")])
        for question in (_WHO, _HOST, _DOCUMENTS, _FILES, _COMMANDS, _LEFT, _PUBLISHED, _REFUSED)
    ]


class _Reader:
    def __init__(self) -> None:
        self.found: defaultdict[str, dict[str, None]] = defaultdict(dict)  # each line once, in order
        self.on_github = False
        self.has_second_log = False
        self.model_was_asked = False
        self._workspace = ""
        self._call: events.CallDecided | None = None

    def add(self, event: events.Event) -> None:
        for question, line in (*self._of_model(event), *self._of_harness(event)):
            self.found[question][line] = None

    def _of_model(self, event: events.Event) -> Iterator[tuple[str, str]]:
        match event:
            case events.WorkspaceOpened():
                self._workspace = event.workspace
            case events.ModelAddressed():
                yield _HOST, str(event)
            case events.ModelReplied() | events.ModelRetried():
                self.model_was_asked = True
            case events.ModelInput():
                yield from ((_DOCUMENTS, name) for name in _documents_in(event.text))
                yield from ((_DOCUMENTS, f"an image with the SHA-256 {digest}") for digest in event.images)
            case events.CallDecided():
                self._call = event if event.allowed else None
                if not event.allowed:
                    yield _REFUSED, f"{event.tool} {subject_of(event.arguments)} ({event.rule})"
                elif event.tool == "webfetch":  # the request leaves even if no answer comes
                    yield _LEFT, f"a request for {_argument(event, 'url')}"
            case events.CallFinished() if self._call and self._call.id == event.id:
                yield from self._of_result(self._call, event)

    def _of_result(self, call: events.CallDecided, end: events.CallFinished) -> Iterator[tuple[str, str]]:
        match call.tool:
            case "read_file" if not end.is_error:
                yield _FILES, self._relative(_argument(call, "path"))
            case "edit_file":  # it quotes the file, also when it fails
                yield _FILES, self._relative(_argument(call, "path"))
            case "grep" if not end.is_error:
                yield from ((_FILES, path) for path in _MATCHED_FILE.findall(end.result))
                yield _COMMANDS, f"grep {_argument(call, 'pattern')} {_argument(call, 'path')}".strip()
            case "glob_files":
                yield _COMMANDS, f"glob_files {_argument(call, 'pattern')}"
            case "run_bash":
                yield _COMMANDS, _argument(call, "command")
            case "run_tests":
                yield _COMMANDS, f"run_tests {_argument(call, 'tests')}".strip()
            case "webfetch" if not end.is_error:
                page = _DOCUMENT.search(end.result)  # its source is where any redirects ended
                yield _DOCUMENTS, html.unescape(page[1]) if page else _argument(call, "url")

    def _of_harness(self, event: events.Event) -> Iterator[tuple[str, str]]:
        match event:
            case events.RunStarted():
                self.on_github = bool(event.trigger.run_url)
                yield _WHO, describe_trigger(event.trigger)
                if (network := event.settings.get("network", "none")) != "none":
                    yield _LEFT, f"whatever the sandboxes sent on the network {network}"
            case events.PublishStarted():
                self.has_second_log = True
                if (asked := describe_trigger(event.trigger)) not in self.found[_WHO]:
                    yield _WHO, f"as the publishing job saw it: {asked}"
            case events.CommandRan():
                yield _LEFT, f"whatever `{event.setting}` sent, since it has the network: {event.command}"
            case events.GitHubWrite():
                yield _PUBLISHED, f"{event.method} {event.path}"
            case events.Published():
                yield _PUBLISHED, f"commit {event.commit[:12]} on {event.branch} {event.url or ''}".strip()
            case events.PatchTaken() | events.PatchChecked():
                blocking = (each for each in event.findings if each.blocks)
                yield from (
                    (_REFUSED, f"the change to {it.path or 'the tree'} ({it.rule})") for it in blocking
                )

    def _relative(self, path: str) -> str:
        return posixpath.normpath(path).removeprefix(f"{self._workspace}/" if self._workspace else "")


def _argument(call: events.CallDecided, name: str) -> str:
    value: JsonValue = call.arguments.get(name, "") if isinstance(call.arguments, dict) else ""
    return " ".join(map(str, value)) if isinstance(value, list) else str(value)


def _documents_in(text: str) -> Iterator[str]:
    """Yield the name of each document in a message. Only in a tool's result can other text pass for a tag."""
    closing = ""
    for line in text.split("\n"):
        if closing:
            closing = "" if line == closing else closing
        elif opened := _TOOL_RESULT.fullmatch(line):
            closing = f"</{opened[1]}>"
        elif document := _DOCUMENT.fullmatch(line):
            yield html.unescape(document[1] + (f", by {document[2]}" if document[2] else ""))
