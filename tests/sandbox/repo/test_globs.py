import pytest

from sandbox.repo.folder import Folder
from sandbox.repo.globs import matching
from tests.support.repos import write


@pytest.mark.parametrize(
    ("glob", "found"),
    [
        ("./junit.xml", ["junit.xml"]),
        ("**/junit.xml", ["api/junit.xml", "junit.xml", "web/out/junit.xml"]),
        ("{api,web/out}/junit.{xml,json}", ["api/junit.xml", "web/out/junit.xml"]),
    ],
)
def test_a_glob_finds_reports(tmp_path, glob, found):
    write(tmp_path, dict.fromkeys(["junit.xml", "api/junit.xml", "web/out/junit.xml", "web/other.xml"], ""))
    assert sorted(path for path, _, _ in matching([glob], {"": Folder(tmp_path)})) == found
