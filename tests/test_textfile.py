import pytest

from bot.textfile import MAX_TEXT_BYTES, read_text
from sandbox.errors import BadInput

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
        (None, "No such file"),
    ],
    ids=["huge", "binary", "absent"],
)
def test_an_unusable_file_is_refused_with_its_cause(tmp_path, content, cause):
    if content:
        (tmp_path / "issue").write_bytes(content)
    with pytest.raises(BadInput, match=cause):
        read_text(tmp_path / "issue", "--issue-file")
