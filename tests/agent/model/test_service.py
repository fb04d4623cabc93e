"""What the real service does to a first run, according to its documentation and its users' reports."""

import pytest

from bot.agent import model as client
from sandbox.errors import BadInput
from tests.doubles.model import call, error, hang, nothing, say, slow, stalled
from tests.support.repos import FIX

LS = call("run_bash", command="ls")


def test_a_key_with_no_workspace_works_once_the_workspace_is_named(chat):
    def ask(workspace):
        talk = chat(say("Done."), environ={"ANTHROPIC_WORKSPACE_ID": workspace})
        talk.double.workspace = "wrkspc_1"
        return talk.step()

    assert ask("wrkspc_1\n").text == "Done."
    for wrong in ("", "wrkspc_2"):
        with pytest.raises(BadInput) as raised:
            ask(wrong)
        assert "ANTHROPIC_WORKSPACE_ID" in raised.value.fix


def test_a_reply_may_take_longer_than_the_timeout_while_it_is_not_silent(chat):
    talk = chat(slow(say("Done."), seconds=1.5), llm_timeout=1)

    assert talk.step().text == "Done."
    assert not talk.retries


@pytest.mark.parametrize("silence", [hang, stalled])
def test_silence_is_retried_and_billed_for_the_thinking_that_may_have_filled_it(chat, no_waiting, silence):
    talk = chat(silence(), llm_timeout=0.3, price=(0, 1e6))  # a dollar for each output token
    talk.double.then = say("Done.")

    assert talk.step().text == "Done."
    assert "llm-timeout" in talk.retries[0].cause
    assert talk.retries[0].cost_usd >= 50


def test_a_cut_reply_is_never_billed_above_max_tokens(chat, no_waiting, monkeypatch):
    monkeypatch.setattr(client, "_FASTEST_OUTPUT", 1e9)
    talk = chat(stalled(), llm_timeout=0.3, price=(0, 1e6))
    talk.double.then = say("Done.")

    talk.step()

    assert talk.retries[0].cost_usd == pytest.approx(talk.double.requests[0]["max_tokens"])


def test_the_budget_is_checked_between_tries(fix, model):
    model.then = stalled()

    run = fix(llm_timeout=0.5, price="0,1000000", max_cost_usd=4550)  # 4,136 tokens

    assert (run.outcome, len(model.requests)) == ("limit", 1)


@pytest.mark.parametrize(
    ("model", "effort", "needed"),
    [
        ("claude-sonnet-5-6", "high", 64_000),
        ("claude-opus-5-6", "max", 128_000),
        ("claude-opus-5", None, 64_000),
        ("claude-opus-4-5-20251101", "max", 64_000),
        ("claude-haiku-4-5", None, 32_000),
        ("claude-next", "xhigh", 64_000),
    ],
)
def test_a_reply_has_room_for_the_thinking_of_its_model_and_effort(chat, model, effort, needed):
    talk = chat(LS.but(needs_tokens=needed), model=model, effort=effort)

    assert talk.step().stop == "calls"


def test_an_empty_reply_is_asked_to_go_on_but_only_twice_in_a_row(fix, model):
    run = fix(LS, nothing(), nothing(), call("edit_file", **FIX), *[nothing()] * 3, say("Never asked for."))

    assert (run.outcome, len(model.unplayed)) == ("untested", 1)
    assert model.told().count("reply was empty") == 4


def test_the_one_hour_cache_outlasts_a_long_test_run_and_is_billed_at_its_own_rate(chat):
    def after_ten_minutes(long):
        talk = chat(LS, LS, say("Done."), price=(1e6, 0, 1.25e6, 0))
        talk.step()
        if long:
            talk.conversation.cache_for_an_hour()
        before = talk.step()
        talk.double.cache.wait(minutes=10)
        return before, talk.step()

    _, lapsed = after_ten_minutes(long=False)
    written, kept = after_ten_minutes(long=True)

    assert lapsed.usage.cache_read_tokens == 0
    assert kept.usage.cache_read_tokens == written.usage.cache_read_tokens + written.usage.cache_write_tokens
    assert written.cost_usd == pytest.approx(2 * written.usage.cache_write_tokens)


def test_a_provider_that_refuses_the_one_hour_cache_gets_the_usual_one_from_then_on(chat):
    talk = chat(error(400, "system.0.cache_control.ttl: Extra inputs are not permitted"), LS, say("Done."))

    for _ in range(2):
        talk.conversation.cache_for_an_hour()
        talk.step()

    assert ["ttl" in str(request) for request in talk.double.requests] == [True, False, False]
    assert len(talk.notes) == 1


@pytest.mark.parametrize(("slow_from", "hour"), [(0.001, True), (240, False)])
def test_only_a_slow_base_run_switches_to_the_one_hour_cache(fix, model, monkeypatch, slow_from, hour):
    monkeypatch.setattr("bot.agent.loop._SLOW_TESTS_SECONDS", slow_from)

    fix(
        call("write_file", path="calc.py", content="?"),
        say("1"),
        say("2"),
        say("3"),
        test_command="grep -q add calc.py",
    )

    assert ("cache_creation" in model.usages[-1]) == hour
