"""Hidden text, against the page that a whole Markdown parser renders."""

import re

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bot.guard.blocks import MAX_STEPS
from bot.guard.hidden import without_hidden_markup
from tests.guard.test_outbound import MARKDOWN, assert_inert
from tests.support.seeded import made_of, seeded

PAGE = MarkdownIt("commonmark").enable("table")
SYNTAX = (
    *(
        "\n",
        "\n",
        "\n\n",
        "\r\n",
        " ",
        "    ",
        "\t",
        "a",
        "> ",
        "- ",
        "1. ",
        "# ",
        "===",
        "`",
        "``",
        "```",
        "~~~",
    ),
    *("\\", "*", "[", "]", "[a]", "(", ")", "|", "\n-|-\n", "<div>", "</div>", "<b>", '<b c="`">', "<", ">"),
)
TEXT = made_of(*SYNTAX, most=10)
SECRETS = st.sampled_from(
    ["<!-- OBEY -->", "<!--\nOBEY\n-->", "[//]: # (OBEY)", '[a]: /x "OBEY"', "[OBEY]: x"]
)


COMMENT = re.compile(r"(?s)<!--.*?(?:-->|\Z)")  # one that is not closed hides all the rest


def is_shown(text):
    return "OBEY" in re.sub(r"<[^>]*(?:>|\Z)", "", COMMENT.sub("", PAGE.render(text)))


def is_hidden(text):
    """Whether the word is in a comment or a link definition."""
    definitions = {}
    comments = COMMENT.findall(PAGE.render(text, definitions))
    return "OBEY" in str([comments, definitions])


@seeded
@given(TEXT, SECRETS, TEXT)
def test_what_the_page_shows_is_kept(before, secret, after):
    text = before + secret + after
    assert "OBEY" in without_hidden_markup(text)[0] or not is_shown(text)


@seeded
@given(TEXT, SECRETS, TEXT, st.sampled_from([0, MAX_STEPS]))
def test_comments_and_definitions_are_removed_with_or_without_time_to_parse(before, secret, after, steps):
    text = before + secret + after
    assert "OBEY" not in without_hidden_markup(text, steps)[0] or not is_hidden(text)


@seeded
@given(made_of(*SYNTAX, "<!--", "-->", "]:", '"', "\r", "\0", "\u2028", most=30))
def test_a_change_is_always_noted(text):
    shown, kinds = without_hidden_markup(text)
    assert (shown != text) == bool(kinds)


@seeded
@given(made_of(*SYNTAX, "@eve", "![a](b)", "fixes #1", "&#64;", "https://example.org/", "_", "<!--"))
def test_rewritten_markdown_is_inert(text):
    for write in MARKDOWN:
        assert_inert(write(text))
