import argparse

import pytest

from bot.cli.flags import add_settings, read_settings
from bot.settings import Settings
from bot.typed import RECORDED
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
        ("protected-paths", "{db,{sql,ddl}}/, app/[id]", ("{db,{sql,ddl}}/", "app/[id]")),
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


@pytest.mark.parametrize("name", ["protected-paths", "allow-paths", "test-paths", "test-report"])
@pytest.mark.parametrize(
    ("glob", "position"),
    [
        ("{db,{sql,ddl}/", 1),
        ("db}/", 3),
        ("v[0-9.sql", 2),
        ("!db/", 1),
        ("db\\migrations", 3),
        ("db\\*.sql", 3),
        ("db/ # the schema", 5),
        ("db/ sql/", 4),
        ("*.{sql, ddl}", 8),
        ("../db", 1),
        ("db//a", 4),
        ("./", 1),
        ("v[[:digit:]]", 3),
        ("[db, sql]", 1),
        ('["db"]', 1),
        ("a" + "{a,b}" * 40, 2),
        ("a" * 2001, 2001),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_glob_that_would_match_nothing_is_refused_with_its_position(name, glob, position):
    with pytest.raises(BadInput, match=f"`{name}`: in item 2, at character {position} of"):
        Settings.parse({name: f"docs/\n{glob}"})


@pytest.mark.parametrize(
    ("name", "typed", "position"),
    [
        ("memory", "2gg", 3),
        ("disk", "1,5g", 2),
        ("disk", "9" * 400, 1),
        ("web-domains", "docs.python.org/3/", 17),
        ("web-domains", "a.example b.example", 10),
        ("web-domains", "*", 1),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_size_or_domain_is_refused_with_its_position(name, typed, position):
    with pytest.raises(BadInput, match=f"`{name}`: at character {position} of"):
        Settings.parse({name: typed})


def test_a_program_cannot_give_a_bad_glob_but_an_old_log_can():
    given = {"protected-paths": ["{db"]}
    with pytest.raises(ValueError, match="never closed"):
        Settings.model_validate(given)
    assert Settings.model_validate(given, context=RECORDED).protected_paths == ("{db",)


def test_a_repeated_flag_adds_to_a_list_and_replaces_anything_else():
    parser = argparse.ArgumentParser()
    add_settings(parser, Settings)
    words = "--test-command=a --test-command=b --env=A=1 --env=B=2 --max-turns=1 --max-turns=2"
    settings = read_settings(parser.parse_args(words.split()), Settings)
    assert (settings.test_command, settings.env, settings.max_turns) == (("a", "b"), {"A": "1", "B": "2"}, 2)
