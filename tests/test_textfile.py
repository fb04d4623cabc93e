import gzip

import pytest

from bot.textfile import MAX_TEXT_BYTES, read_text, read_with_encoding
from sandbox.errors import BadInput
from tests.doubles.model import say

TEXT = "Crème brûlée — “quoted”\nsecond line\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    (tmp_path / "issue").write_bytes(TEXT.replace("\n", newline).encode(encoding))
    assert read_text(tmp_path / "issue", "--issue-file") == TEXT


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"x" * (MAX_TEXT_BYTES + 1), "over 10 MB"),
        (b"\x89PNG\0\0\0\0IHDR", "not a text"),
        (gzip.compress(b"hello world\n", mtime=0), "not a text"),
        (bytes(100), "not a text"),
        (None, "No such file"),
    ],
    ids=["huge", "binary", "gzip", "zeros", "absent"],
)
def test_an_unusable_file_is_refused_with_its_cause(tmp_path, content, cause):
    if content:
        (tmp_path / "issue").write_bytes(content)
    with pytest.raises(BadInput, match=cause):
        read_text(tmp_path / "issue", "--issue-file")


@pytest.mark.parametrize(
    ("content", "text", "encoding"),
    [
        (b"", "", "UTF-8"),
        (TEXT.encode("utf-8-sig"), TEXT, "UTF-8"),
        (TEXT.encode("utf-16"), TEXT, "UTF-16"),
        (TEXT.encode() + b"\xe2\x80", TEXT + "\ufffd", "UTF-8"),
        (b"a log line\n" * 50 + b"\0", "a log line\n" * 50, "UTF-8"),
        (b"short\0 log", "short log", "UTF-8"),
        (b"\x1b[31mFAIL\x1b[0m caf\xe9", "\x1b[31mFAIL\x1b[0m café", "Windows-1252"),
        (b"\x01\x02\x08 done", "\x01\x02\x08 done", "UTF-8"),
        (b"GIF89a is not parsed", "GIF89a is not parsed", "UTF-8"),
        (b"%PDF-1.4 is not parsed", "%PDF-1.4 is not parsed", "UTF-8"),
        ("hi".encode("utf-16-le"), "hi", "UTF-8"),
        (b"a log line\n" * 30_000 + TEXT.encode("cp1252"), "a log line\n" * 30_000 + TEXT, "Windows-1252"),
    ],
    ids=range(12),
)
def test_untidy_text_is_read_and_its_encoding_is_named(tmp_path, content, text, encoding):
    (tmp_path / "issue").write_bytes(content)
    assert read_with_encoding(tmp_path / "issue", "--issue-file") == (text, encoding)


def test_the_report_names_an_encoding_that_is_not_utf_8(fix, model, tmp_path):
    (tmp_path / "issue.md").write_bytes(TEXT.encode("cp1252"))
    fix(say("Nothing to do."), issue_file=tmp_path / "issue.md")
    assert "Crème brûlée" in model.told(0)
    (report,) = tmp_path.rglob("report.md")
    assert "was read as Windows-1252" in report.read_text()
