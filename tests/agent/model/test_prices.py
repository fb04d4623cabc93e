from dataclasses import astuple

import pytest

from bot.agent.prices import MOST_EXPENSIVE, PRICES, context_window, listed_price
from tests.doubles.model import say

COUNTS = {
    "input_tokens": 1000,
    "output_tokens": 2000,
    "cache_creation_input_tokens": 10_000,
    "cache_read_input_tokens": 50_000,
}
COUNTED = say("Done.").but(usage=COUNTS)


@pytest.mark.parametrize(
    ("settings", "dollars"),
    [
        ({"model": "claude-opus-5-6"}, 0.004 + 0.04 + 0.05 + 0.01),
        ({"price": (1, 2, 3, 4)}, 0.001 + 0.004 + 0.03 + 0.2),
        ({"price": (4, 10), "model": "claude-next"}, 0.004 + 0.02 + 0.05 + 0.02),
        ({"price": (0, 0), "model": "claude-next"}, 0),
    ],
)
def test_every_kind_of_token_is_charged_at_its_own_rate(chat, settings, dollars):
    talk = chat(COUNTED, **settings)

    reply = talk.step()

    assert reply.cost_usd == pytest.approx(dollars)
    assert reply.context_tokens == 63_000
    assert not reply.usage.estimated
    assert not talk.notes


def test_an_unknown_model_costs_as_much_as_the_most_expensive_and_the_report_is_told(chat):
    talk = chat(COUNTED, model="claude-sonnet-5-9")

    assert talk.step().cost_usd == pytest.approx(0.015 + 0.15 + 0.1875 + 0.075)
    assert "`price`" in talk.notes[0]
    assert astuple(MOST_EXPENSIVE)[:4] == tuple(map(max, *map(astuple, PRICES.values())))[:4]


@pytest.mark.parametrize("usage", [None, dict.fromkeys(COUNTS, 0), dict.fromkeys(COUNTS)])
def test_missing_usage_is_estimated_generously(chat, usage):
    text = say("All done. " * 100)
    counted, uncounted = chat(text).step(), chat(text.but(usage=usage)).step()

    assert uncounted.usage.estimated
    assert counted.cost_usd < uncounted.cost_usd < 2 * counted.cost_usd


def test_surcharges_are_counted(chat):
    def cost(model, **usage):
        return chat(say("Done.").but(usage=COUNTS | usage), model=model).step().cost_usd

    assert cost("claude-opus-5-6", inference_geo="us") == pytest.approx(1.1 * 0.104)
    assert cost("claude-haiku-5-5", input_tokens=40_000) == pytest.approx(0.00675)
    assert cost("claude-haiku-5-5", input_tokens=50_000) == pytest.approx(5 * 0.00775)


@pytest.mark.parametrize(
    ("spelling", "name", "window"),
    [
        ("global.anthropic.claude-opus-5-6", "claude-opus-5-6", 1_000_000),
        ("us.anthropic.claude-haiku-4-5-20251001-v1:0", "claude-haiku-4-5", 200_000),
        ("claude-haiku-4-5@20251001", "claude-haiku-4-5", 200_000),
        ("claude-sonnet-5-7", None, 200_000),
    ],
)
def test_each_providers_spelling_finds_the_model_and_a_near_miss_does_not(spelling, name, window):
    assert listed_price(spelling) == PRICES.get(name)
    assert context_window(spelling) == window
