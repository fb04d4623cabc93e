"""PHPUnit. hooks/phpunit.php adds `--log-teamcity`, which is written test by test, beside any JUnit log."""

import re
from collections.abc import Iterator, Sequence

from bot.proof.runners import names
from bot.proof.runners.records import UNFINISHED, Record, as_case
from bot.proof.runners.runner import Call, Runner, Written
from bot.proof.runners.sources import Sources
from bot.proof.runs import Case

_MESSAGE = re.compile(r"^##teamcity\[(\w+) (.*)\]$", re.MULTILINE)
_FIELD = re.compile(r"\b(\w{1,20})='((?>[^'|]|\|.)*+)'")
_FATAL = re.compile(r"(?:Fatal error|Parse error|^Message): .*", re.MULTILINE)
_ESCAPES = {"n": "\n", "r": ""}
# A leading colon keeps PHP's own folder of settings.
_SETUP = """
if command -v php >/dev/null; then
  mkdir -p "$GLOVEBOX_SHIMS/php-settings"
  echo "auto_prepend_file=\\"$GLOVEBOX_HOOKS/phpunit.php\\"" >"$GLOVEBOX_SHIMS/php-settings/glovebox.ini"
  export PHP_INI_SCAN_DIR="${PHP_INI_SCAN_DIR:-}:$GLOVEBOX_SHIMS/php-settings"
fi
"""


def read(written: Written) -> Iterator[Call]:
    for log in written.logs():
        records: list[Record] = []
        expected, depth = 0, 0
        for kind, text in _MESSAGE.findall(log):
            fields = {name: _unescaped(value) for name, value in _FIELD.findall(text)}
            depth += (kind == "testSuiteStarted") - (kind == "testSuiteFinished")
            if kind == "testCount" and fields.get("count", "").isdecimal():
                expected = int(fields["count"][:9])
            _apply(kind, fields, records, written.sources)
        if not log.strip() and "No tests executed" not in written.output:
            yield from _unloaded(written)
            continue
        entries = [(record.id, as_case(record, written, names.in_php)) for record in records]
        finished = depth == 0 and all(record.event == "result" for record in records)
        stopped = len(records) < expected and any(case.failed for _, case in entries)
        yield Call(entries, finished, stopped, bool(written.selected))


def _unloaded(written: Written) -> Iterator[Call]:
    """PHPUnit runs no test once a file has failed to load, and only its output says why."""
    if error := _FATAL.search(written.output):
        lacks_name = "syntax error" in error[0] or names.in_php(error[0], "", loading=True)
        detail = error[0].replace(f"{written.sources.path}/", "")
        yield Call([("(loading)", Case("error", detail, group=True, lacks_name=lacks_name, scope=""))])


def _apply(kind: str, fields: dict[str, str], records: list[Record], sources: Sources) -> None:
    running = bool(records) and records[-1].event == "running"
    if kind == "testStarted" or (kind in ("testFailed", "testIgnored") and not running):
        path, _, name = fields.get("locationHint", "").removeprefix("php_qn://").partition("::\\")
        file = (sources.relative(path) or "") if path else ""
        name = name or fields.get("name", "")
        test = "::".join(filter(None, [file, name]))
        selector = name if file else ""
        records.append(Record(event="running", id=test, file=file, selector=selector, state="failed"))
        records[-1].detail = UNFINISHED
    elif not running:
        return
    record, message = records[-1], fields.get("message", "").strip()
    if kind == "testFailed":
        values = [f"{key}: {fields[key]}" for key in ("expected", "actual") if key in fields]
        record.errors.append("\n".join([message, *values]))
        record.detail = f"{record.errors[0]}\n{fields.get('details', '')}"
    elif kind == "testIgnored":
        record.state, record.detail = "skipped", message
    elif kind == "testFinished" and record.detail == UNFINISHED:
        record.state, record.detail = "passed", ""
    if kind == "testFinished" or (kind != "testStarted" and not running):
        milliseconds = fields.get("duration", "")
        record.event, record.seconds = (
            "result",
            int(milliseconds[:9]) / 1000 if milliseconds.isdecimal() else 0,
        )


def _unescaped(value: str) -> str:
    return re.sub(r"\|(.)", lambda match: _ESCAPES.get(match[1], match[1]), value)


def selection(selectors: Sequence[str]) -> str:
    """Write a pattern for `--filter`. A class stands for its methods, and a method for its data sets."""
    tests = "|".join(re.escape(selector).replace("/", r"\/") for selector in selectors)
    return rf"/(?:^|\\)(?:{tests})(?:$|::| with data set )/"


def locate(name: str, file: str, sources: Sources) -> list[str]:
    if name == file:
        return re.findall(r"^\s*(?:final |readonly )*class (\w+)", sources.text(file), re.MULTILINE)
    return [name.removeprefix(f"{file}::")] if file else []


RUNNER = Runner(
    "phpunit",
    read,
    suffixes=(".php",),
    declaration=r"^[ \t]*(?:public )?function test\w*\(|^[ \t/*]*@test\b|^[ \t]*#\[Test\]",
    config=("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"),
    setup=_SETUP,
    selection=selection,
    locate=locate,
)
