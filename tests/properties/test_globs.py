"""Globs, against `fnmatch` and against paths that were built to match."""

import re
from contextlib import suppress
from fnmatch import fnmatchcase

from hypothesis import given
from hypothesis import strategies as st

from bot.guard.globs import compile_globs
from bot.settings import Settings
from sandbox.errors import BadInput
from sandbox.repo.glob_syntax import GlobError, alternatives, check
from sandbox.worker.globs import translate
from tests.support.seeded import made_of, seeded

ANY_GLOB = made_of(*"ab./*?[]{},!^-\\ (|&~", "**", "**/", most=12)
# Each part is a glob and a text that it matches.
PART = st.sampled_from(
    [("a", "a"), ("b.c", "b.c"), ("x*", "xyz"), ("?", "é"), ("[a-c]", "b"), ("[!a]", "+"), ("\\,", ",")]
)


def joined(parts, between=""):
    return tuple(between.join(column) for column in zip(*parts, strict=True))


def chosen(parts):
    return "{" + ",".join(glob for glob, _ in parts) + "}", parts[-1][1]


EXAMPLE = st.recursive(
    PART,
    lambda inner: st.one_of(
        st.lists(inner, min_size=2, max_size=3).map(joined),
        st.lists(inner, min_size=2, max_size=3).map(chosen),
        st.lists(inner, min_size=2, max_size=2).map(lambda parts: joined(parts, "/")),
    ),
    max_leaves=8,
)


@seeded
@given(ANY_GLOB)
def test_any_setting_is_refused_with_a_position_or_compiles(typed):
    try:
        globs = Settings.parse({"protected-paths": typed}).protected_paths
    except BadInput as error:
        refusal = error.what
    else:
        assert all(compile_globs((glob,)).pattern != "(?!)" for glob in globs)
        return
    assert "at character" in refusal


@seeded
@given(EXAMPLE)
def test_a_glob_covers_its_path_and_what_is_below_it(example):
    glob, path = example
    pattern = compile_globs(Settings.parse({"protected-paths": glob}).protected_paths)
    assert pattern.match(path)
    assert pattern.match(f"{path}/inner")
    assert re.fullmatch(translate(glob), path)
    assert any(re.fullmatch(translate(choice), path) for choice in alternatives(glob))


@seeded
@given(EXAMPLE, st.data())
def test_a_lost_brace_is_refused(example, data):
    glob = "{a," + example[0] + "}"
    index = data.draw(st.sampled_from([n for n, character in enumerate(glob) if character in "{}"]))
    with suppress(GlobError):
        check(glob[:index] + glob[index + 1 :])
        raise AssertionError(f"{glob} was accepted without character {index}")


@seeded
@given(made_of(*"ab.*?", "[ab]", "[!a]", "[a-c]", "[]a]", "[a-]", most=5), st.text("abc.]-", max_size=4))
def test_one_name_matches_as_in_fnmatch(glob, name):
    assert bool(re.fullmatch(translate(glob), name)) == fnmatchcase(name, glob)
