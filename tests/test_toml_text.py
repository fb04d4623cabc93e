import tomllib

import pytest

from bot.toml_text import assignment


@pytest.mark.parametrize(
    "value", ["a", 'say "a"', "it's \\ \"", "a\nb\t\x7f\x1b", "é😀", "", 5, ["a"], ["a", "'\""], []]
)
def test_a_value_reads_back_as_itself(value):
    assert tomllib.loads(assignment("a.b", value)) == {"a.b": value}
