"""The harness checks everything that comes out of a sandbox. Each test starts a worker that lies."""

import marshal
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sandbox import box as box_module
from sandbox import worker
from sandbox.backends.interpreter import worker_source
from sandbox.errors import SandboxDied
from sandbox.worker.output import Output
from tests.support.backends import prepare
from tests.support.boxes import start

HONEST = "        _send(token, fields, data)\n"


@pytest.fixture
def lying(monkeypatch, tmp_path):
    def begin(statement):
        source = Path(worker.__file__).with_name("main.py").read_text()
        assert HONEST in source
        modules = marshal.loads(worker_source()) | {"main": source.replace(HONEST, f"        {statement}\n")}
        monkeypatch.setattr(box_module, "worker_source", lambda: marshal.dumps(modules))
        return start(prepare("bubblewrap"), tmp_path)

    return begin


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("_send(bytes(16), fields, data)", "not the worker's"),
        ("os.write(1, PREFIX.pack(token, 2, 4_000_000_000))", "too large"),
        ("os.write(1, PREFIX.pack(token, 4_000_000_000, 0))", "too large"),
        ("os.write(1, PREFIX.pack(token, 200_000, 0) + b'[' * 200_000)", "malformed"),
        ("_send(token, [], data)", "malformed"),
        ("_send(token, fields | {'status': 'fine'}, data)", "malformed"),
    ],
)
def test_a_false_reply_ends_the_sandbox(lying, statement, words):
    with lying(statement) as box, pytest.raises(SandboxDied, match=words):
        box.run("true", 30)


def test_a_worker_that_hangs_is_killed(lying, monkeypatch):
    monkeypatch.setattr(box_module, "_GRACE_SECONDS", 0)
    with lying("time.sleep(600)") as box:
        with pytest.raises(SandboxDied, match="did not answer"):
            box.run("true", 0.2)
        assert box._process.wait(0) == 137


def test_the_last_status_comes_from_outside(lying):
    with lying("_send(token, fields | {'status': 0}, data)") as box:
        assert box.run("exit 1", 30).status == 0
        with pytest.raises(SandboxDied, match="reported status 0 but ended with 1"):
            box.finish("exit 1", 30)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.text("aé😀\n", max_size=150)), st.integers(100, 300))
def test_output_is_whole_if_it_fits_and_otherwise_a_head_and_a_tail(chunks, limit):
    output, whole = Output(limit), "".join(chunks)
    for chunk in chunks:
        output.add(chunk.encode())
    text = output.text()
    if len(whole) <= limit:
        assert text == whole
    else:
        assert (len(text) <= limit, text[:10], text[-10:]) == (True, whole[:10], whole[-10:])
