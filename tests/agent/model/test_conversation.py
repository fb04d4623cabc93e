import subprocess
import sys

import pytest

from bot.agent.conversation import ToolResult
from bot.agent.faults import ContextOverflow
from bot.job import Image
from sandbox.errors import BadInput, Unavailable
from tests.doubles.model import call, cut_off, error, overflow, refusal, say, together
from tests.doubles.model_script import Says

LS = call("run_bash", command="ls")
PNG = Image("image/png", b"\x89PNG\r\n\x1a\n" + bytes(40))
UNBOUND = error(400, "Invalid `signature` in `thinking` block: it is bound to a different conversation.")


def kinds(request):
    return [[block["type"] for block in message["content"]] for message in request["messages"]]


def test_importing_the_client_does_not_import_the_sdk():
    code = "import sys, bot.agent.conversation; sys.exit('anthropic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_parallel_calls_arrive_in_order_and_are_answered_in_one_message(chat):
    text = 'naïve "日本語" 🎉\n' * 40
    talk = chat(together(say("Looking."), LS, call("run_bash", command=text), call("run_bash")), say("Done."))

    first, last = talk.step(), talk.step()

    assert (first.stop, first.text) == ("calls", "Looking.")
    assert [call.arguments for call in first.calls] == [{"command": "ls"}, {"command": text}, {}]
    assert kinds(talk.double.requests[1])[2] == ["tool_result"] * 3
    assert (last.stop, last.text, last.calls) == ("done", "Done.", ())


def test_thinking_goes_back_untouched_even_when_empty_or_redacted(chat):
    thoughts = ({"type": "thinking", "thinking": "Let me see… " * 20}, {"type": "redacted_thinking"})
    talk = chat(Says((*thoughts, *LS.blocks), "tool_use"), LS, say("Done."))

    first, _, _ = talk.step(), talk.step(), talk.step()

    assert len(first.content) == 4
    assert talk.double.requests[2]["messages"][1]["content"] == first.content


def test_each_request_reads_all_of_the_last_from_the_cache_even_after_thirty_calls_at_once(chat):
    talk = chat(LS, LS, together(*[LS] * 30), LS, say("Done."))

    usages = [talk.step().usage for _ in range(5)]

    sizes = [usage.input_tokens + usage.cache_write_tokens + usage.cache_read_tokens for usage in usages]
    assert [usage.cache_read_tokens for usage in usages] == [0, *sizes[:-1]]


def test_results_go_before_a_notice_that_was_told_first(chat):
    talk = chat(LS, say("Done."))
    (made,) = talk.conversation.reply(60).calls

    talk.conversation.tell("Ten turns are left.")
    talk.conversation.answer([ToolResult(made.id, "calc.py")])
    talk.step()

    assert kinds(talk.double.requests[1])[2] == ["tool_result", "text"]


@pytest.mark.parametrize(
    ("text", "is_error", "sent"),
    [("", True, "(no output)"), (" \n", False, "(no output)"), ("caf\udce9", False, "caf?")],
)
def test_a_result_that_the_api_could_not_take_is_made_valid(chat, text, is_error, sent):
    talk = chat(LS, say("Done."))

    talk.conversation.answer([ToolResult(talk.conversation.reply(60).calls[0].id, text, is_error)])
    talk.conversation.tell("")
    talk.step()

    assert talk.double.results() == [(sent, is_error)]


def test_half_a_surrogate_pair_from_the_model_is_replaced(chat):
    reply = chat(call("run_bash", command="echo \ud83d").but(thinks=False)).step()

    assert reply.calls[0].arguments == {"command": "echo \ufffd"}


def test_arguments_that_are_no_object_reach_the_caller_and_leave_the_history_valid(chat):
    talk = chat(Says(({"type": "tool_use", "name": "run_bash", "input": ["ls"]},), "tool_use"), say("Done."))

    assert talk.step().calls[0].arguments == ["ls"]
    assert talk.step().stop == "done"


@pytest.mark.parametrize(
    "unfinished",
    [
        cut_off(together(say("I will write it."), LS, call("run_bash", command="x" * 500))),
        cut_off(LS),
        Says((), "max_tokens"),
        say("So far").but(stop_reason="pause_turn"),
        LS.but(stop_reason="schema_enforcement_failed"),
        LS.but(stop_reason="a_reason_from_the_future"),
        LS.but(stop_reason="end_turn"),
    ],
)
def test_an_unfinished_reply_runs_no_call_and_the_conversation_goes_on(chat, unfinished):
    talk = chat(LS, unfinished, LS, say("Done."))
    talk.step()

    reply = talk.step()

    assert (reply.stop, reply.calls) == ("continue", ())
    assert reply.cost_usd > 0
    assert [talk.step().stop, talk.step().stop] == ["calls", "done"]
    assert "was run" in talk.double.told()
    assert not talk.double.rejected


@pytest.mark.parametrize(
    "last", [say("Done."), say("Done.").but(stop_reason="stop_sequence"), say(" "), Says((), "end_turn")]
)
def test_feedback_can_follow_any_finished_reply_even_an_empty_one(chat, last):
    talk = chat(LS, last, say("Fixed."))
    talk.step()
    assert talk.step().stop == "done"

    talk.conversation.tell("A test fails.")

    assert talk.step().text == "Fixed."


def test_a_refusal_names_its_category(chat):
    reply = chat(refusal("cyber")).step()

    assert reply.stop == "refused"
    assert "cyber" in reply.detail


@pytest.mark.parametrize(
    "fault",
    [overflow(), error(400, "input length and `max_tokens` exceed context limit: 9 + 9 > 9"), error(413)],
)
def test_a_conversation_that_no_longer_fits_is_an_overflow(chat, fault):
    with pytest.raises(ContextOverflow) as raised:
        chat(fault).step()

    assert raised.value.cost_usd == 0


def test_a_reply_that_fills_the_window_is_an_overflow_that_was_billed(chat):
    with pytest.raises(ContextOverflow) as raised:
        chat(LS.but(stop_reason="model_context_window_exceeded")).step()

    assert raised.value.cost_usd > 0


def test_thinking_that_the_api_rejects_is_stripped_and_stays_stripped(chat):
    talk = chat(LS, UNBOUND, LS, say("Done."))

    assert [talk.step().stop for _ in range(3)] == ["calls", "calls", "done"]

    assert kinds(talk.double.requests[-1])[1::2] == [["tool_use"], ["thinking", "tool_use"]]
    assert len(talk.notes) == 1


def test_a_refusal_that_stripping_does_not_fix_ends_the_run(chat):
    talk = chat(LS, UNBOUND, UNBOUND, say("Never asked for."))
    talk.step()

    with pytest.raises(Unavailable, match="different conversation"):
        talk.step()


def test_an_image_reaches_the_model(chat):
    talk = chat(say("I see."))
    talk.conversation.tell("A screenshot:", [PNG])

    talk.step()

    assert kinds(talk.double.requests[0]) == [["text", "text", "image"]]


def test_an_image_that_the_api_refuses_is_left_out_with_a_note(chat):
    talk = chat(LS, say("Done."))
    talk.conversation.tell("A screenshot:", [Image("image/png", b"not an image")])

    assert [talk.step().stop, talk.step().stop] == ["calls", "done"]

    assert talk.double.rejected == ["Could not process image"]
    assert "left out" in talk.double.told()
    assert "without the images" in talk.notes[0]


def test_an_image_refused_later_takes_the_thinking_that_was_signed_over_it(chat):
    talk = chat(LS, error(413), say("Done."))
    talk.conversation.tell("", [PNG])

    assert [talk.step().stop, talk.step().stop] == ["calls", "done"]
    assert not talk.double.rejected


def test_effort_is_sent_only_when_set(chat):
    plain, keen = chat(say("Done.")), chat(say("Done."), effort="high")
    plain.step(), keen.step()

    assert "output_config" not in plain.double.requests[0]
    assert keen.double.requests[0]["output_config"] == {"effort": "high"}
    with pytest.raises(BadInput, match="Leave `effort` out"):
        chat(model="claude-haiku-4-5", effort="high").step()
