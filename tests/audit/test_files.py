import os
import stat
import struct
import zipfile

import pytest

from tests.audit.bundles import V1, zipped


@pytest.fixture
def archive(tmp_path):
    return zipped(V1, tmp_path / "bundle.zip")


def refusal(audit, path):
    said = audit("verify", path)
    assert (said.code, said.out, "Fix:" in said.err) == (2, "", True), said
    return said.err


def link():
    entry = zipfile.ZipInfo("link")
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("../outside", "climbs out"),
        ("a/../../outside", "climbs out"),
        ("..\\outside", "climbs out"),
        ("/outside", "climbs out"),
        ("C:outside", "climbs out"),
        ("./Report.md", "twice"),
        (link(), "is a link"),
    ],
)
def test_a_zip_with_a_treacherous_entry_is_refused(audit, archive, entry, cause):
    with zipfile.ZipFile(archive, "a") as opened:
        opened.writestr(entry, "x")
    assert cause in refusal(audit, archive)
    assert os.listdir(archive.parent) == ["bundle.zip"]


def test_a_zip_with_an_ordinary_extra_entry_is_read(audit, archive):
    with zipfile.ZipFile(archive, "a") as opened:
        opened.writestr("__MACOSX/..notes", "x")
    assert audit("verify", archive).code == 0


@pytest.mark.parametrize(("size", "cause"), [(10**9 + 1, "more than 1 GB"), (10, "damaged zip")])
def test_a_zip_is_held_to_the_size_that_it_declares(audit, archive, size, cause):
    data = bytearray(archive.read_bytes())
    struct.pack_into("<I", data, data.rindex(b"audit.jsonl") - 22, size)  # in the central directory
    archive.write_bytes(data)
    assert cause in refusal(audit, archive)


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-100], lambda data: b"<html>Sign in</html>", lambda data: data[200:]]
)
def test_a_bad_download_is_called_a_damaged_zip(audit, archive, damage):
    archive.write_bytes(damage(archive.read_bytes()))
    assert "damaged zip" in refusal(audit, archive)


def test_a_zip_of_two_bundles_is_refused(audit, tmp_path):
    with zipfile.ZipFile(zipped(V1, tmp_path / "two.zip", "one/"), "a") as opened:
        opened.write(V1 / "audit.jsonl", "two/audit.jsonl")
    assert "several bundles" in refusal(audit, tmp_path / "two.zip")


def test_what_is_no_bundle_is_refused(audit, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert "holds no audit.jsonl" in refusal(audit, tmp_path)
    assert "No such file" in refusal(audit, tmp_path / "absent")
    assert "not a regular file" in refusal(audit, tmp_path / "pipe")


def test_a_link_in_a_bundle_is_not_followed(audit, bundle):
    (bundle / "report.md").unlink()
    (bundle / "report.md").symlink_to(V1 / "report.md")
    assert "not a regular file" in refusal(audit, bundle)
