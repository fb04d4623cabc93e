import threading

import pytest

from bot.agent.documents import Documents
from bot.context.run_context import open_context
from bot.job import Document, Trigger
from bot.outcome import RunEnded
from bot.settings import Settings

KEY = "planted-key-0123456789"


@pytest.fixture
def context(tmp_path):
    with open_context(Settings(), Trigger("cli", "test"), "", tmp_path, {"ANTHROPIC_API_KEY": KEY}) as opened:
        yield opened


def thread(*texts):
    return [Document(f"comment {number}", "someone", text) for number, text in enumerate(texts, 1)]


def test_many_short_comments_all_reach_the_model_whole(context):
    texts = [f"Me too, number {number}." for number in range(300)]
    tagged = list(Documents(thread(*texts), context).tagged(1_000_000))
    assert all(text in shown for text, shown in zip(texts, tagged, strict=True))


def test_a_huge_thread_keeps_its_start_and_its_end_and_stays_whole_in_files(context):
    texts = [f"start {number} " + "word " * 400 + f"end {number}" for number in range(1, 301)]
    documents = Documents(thread(*texts), context)
    prompt = "\n".join(documents.tagged(200_000))
    assert len(prompt) < 140_000
    assert texts[0] in prompt
    assert all(part in prompt for part in ("start 300 ", "end 300", "document-2.txt to document-"))
    assert [data.decode() for data in documents.files.values()] == texts


def test_a_log_is_not_read_as_markdown_and_a_secret_reaches_neither_prompt_nor_file(context):
    documents = Documents([Document("a log", None, f"<!-- kept --> {KEY}", markdown=False)], context)
    for text in (*documents.tagged(200_000), documents.files["document-1.txt"].decode()):
        assert "<!-- kept -->" in text
        assert KEY not in text


def test_a_stop_does_not_wait_for_a_document_to_be_parsed(context, monkeypatch):
    finished, released = threading.Event(), threading.Event()

    def slow(text, _steps):
        context.switch.trip("Stopped.")
        released.wait(20)
        finished.set()
        return text, ()

    monkeypatch.setattr("bot.agent.documents.visible", slow)
    with pytest.raises(RunEnded, match="Stopped"):
        Documents(thread("text"), context)
    assert not finished.is_set()
    released.set()


def test_a_long_document_shows_both_ends_and_says_how_much_lies_between(context):
    (shown,) = Documents(thread(f"start{'x' * 199_992}end"), context).tagged(1_000_000)
    assert "startx" in shown
    assert "xend" in shown
    assert "176,000 characters left out" in shown
