import json
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from bot.audit import events
from bot.audit.bundle import open_verified, prepare_folder, seal_bundle
from bot.audit.log import AuditLog, LogSealed
from sandbox.errors import BadInput, Unavailable
from tests.audit.bundles import call, ending, hash_of, lines_of, started, verdict, write_bundle
from tests.support.needs import ROOT, program
from tests.support.runs import run_fix

SECRET = "123456789012"


def redact(text):
    return text.replace(SECRET, "[redacted]").replace("hunter2", "[redacted]")


def note(text):
    return events.Noted(text=text)


@pytest.fixture
def heard():
    return []


@pytest.fixture
def log(tmp_path, heard):
    with closing(AuditLog(tmp_path / "audit.jsonl", redact, [heard.append])) as log:
        yield log


def test_a_record_is_in_the_file_before_a_listener_hears_of_it(tmp_path):
    seen = []
    with closing(AuditLog(tmp_path / "audit.jsonl", str, [lambda _: seen.append(hash_of(tmp_path))])) as log:
        log.append(started())
        assert seen == [log.head]


def test_a_secret_is_redacted_wherever_it_stands_and_the_record_says_so(log, heard, tmp_path):
    log.append(started(actor=SECRET))
    log.append(call(**{SECRET: [{"deep": f"a {SECRET}"}], "hunter2": 2, "number": int(SECRET)})[0])
    log.append(note("nothing to hide"))

    assert SECRET not in log.path.read_text() + repr(heard)
    assert [json.loads(line)["redacted"] for line in lines_of(tmp_path)] == [["trigger"], ["arguments"], []]
    assert list(heard[1].arguments.values()) == [[{"deep": "a [redacted]"}], 2, "[redacted]"]


def test_a_secret_in_the_seal_reaches_neither_the_page_nor_the_result(tmp_path):
    write_bundle(tmp_path, [started(), verdict(reason=SECRET)], redact=redact)
    assert not [file for file in tmp_path.iterdir() if SECRET in file.read_text()]


def test_a_secret_that_is_a_word_of_the_format_leaves_the_log_readable(tmp_path):
    write_bundle(tmp_path, [started(), verdict()], redact=lambda text: text.replace("verdict", "x"))
    with open_verified(tmp_path) as bundle:
        assert [event.type for event in bundle.events()] == ["run_started", "verdict_reached", "sealed"]


def nested(depth):
    value = []
    for _ in range(depth):
        value = [{"a": value}]
    return value


@pytest.mark.parametrize(
    "value",
    ["\ud800", {"\udc80": 1}, float("nan"), float("-inf"), [10**5000], nested(2000), b"raw"],
    ids=["surrogate", "key", "nan", "infinity", "huge", "deep", "bytes"],
)
def test_what_json_cannot_carry_is_spelled_out_for_every_reader(tmp_path, value):
    write_bundle(tmp_path, [started(), *call(odd=value), verdict()])

    jq = [program("jq"), "-c", ".escaped", tmp_path / "audit.jsonl"]
    assert subprocess.run(jq, capture_output=True, check=True).stdout.split()[1] == b'["arguments"]'
    with open_verified(tmp_path) as bundle:
        assert bundle.result["outcome"] == "proven"


def test_ordinary_values_come_back_exactly_from_lines_of_plain_ascii(tmp_path):
    arguments = {"text": "فارسی 🧤\r\n\x1b\x00\u2028", "big": 2**80, "small": 1e-9, "flags": [True, None]}
    write_bundle(tmp_path, [started(), *call(**arguments), verdict()])

    with open_verified(tmp_path) as bundle:
        record = list(bundle.records())[1]
    assert (record.event.arguments, record.escaped) == (arguments, [])
    assert all(line[:-1].isascii() and line[:-1].decode().isprintable() for line in lines_of(tmp_path))


def test_threads_make_one_chain(log, heard, tmp_path):
    def write():
        for number in range(100):
            log.append(note(str(number)))

    threads = [threading.Thread(target=write) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    seal_bundle(tmp_path, log, b"", "", ending(verdict()))

    with open_verified(tmp_path) as bundle:
        assert list(bundle.events()) == heard
    assert len(heard) == 401


def test_nothing_follows_the_seal(log, tmp_path):
    log.append(started())
    head = seal_bundle(tmp_path, log, b"", "", ending(verdict()))
    with pytest.raises(LogSealed):
        log.append(note("late"))
    assert head == hash_of(tmp_path) == json.loads((tmp_path / "result.json").read_text())["audit_head"]
    assert head not in (tmp_path / "report.html").read_text()


def test_a_removed_log_stops_the_run_and_the_patch_is_still_saved(log, heard, tmp_path):
    log.path.unlink()
    with pytest.raises(Unavailable, match="removed"):
        log.append(started())
    with pytest.raises(Unavailable):
        seal_bundle(tmp_path, log, b"the work", "", ending(verdict()))
    assert (heard, (tmp_path / "changes.patch").read_text()) == ([], "the work")


FULL_DISK = """
import pathlib, resource, sys
from bot.audit.events import Noted
from bot.audit.log import AuditLog
from sandbox.errors import Unavailable

log = AuditLog(pathlib.Path(sys.argv[1]), str)
for room, text in [(1000, "fits"), (1000, "x" * 2000), (10**6, "there is room again")]:
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, 10**6))
    try:
        log.append(Noted(text=text))
        print("written")
    except Unavailable:
        print("refused")
"""


def test_after_a_torn_write_nothing_more_is_written_and_the_rest_still_verifies(tmp_path, audit):
    command = [sys.executable, "-c", FULL_DISK, tmp_path / "audit.jsonl"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.stdout.split() == ["written", "refused", "refused"]
    said = audit("verify", tmp_path)
    assert (said.code, "Half a record" in said.out) == (0, True)


def test_an_earlier_bundle_moves_aside_whole(tmp_path, audit):
    heads = [hash_of(write_bundle(tmp_path, [started(task=task), verdict()])) for task in "abc"]
    for folder, head in zip((tmp_path / "earlier/1", tmp_path / "earlier/2", tmp_path), heads, strict=True):
        assert audit("verify", folder, "--head", head).code == 0
    assert prepare_folder(tmp_path) == tmp_path / "earlier/3"
    assert prepare_folder(tmp_path) is None


def test_a_folder_that_a_run_is_writing_to_is_refused(log, tmp_path):
    with pytest.raises(BadInput, match="Another run"):
        prepare_folder(tmp_path)
    assert log.path.exists()


@pytest.mark.parametrize("out", [".", "report.md", "report.md/below"])
def test_a_persons_own_file_is_never_overwritten(tmp_path, out):
    (tmp_path / "report.md").write_text("mine")
    with pytest.raises(BadInput):
        prepare_folder(tmp_path / out)
    assert (tmp_path / "report.md").read_text() == "mine"


def test_a_log_inside_a_mount_is_refused_before_a_sandbox_starts(repo, model, tmp_path):
    (data := tmp_path / "data").mkdir()
    run = run_fix(repo, data / "out", model.environ, mounts=f"{data}:/data")
    assert (run.exit_code, run.events("sandbox_probed")) == (2, [])
    assert "audit log" in run.result["reason"]
