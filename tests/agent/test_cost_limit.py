"""No request is sent that could take a run past `max-cost-usd`."""

import math

import pytest

from bot.agent.prices import MOST_EXPENSIVE, PRICES, Price
from bot.audit.events import Usage
from bot.guard.rules import Rule
from tests.doubles.model import call, say
from tests.support.repos import FIX

EDIT = call("edit_file", **FIX)
LOOK = call("read_file", path="calc.py")


@pytest.fixture
def run(fix):
    return lambda *replies, **settings: fix(*replies, sandbox="bubblewrap", **settings)


def cost(done):
    return sum(each["cost_usd"] for each in done.events("model_replied") + done.events("model_retried"))


@pytest.mark.parametrize("price", [MOST_EXPENSIVE, PRICES["claude-haiku-5-5"], Price(3, 15, 0, 0)])
@pytest.mark.parametrize("prompt", [1000, 150_000])
@pytest.mark.parametrize("hour_cache", [False, True])
def test_the_highest_bill_for_the_fitted_output_is_the_limit(price, prompt, hour_cache):
    output = int(price.output_within(10, prompt, hour_cache=hour_cache))
    written = Usage(
        output_tokens=output, cache_write_tokens=prompt, hour_cache_write_tokens=prompt * hour_cache
    )
    uncached = Usage(output_tokens=output, input_tokens=prompt)

    assert 9.999 < 1.1 * max(price.cost(written), price.cost(uncached)) <= 10 + 1e-9


def test_free_output_has_no_bound_once_the_input_is_paid():
    assert Price.typed((0, 0)).output_within(0.01, 10**6, hour_cache=False) == math.inf
    assert Price.typed((1, 0)).output_within(0.01, 10**6, hour_cache=False) < 0


def test_an_ordinary_run_keeps_its_whole_output_and_its_conversation(run, model):
    done = run(EDIT, LOOK, say("Done."))

    assert (done.outcome, done.events("restarted")) == ("untested", [])
    assert [request["max_tokens"] for request in model.requests] == [64_000] * 3


def test_a_model_that_thinks_as_long_as_it_may_stays_within_the_limit(run, model):
    model.then = LOOK.but(needs_tokens=128_000)

    done = run(EDIT, effort="max", model="claude-opus-5-6")

    assert (done.outcome, Rule.LIMIT_COST in done.events("cut_short")[0]["reason"]) == ("limit", True)
    assert 4.5 < cost(done) <= 5
    assert model.requests[1]["max_tokens"] == 128_000 > model.requests[2]["max_tokens"]
    assert "+    return a + b" in done.patch


def test_a_conversation_too_dear_to_send_again_goes_on_with_the_short_context(run, model):
    done = run(
        EDIT.but(usage={"cache_creation_input_tokens": 600_000}), say("Done."), model="claude-opus-5-6"
    )

    assert (done.outcome, len(done.events("restarted"))) == ("untested", 1)
    assert len(model.requests[-1]["messages"]) == 1
    assert "a + b" in model.told()


def test_a_limit_that_covers_no_request_sends_none(run, model):
    done = run(say("Done."), max_cost_usd=0.03)

    assert (done.outcome, model.requests) == ("limit", [])


def test_a_last_reply_that_uses_up_the_money_keeps_its_verdict(run, model):
    done = run(EDIT, say("").but(needs_tokens=26_000), max_cost_usd=0.31)

    assert (done.outcome, len(model.requests)) == ("untested", 2)
