import argparse

import pytest

from bot.cli.flags import add_settings, read_settings
from bot.settings import Settings
from sandbox.errors import BadInput


@pytest.mark.parametrize(
    ("name", "typed", "expected"),
    [
        ("max-cost-usd", "5.00", 5),
        ("max-cost-usd", " $2.50\n", 2.5),
        ("max-turns", "20.0", 20),
        ("max-turns", "", 150),
        ("memory", "2g", 2 * 1024**3),
        ("memory", "1.5 GiB", 1536 * 1024**2),
        ("disk", "512MB", 512 * 1024**2),
        ("sandbox", "gVisor", "gvisor"),
        ("permission-mode", "READ_ONLY", "read-only"),
        ("web-domains", "a.example, b.example\r\nc.example,\n", ("a.example", "b.example", "c.example")),
        ("web-domains", "- a.example\n- 'b.example'", ("a.example", "b.example")),
        ("test-paths", "*.{js,ts}, spec/**", ("*.{js,ts}", "spec/**")),
        ("test-command", "pytest -k a,b\r\n\r\n# lint\nruff \\\n check", ("pytest -k a,b", "ruff  check")),
        ("env", "A=1\nexport B='x y'\n# no\nC=${A}", {"A": "1", "B": "x y", "C": "${A}"}),
        ("price", "$3, $15", (3, 15)),
    ],
)
def test_settings_are_taken_as_people_type_them(name, typed, expected):
    assert Settings.parse({name: typed}).model_dump()[name] == expected


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("max-cost-usd", "nan"),
        ("max-cost-usd", "0"),
        ("max-turns", "many"),
        ("memory", "2"),
        ("memory", "lots"),
        ("sandbox", "none"),
        ("env", "JUST_A_NAME"),
        ("price", "3"),
    ],
)
def test_a_bad_setting_is_named_with_what_it_takes(name, typed):
    with pytest.raises(BadInput) as caught:
        Settings.parse({name: typed})
    assert name in caught.value.what
    assert Settings.descriptions()[name] in caught.value.fix


def test_a_repeated_flag_adds_to_a_list_and_replaces_anything_else():
    parser = argparse.ArgumentParser()
    add_settings(parser, Settings)
    words = "--test-command=a --test-command=b --env=A=1 --env=B=2 --max-turns=1 --max-turns=2"
    settings = read_settings(parser.parse_args(words.split()), Settings)
    assert (settings.test_command, settings.env, settings.max_turns) == (("a", "b"), {"A": "1", "B": "2"}, 2)
