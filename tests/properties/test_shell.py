"""The shell lexer, against scripts whose commands are known because they were built from them."""

import shlex
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from bot.guard.shell import programs
from bot.lexer import TooDeep, split, steps
from tests.support.seeded import made_of, seeded

SYNTAX = (
    *" \n\t;&|()<>'\"\\$`#{}=a1-",
    *("$(", "${", "$'", "((", "))", "[[ ", " ]]", "<<", "<<-", "<<<", "<(", ";;", "EOF", "é"),
    *("case ", "esac", " in ", "if ", "function ", "cd ", "bash -c ", "eval ", "env ", "find ", " -exec "),
)
TEXT = made_of(*SYNTAX, most=6)


def double_quoted(text):
    return '"' + "".join(f"\\{c}" if c in '\\"$`' else c for c in text) + '"'


def escaped(text):
    return "".join("'\n'" if c == "\n" else f"\\{c}" for c in text) or "''"


QUOTINGS = st.sampled_from([shlex.quote, double_quoted, escaped])
ENCLOSURES = st.sampled_from(
    [
        *(
            template.replace
            for template in (
                "true && @",
                "echo a | @",
                "( @\n)",
                "{ @\n}",
                "echo $( @\n)",
                'echo "a $( @\n) b"',
                "x=$( @\n)",
                "cat <( @\n)",
                "if true; then @\nfi",
                "for a in b c; do @\ndone",
                "case a in b) true;; *) @\n;; esac",
                "f() { @\n}",
                "# it's a comment\n@",
                "cat <<'END'\nit's $(text)\nEND\n@",
                "echo ${a:-$( @\n)}",
                "echo $(( $( @\n) + 1 ))",
                "[[ -n $( @\n) ]]",
                "a=( $( @\n) )",
            )
        ),
        lambda _, script: f"bash -c {shlex.quote(script)}",
        lambda _, script: f"env A=1 timeout 5 sh -ec {double_quoted(script)}",
        lambda _, script: f"eval {shlex.quote(script)}",
    ]
)


@seeded
@given(made_of(*SYNTAX, most=40))
def test_any_text_is_read_or_refused_as_too_deep(script):
    assert all(step.text for step in steps(script))
    with suppress(TooDeep):
        assert all(program.folder.startswith("/") for program in programs(script, "/repo"))


@seeded
@given(st.lists(st.lists(st.tuples(TEXT, QUOTINGS), min_size=1, max_size=3), max_size=3))
def test_quoted_text_is_a_word_and_never_a_command(words):
    typed = ["".join(quote(text) for text, quote in parts) for parts in words]
    meant = ["".join(text for text, _ in parts) for parts in words]
    assert [command.words for command in split(" ".join(["echo", *typed]))] == [["echo", *meant]]


@seeded
@given(st.lists(ENCLOSURES, max_size=4), TEXT, QUOTINGS)
def test_a_program_is_found_however_it_is_enclosed(enclosures, argument, quote):
    script = f"marker {quote(argument)}"
    for enclose in enclosures:
        script = enclose("@", script)
    found = programs(script, "/repo")
    assert [each.arguments for each in found if each.name == "marker"] == [(argument,)]
