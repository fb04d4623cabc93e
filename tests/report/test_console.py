"""What is printed must never be what ends a run."""

import errno
import io
import sys

import pytest

from bot.audit import events
from bot.report.console import LiveProgress, print_report


@pytest.mark.parametrize("number", [errno.EPIPE, errno.EIO], ids=["a closed pipe", "a closed terminal"])
def test_progress_that_nobody_reads_any_more_is_dropped(monkeypatch, number):
    tried = []

    class Gone(io.StringIO):
        def write(self, text):
            tried.append(text)
            raise OSError(number, "gone")

    monkeypatch.setattr(sys, "stderr", Gone())
    LiveProgress(str)(events.AttemptStarted(number=2))
    assert "Attempt 2" in tried[0]


def test_a_report_is_printed_whatever_the_encoding_of_the_output(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "latin-1", write_through=True))
    print_report("café ✓")
    assert sys.stdout.buffer.getvalue() == b"caf\xe9 \\u2713\n"


@pytest.mark.parametrize(
    ("tests", "words"),
    [
        ({"a": "passed", "b": "failed", "c.py": "error"}, ": 2 failed, 1 passed, exit status 1"),
        ({"a": "passed", "b": "skipped"}, ": 1 passed, exit status 1"),
        ({"a": "failed", "a [subtest 1]": "failed", "a [subtest 2]": "passed"}, ": 1 failed, 0 passed,"),
        (None, ": exit status 1"),
    ],
)
def test_progress_counts_the_tests_that_failed(capsys, tests, words):
    run = {"stage": "before", "tree": "0", "command": "pytest", "output": "", "seconds": 1}
    LiveProgress(str)(events.TestsRan(**run, status=1, timed_out=False, tests=tests))
    assert words in capsys.readouterr().err
