import pytest

from sandbox.backends import firejail
from sandbox.errors import Unavailable
from tests.support.boxes import make_spec


@pytest.mark.parametrize(
    ("complaint", "starts"), [("Access error: uid 0, last mount name:/", 4), ("No user", 1)]
)
def test_only_a_start_that_lost_a_race_with_a_mount_is_tried_again(monkeypatch, tmp_path, complaint, starts):
    tried = []

    def fail(spec, around):
        tried.append(spec)
        raise Unavailable(complaint, "")

    monkeypatch.setattr(firejail, "Jail", fail)
    monkeypatch.setattr(firejail, "_program", lambda *_: "firejail")
    with pytest.raises(Unavailable):
        firejail.launch(make_spec("firejail", tmp_path), {})
    assert len(tried) == starts
