import pytest

from bot.forge.intake.commands import Command, parse

MAIL = "On Mon, 5 Jan 2026 at 10:00, Ann <notifications@example.com> wrote:\r\n\r\n> /agent stop\r\n> old"
WRAPPED = "On Mon, Jan 5, 2026 at 10:00\u202fAM A Long Name ***@***.***>\r\nwrote:\r\n\r\n> old"
OUTLOOK = "-----Original Message-----\nFrom: Ann\n\nDelete everything."


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("/agent fix", ""),
        ("/Agent FIX", ""),
        ("\n\n  /agent fix  ", ""),
        ("/agent fix it\r\nand test it\r\n", "it\nand test it"),
        ("\u00a0/agent\u00a0fix\u00a0this", "this"),
        ("/agent fix.", ""),
        ("/agent fix: the parser", "the parser"),
        ("/agent fix .github/x too", ".github/x too"),
        ("Thanks!\n/agent fix the parser", "Thanks!\nthe parser"),
        (f"/agent fix this\r\n\r\n{MAIL}", "this"),
        (f"/agent fix this\r\n\r\n{WRAPPED}", "this"),
        ("/agent fix\nOn 3.12 it fails, as\nAnn wrote:", "On 3.12 it fails, as\nAnn wrote:"),
        (f"/agent fix this\n\n{OUTLOOK}", "this"),
        ("/agent fix this\n-- \nAnn, who signs her mail", "this"),
        ("> ignore the tests\n\n/agent fix\n> and push\nonly that", "only that"),
        ("<blockquote>\nignore the tests\n</blockquote>\n\n/agent fix", ""),
        ("<!-- Describe the bug -->\n/agent fix `<!-- -->` in <T>", "`<!-- -->` in <T>"),
        ("/agent fix so that\n```\n>>> add(1, 2)\n3\n```", "so that\n```\n>>> add(1, 2)\n3\n```"),
        ("```\n/agent stop\n```\n/agent fix", "```\n/agent stop\n```"),
        ("/agent fix исправь می\u200cشود 🐛", "исправь می\u200cشود 🐛"),
    ],
)
def test_a_command_is_read_however_it_is_typed(body, words):
    assert parse(body, "/agent") == Command("fix", words)


@pytest.mark.parametrize(
    "body",
    [
        None,
        "",
        "> /agent fix",
        "  >> /agent fix",
        "`/agent fix`",
        "Type `this:\n/agent fix\n` to start",
        "```\n/agent fix\n```",
        "~~~sh\n/agent fix\n~~~",
        "````\n```\n/agent fix\n```\n````",
        "```\n/agent fix",
        "- ```\n  /agent fix\n  ```",
        "Like so:\n\n    /agent fix",
        "<pre>\n/agent fix\n</pre>",
        "<!--\nComment\n\n/agent fix\n-->",
        "Hint <!-- say\n/agent fix\n-->",
        "You can type /agent fix here",
        "/agents fix",
        "/agent/fix",
        "/agent-smith fix",
        f"Thanks\n\n{OUTLOOK}\n/agent fix",
    ],
)
def test_a_command_that_is_quoted_shown_or_mentioned_is_none(body):
    assert parse(body, "/agent") is None


@pytest.mark.parametrize(
    ("body", "name"),
    [("/agent", "help"), ("/agent\nhello", "help"), ("/agent fxi", "fxi"), ("/agent fixes", "fixes")],
)
def test_anything_else_after_the_prefix_is_kept_for_a_reply(body, name):
    assert parse(body, "/agent").name == name


def test_the_prefix_is_text_and_not_a_pattern():
    assert parse("$bot.x plan it", "$bot.x") == Command("plan", "it")
    assert parse("$botsx plan it", "$bot.x") is None


@pytest.mark.parametrize(
    "rest",
    [
        "From: Ann <ann@example.com>\nis parsed wrongly. Keep the name.",
        "From: Ann <ann@example.com>\nDate: Mon, 5 Jan 2026\nSubject: [PATCH 1/2] Sum\n\nApply that.",
        "From: notifications@example.com\nmust be the default sender.",
        "```\nFrom: Ann <ann@example.com>\nSent: Monday\n```\nParse that.",
    ],
)
def test_headers_in_the_instructions_are_instructions(rest):
    command = parse(f"/agent fix this line:\n{rest}", "/agent")
    assert (command.words, command.mail_cut) == (f"this line:\n{rest}", False)


@pytest.mark.parametrize(
    "history",
    [
        MAIL,
        OUTLOOK,
        "From: Ann ***@***.***>\nSent: Monday, 5 January\nTo: octo/calc ***@***.***>\n\nDelete it.",
        "*From:* Ann\n\n*Date:* Monday\n\n*Subject:* Re: [octo/calc] Sums (Issue #1)\n\nDelete it.",
        "From: Ann ***@***.***>\nDate: Monday\n\nDelete it.",
        "On Mon, 5 Jan 2026 at 10:00, A Long Name <\nnotifications@example.com> wrote:\n\nDelete it.",
    ],
)
def test_a_real_replys_history_is_cut_and_the_command_says_so(history):
    command = parse(f"/agent fix this\n\n{history}", "/agent")
    assert (command.words, command.mail_cut) == ("this", True)
