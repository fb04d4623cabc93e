"""Edits and their excerpts, as pure functions."""

from hypothesis import given, settings
from hypothesis import strategies as st

from bot.agent.tools.excerpts import around, nearest
from bot.agent.tools.source_text import SourceText

PIECES = [b"a", b"b", b"\n", "é".encode(), "日".encode(), b"\xe9", b"\x92", b"\x81"]


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(*[st.lists(st.sampled_from(PIECES), max_size=8).map(b"".join)] * 2)
def test_an_edit_leaves_every_other_byte_as_it_was(before, after):
    source = SourceText(before + b"OLD" + after)
    whole = source.text
    assert source.replaced([0], whole, whole.replace("OLD", "new")) == before + b"new" + after


def test_a_long_change_and_many_places_are_shown_in_part():
    text = "".join(f"line {number}\n" for number in range(1, 1001))
    assert len(around(text, [1], text).splitlines()) == 41
    assert around(text, range(1, 1000, 100), "x").endswith("403\tline 403\n[And 5 more.]")


def test_the_nearest_text_is_where_most_of_the_lines_agree():
    block = "if ready:\n    start()\n    {}\n"
    text = block.format("wait(1)") + "\n" + block.format("report(2)") + "done()\n"
    assert nearest(text, block.format("report(3)") + "done()") == 5
    assert nearest(text, " \n") is None
