"""People's lines are put back into a patched file, and the patch's other edits stay."""

import pytest

from sandbox.repo.people import with_peoples_lines


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("a B theirs", "a B theirs"),  # a rewrite of the line next to theirs
        ("A b edited", "A b theirs"),
        ("a b", "a b theirs"),
        ("a b skip theirs", "a b theirs"),
        ("more a b theirs", "more a b theirs"),
    ],
)
def test_only_edits_at_their_lines_are_undone(new, expected):
    earlier, written, new = (f"{text} ".replace(" ", "\n").encode() for text in ("a b", "a b theirs", new))
    assert with_peoples_lines(earlier, written, new).decode().split() == expected.split()
