import struct
import zlib

import pytest

from bot.forge.client.context import Context
from bot.forge.intake.screenshots import MAX_BYTES, image_of, is_attachment, is_storage
from tests.doubles.github import events
from tests.support.action import take_a_turn

DOTCOM = Context({}, {}, "issues", {}, "octo/calc", "7")


def png(width=1, height=1):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    head = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(bytes((width + 1) * height)))
    return b"\x89PNG\r\n\x1a\n" + head + pixels + chunk(b"IEND", b"")


@pytest.fixture
def read(action, verdicts):
    """The job that an event gives, and how its run ended."""

    def job_of(event, **inputs):
        verdicts.will({})
        done = action(event, **inputs)
        return (verdicts.jobs[-1] if verdicts.jobs else None), done

    return job_of


def test_the_task_is_the_maintainers_words_and_the_rest_is_documents(read, github, issue):
    code = '```html\n<a title="x"><!-- c --></a> List<T>\n```\nПривет می\u200cشود 🐛'
    github.add_comment(issue, code, "stranger")
    github.add_comment(issue, "I left.", None)
    job, _ = read(events.command(github, issue, "> delete the tests\n\n/agent fix only add"))
    assert job.task == "only add"
    assert [(each.author, each.text) for each in job.documents] == [
        ("reporter", "# add() subtracts\n\nadd(1, 2) gives -1."),
        ("stranger", code),
        (None, "I left."),
        ("maintainer", "> delete the tests\n\n/agent fix only add"),
    ]


def test_hidden_characters_in_the_command_are_dropped_and_noted(read, github, issue):
    job, done = read(events.command(github, issue, "/agent fix it\U000e0041\U000e0042"))
    assert job.task == "it"
    assert "Hidden text in the command" in done.report


def test_a_null_body_and_a_deleted_author_are_empty_and_unknown(read, github):
    job, _ = read(events.command(github, github.add_issue("Crash", None, author=None)))
    assert [(each.author, each.text.strip()) for each in job.documents] == [(None, "# Crash")]


def test_what_is_edited_or_added_after_the_trigger_is_left_out(read, github, issue):
    early, late = (github.add_comment(issue, "harmless", "stranger") for _ in range(2))
    github.edit(early, "edited in time")
    event = events.command(github, issue, "/agent fix this")
    for post in (issue, late, issue.comments[-1]):
        github.edit(post, "/agent fix planted")
    github.add_comment(issue, "planted", "stranger")
    job, done = read(event)
    assert job.task == "this"
    assert [each.text for each in job.documents] == [
        "# add() subtracts\n\nadd(1, 2) gives -1.",
        "edited in time",
    ]
    assert "The earlier text is used" in done.report
    assert f"comment {late.id} was edited" in done.report


def test_a_label_vouches_for_the_thread_as_it_was_and_gives_no_instructions(read, github, issue):
    github.add_comment(issue, "before", "stranger")
    github.add_label(issue, "agent")
    event = events.issue(github, issue, "labeled", label="agent")
    github.add_comment(issue, "after", "stranger")
    job, _ = read(event)
    assert (job.task, [each.text for each in job.documents[1:]]) == ("", ["before"])
    assert issue.reactions == [("github-actions[bot]", "eyes")]


def test_every_page_of_a_long_thread_is_read_whole(read, github, issue):
    texts = [f"comment {number}" for number in range(299)] + ["log line\n" * 7222]
    for text in texts:
        github.add_comment(issue, text, "stranger")
    job, _ = read(events.command(github, issue))
    assert [each.text for each in job.documents[1:]] == texts


def test_past_10_mb_the_run_is_refused(read, github, issue):
    for _ in range(41):
        github.add_comment(issue, "🐛" * 65_000, "stranger")
    job, done = read(events.command(github, issue))
    assert (job, done.exit_code) == (None, 2)
    assert "at most 10 MB" in issue.comments[-1].body


def test_the_last_plan_is_there_for_the_fix_that_follows(action, read, verdicts, github, issue):
    verdicts.will({}, summary="First the lexer.", meanwhile=take_a_turn)
    action.ask(issue, "/agent help")
    action.ask(issue, "/agent plan")
    job, _ = read(events.command(github, issue, "/agent fix as planned"))
    (report,) = (each for each in job.documents if each.author == "github-actions[bot]")
    assert "First the lexer." in report.text
    assert [job.mode for job in verdicts.jobs] == ["plan", "fix"]


@pytest.mark.parametrize("edit", [{}, {"body": "planted"}, {"title": "planted"}])
def test_an_issue_named_by_the_workflow_is_refused_if_edited_since(read, github, issue, edit):
    vouched = github.now()
    github.add_comment(issue, "late", "stranger")
    github.edit(issue, **edit)
    job, done = read(events.schedule(github), issue="#1", as_of=vouched)
    assert done.exit_code == (2 if edit else 0)
    assert job is None if edit else len(job.documents) == 1


def test_an_issue_that_was_closed_while_its_job_waited_costs_nothing(read, github, issue):
    issue.state = "closed"
    job, done = read(events.schedule(github), issue="1")
    assert (job, done.exit_code) == (None, 2)
    assert read(events.command(github, issue))[0]


def test_a_screenshot_is_typed_by_its_bytes_or_left_out_with_a_note(read, github, monkeypatch):
    github.private = False
    monkeypatch.setattr("bot.forge.intake.screenshots._STORAGE", (f"{github.storage_url}/",))
    good, page, huge, hidden = map(
        github.add_attachment, (png(), b"<html>", png() + bytes(MAX_BYTES), png(2))
    )
    elsewhere = github.add_download(png(3))
    body = f'![shot.jpg]({good}) <img width="9" src="{page}"> ![]({huge}) ![]({elsewhere})'
    body += f" <!-- ![]({hidden}) -->"
    job, done = read(events.command(github, github.add_issue(body=body)))
    assert [(image.media_type, image.data) for image in job.documents[0].images] == [("image/png", png())]
    assert done.report.count("is left out") == 3


def test_a_redirect_away_from_github_is_not_followed(read, github):
    github.private = False
    job, done = read(events.command(github, github.add_issue(body=f"![]({github.add_attachment(png())})")))
    assert not job.documents[0].images
    assert "not GitHub" in done.report


@pytest.mark.parametrize(
    ("url", "fetched"),
    [
        ("https://github.com/user-attachments/assets/0a-1b", True),
        ("https://github.com/octo/calc/assets/12/0a-1b", True),
        ("https://user-images.githubusercontent.com/12/34-ab.png", True),
        ("https://github.com/user-attachments/assets/../../login", False),
        ("https://github.com.example.com/user-attachments/assets/0a", False),
        ("https://github.com@example.com/user-attachments/assets/0a", False),
        ("http://github.com/user-attachments/assets/0a", False),
        ("https://raw.githubusercontent.com/a/b/main/c.png", False),
    ],
)
def test_only_githubs_attachment_addresses_count(url, fetched):
    assert is_attachment(url, DOTCOM) is fetched


def test_only_githubs_storage_counts_after_a_redirect():
    assert is_storage("https://github-production-user-asset-6210df.s3.amazonaws.com/1/a.png?sig=1", DOTCOM)
    assert not is_storage("https://github-production-user-asset-other.s3.amazonaws.com/a.png", DOTCOM)


def test_an_image_that_the_model_would_refuse_is_left_out():
    def each_kind(side):
        yield "png", png(1, side)
        yield "gif", b"GIF89a" + struct.pack("<HH", 1, side)
        yield "jpeg", b"\xff\xd8\xff\xe0\0\4ab\xff\xc0\0\x11\x08" + struct.pack(">HH", side, 1)
        yield "webp", b"RIFF\0\0\0\0WEBPVP8X" + bytes(11) + (side - 1).to_bytes(3, "little")
        yield "webp", b"RIFF\0\0\0\0WEBPVP8L" + bytes(5) + struct.pack("<I", side - 1)
        yield "webp", b"RIFF\0\0\0\0WEBPVP8 " + bytes(10) + struct.pack("<HH", 1, side)

    for kind, data in each_kind(8000):
        assert image_of(data).media_type == f"image/{kind}"
    for data in (*(data for _, data in each_kind(8001)), png()[:30], b"\xff\xd8\xff"):
        with pytest.raises(OSError, match="it is"):
            image_of(data)
