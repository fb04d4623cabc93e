import queue
import socket
import time
from types import SimpleNamespace

import pytest

from bot.context.switch import background
from sandbox.errors import BadInput, Unavailable
from tests.doubles.model import (
    STREAM_FAULTS,
    broken,
    call,
    error,
    hang,
    overloaded,
    rate_limited,
    say,
    slow,
    spend_cap,
    usage_limit,
)
from tests.doubles.model_script import HttpError, Says

LS = call("run_bash", command="ls")
TWICE = {"type": "tool_use", "id": "toolu_same", "name": "run_bash", "input": {}}


@pytest.mark.parametrize(
    "fault",
    [
        *(error(status) for status in (408, 409, 429, 500, 502, 503, 529)),
        *(broken(how) for how in STREAM_FAULTS),
        Says((), "tool_use"),
        Says((TWICE, TWICE), "tool_use"),
        call("run_bash", command=float("nan")),
    ],
)
def test_a_transient_fault_is_retried_with_the_same_request_and_nothing_of_it_is_used(
    chat, no_waiting, fault
):
    talk = chat(fault, LS)

    reply = talk.step()

    assert [call.arguments for call in reply.calls] == [{"command": "ls"}]
    assert talk.double.requests[0] == talk.double.requests[1]
    assert [retry.attempt for retry in talk.retries] == [1]


def test_a_broken_reply_is_billed_and_a_refused_request_is_not(chat, no_waiting):
    talk = chat(overloaded(), broken("cut"), overloaded(), LS)

    talk.step()

    assert [retry.cost_usd > 0 for retry in talk.retries] == [False, True, False]


def test_waits_double_and_the_tries_end(chat, no_waiting):
    talk = chat(*[error(529, "Overloaded", retry_after=None)] * 20)

    with pytest.raises(Unavailable, match=r"8 tries.*Overloaded"):
        talk.step()

    assert len(talk.double.requests) == 8
    for retry, longest in zip(talk.retries, [0.5, 1, 2, 4, 8, 16, 30, 0], strict=True):
        assert 0.75 * longest <= retry.wait_seconds <= longest


@pytest.mark.parametrize(
    ("asked", "seconds_left", "obeyed"),
    [(45, 600, True), (45, 60, False), (86_400, 10**6, False), (-1, 600, False), ("soon", 600, False)],
)
def test_retry_after_is_obeyed_only_when_it_can_be_afforded(chat, no_waiting, asked, seconds_left, obeyed):
    talk = chat(rate_limited(asked), LS)

    talk.step(seconds_left)

    wait = talk.retries[0].wait_seconds
    assert wait == asked if obeyed else 0 < wait <= 0.5


def test_waits_shrink_so_that_five_tries_fit_a_short_deadline(chat, no_waiting, monkeypatch):
    talk = chat(*[error(529, retry_after=None)] * 4, LS)
    started = time.monotonic()

    def waited():
        return sum(retry.wait_seconds for retry in talk.retries)

    monkeypatch.setattr("bot.agent.model.time", SimpleNamespace(monotonic=lambda: started + waited()))

    assert talk.step(seconds_left=5).stop == "calls"
    assert waited() < 4.2


@pytest.mark.parametrize(
    ("fault", "problem", "says"),
    [
        (spend_cap(), Unavailable, "spend limit"),
        (usage_limit(), Unavailable, "spend limit.*2027-01-01"),
        (error(402), Unavailable, "add credit"),
        (error(400, "Your credit balance is too low."), Unavailable, "add credit"),
        (error(403), BadInput, "allowed to use claude-sonnet-5-6"),
        (error(400, "This model requires 30-day data retention."), BadInput, "Set `model`"),
        (error(400, "A rule from the future."), Unavailable, "A rule from the future"),
        (HttpError(500, "api_error", "Hopeless.", {"x-should-retry": "false"}), Unavailable, "Hopeless"),
        (HttpError(307, "", "Moved.", {"Location": "/elsewhere"}), BadInput, "base URL"),
    ],
)
def test_a_permanent_error_is_reported_at_once(chat, fault, problem, says):
    talk = chat(fault, LS)

    with pytest.raises(problem, match=says):
        talk.step()

    assert len(talk.double.requests) == 1
    assert not talk.double.rejected


def test_a_wrong_key_is_named_and_not_shown(chat):
    with pytest.raises(BadInput, match="ANTHROPIC_API_KEY") as raised:
        chat(environ={"ANTHROPIC_API_KEY": "sk-ant-wrong"}).step()

    assert "sk-ant-wrong" not in str(raised.value)


def test_a_wrong_model_id_is_named(chat):
    with pytest.raises(BadInput, match="`sonnet`"):
        chat(model="sonnet").step()


def test_an_address_that_never_answered_gets_five_tries(chat, no_waiting):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # bound and not listening
        address = f"127.0.0.1:{ours.getsockname()[1]}"

        with pytest.raises(Unavailable, match=f"5 tries.*{address}"):
            chat(environ={"ANTHROPIC_BASE_URL": f"http://{address}"}).step()


@pytest.mark.parametrize("trickle", [False, True])
def test_the_deadline_ends_a_request_that_the_timeout_would_allow(chat, trickle):
    talk = chat(hang(trickle=trickle), LS)

    with pytest.raises(Unavailable):
        talk.step(seconds_left=0.2)

    assert len(talk.retries) == 1


def test_closing_hangs_up_on_the_request_in_flight_counts_its_cost_and_sends_no_other(chat):
    held = hang(trickle=True)
    talk = chat(held, LS)
    asking = background(talk.step)
    assert held.reached.wait(30)

    talk.model.close()

    assert isinstance(asking.exception(30), Unavailable)
    assert held.hung_up.wait(30)
    with pytest.raises(Unavailable):
        talk.step()
    talk.model.close()
    assert len(talk.double.requests) == 1
    assert [event.cost_usd > 0 for event in talk.retries] == [True]


def test_closing_ends_a_wait_between_tries(chat):
    talk, recorded = chat(rate_limited(100), LS), queue.Queue()
    talk.model.record = recorded.put
    asking = background(talk.step)
    assert recorded.get(timeout=30).type == "model_addressed"
    assert recorded.get(timeout=30).wait_seconds == 100

    talk.model.close()

    assert isinstance(asking.exception(30), Unavailable)
    assert len(talk.double.requests) == 1


def test_a_long_reply_shows_its_progress_and_a_quick_one_does_not(chat, monkeypatch):
    talk = chat(say("Quick."), held := slow(say("Slow."), seconds=60))
    talk.step()
    assert not [event for event in talk.events if event.type == "model_writing"]
    monkeypatch.setattr("bot.agent.model._PROGRESS_SECONDS", 0.01)
    talk.model.record = lambda event: event.type == "model_writing" and held.release()
    assert talk.step(seconds_left=30).text == "Slow."
