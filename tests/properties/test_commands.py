"""Commands in comments: found in prose, and never in what the writer only quotes."""

from hypothesis import given
from hypothesis import strategies as st

from bot.forge.intake.commands import USAGE, parse
from tests.support.seeded import made_of, seeded

SYNTAX = (
    *("\n", "\n\n", "\r\n", " ", "    ", "\t", "> ", "- ", "`", "```", "~~~", "a", ":", "\u00a0"),
    *("<!--", "-->", "<pre>", "</pre>", "<blockquote>", "-- ", "From: a@b", "/agent", " fix"),
)
PROSE = st.sampled_from(
    ["Thanks.", "a `b` c", "> quoted", "- item", "```\ncode\n```", "<!-- hint -->", "    code"]
)
AROUND = st.lists(PROSE, max_size=3)
QUOTATIONS = st.sampled_from(
    [
        *("> @", "> a\n> @", "```\n@\n```", "~~~\n```\n@\n~~~", "````\n```\n@\n````", "- ```\n  @\n  ```"),
        *(
            "    @",
            "\t@",
            "`@`",
            "`a\n@`",
            "``a `\n@``",
            "<!--\n\n@\n-->",
            "a <!--\n@ -->",
            "<pre>\n@\n</pre>",
        ),
        *("<blockquote>\n@\n</blockquote>", "Try @"),
    ]
)
NEWLINES = st.sampled_from(["\n", "\r\n", "\r"])


@seeded
@given(made_of(*SYNTAX, most=30))
def test_any_comment_reads_the_same_with_any_line_ending(body):
    body = body.replace("\r\n", "\n")
    command = parse(body, "/agent")
    assert command == parse(body.replace("\n", "\r\n"), "/agent")
    assert command is None or "/agent" in body


@seeded
@given(AROUND, st.sampled_from(sorted(USAGE)), AROUND, NEWLINES)
def test_a_command_in_prose_is_found_with_its_words(before, name, after, newline):
    body = "\n\n".join([*before, f"/agent {name} keep the API", *after])
    command = parse(body.replace("\n", newline), "/agent")
    assert command.name == name
    assert "keep the API" in command.words
    assert "quoted" not in command.words
    assert "hint" not in command.words


@seeded
@given(AROUND, QUOTATIONS, AROUND, NEWLINES)
def test_a_quoted_command_is_never_obeyed(before, quotation, after, newline):
    body = "\n\n".join([*before, quotation.replace("@", "/agent fix"), *after])
    assert parse(body.replace("\n", newline), "/agent") is None
