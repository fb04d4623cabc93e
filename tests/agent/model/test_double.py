"""The double refuses what the API refuses."""

import anthropic
import httpx2
import pytest

from bot.demo.server import scripted_server
from tests.doubles.model import ModelDouble, broken, call, cut_off, hang, overloaded, say, together

MARK = {"cache_control": {"type": "ephemeral"}}
TOOL = {"name": "run", "input_schema": {"type": "object"}}
USE = {"type": "tool_use", "id": "a", "name": "run", "input": {}}
RESULT = {"type": "tool_result", "tool_use_id": "a", "content": "ok"}
LONG = "word " * 500


def text(words="Go.", **more):
    return {"type": "text", "text": words, **more}


def chain(*contents):
    roles = ("user", "assistant")
    return {"messages": [{"role": roles[at % 2], "content": content} for at, content in enumerate(contents)]}


@pytest.fixture
def double():
    with ModelDouble(then=call("run")) as double:
        yield double


@pytest.fixture
def post(double):
    headers = {"Authorization": f"Bearer {double.key}", "anthropic-version": "2026-10-21"}
    request = {"model": "claude-sonnet-5-6", "max_tokens": 100, "tools": [TOOL], **chain("Go.")}
    with httpx2.Client(base_url=double.url, headers=headers) as http:
        yield lambda *changes, **more: http.post("/v1/messages", json=request | dict(*changes, **more))


def streamed(url, key="any"):
    with (
        anthropic.Anthropic(api_key=key, base_url=url, max_retries=0) as client,
        client.messages.stream(model="claude-sonnet-5-6", max_tokens=100, **chain("Go.")) as stream,
    ):
        return stream.get_final_message()


def test_every_broken_rule_is_a_400(double, post):
    strict = {"type": "object", "additionalProperties": False, "properties": {"n": {"minimum": 1}}}
    faults = [
        {"temperature": 0},
        {"tool_choice": {"type": "any"}},
        {"thinking": {"type": "enabled", "budget_tokens": 2000}},
        {"max_tokens": 200_000},
        {"tools": [TOOL, TOOL]},
        {"tools": [TOOL | {"name": "run it"}]},
        {"tools": [TOOL | {"input_schema": {"type": "string"}}]},
        {"tools": [TOOL | {"input_schema": {"type": "object", "anyOf": []}}]},
        {"tools": [TOOL | {"strict": True}]},
        {"tools": [TOOL | {"strict": True, "input_schema": strict}]},
        chain(),
        chain([]),
        chain([text("")]),
        chain([text(citations=None)]),
        chain("Go.", "Prefill"),
        chain("Go.", [USE], "No result."),
        chain("Go.", "No call.", [RESULT]),
        chain("Go.", [USE], [text(), RESULT]),
        chain("Go.", [USE], [RESULT, RESULT]),
        chain("Go.", [USE], [RESULT], [USE], [RESULT]),
        chain("Go.", [USE | {"input": []}], [RESULT]),
        chain("Go.", [USE], [RESULT | {"is_error": True, "content": ""}]),
        chain("Go.", [USE], [RESULT | {"content": [text(**MARK)]}]),
        chain("Go.", [{"type": "thinking", "thinking": "", "signature": "forged"}, text()], "Go."),
        chain([text(**MARK)] * 5),
        chain([text(**MARK), text(cache_control={"type": "ephemeral", "ttl": "1h"})]),
        chain([{"type": "image", "source": {"media_type": "image/png", "data": "R0lGOA=="}}]),
    ]

    assert [fault for fault in faults if post(fault).status_code != 400] == []
    assert len(double.rejected) == len(faults)
    assert post(chain("Go.", [USE], [RESULT, text(**MARK)])).status_code == 200


def test_thinking_is_bound_to_all_that_came_before_it(post):
    contents = ["Go."]
    for _ in range(3):
        reply = post(chain(*contents)).json()["content"]
        contents += [reply, [RESULT | {"tool_use_id": reply[1]["id"]}]]

    def status(changes, **more):
        return post(
            chain(*(changes.get(at, content) for at, content in enumerate(contents))), **more
        ).status_code

    assert status({}) == status({0: [text(**MARK)]}, max_tokens=5) == 200
    assert status({1: contents[1][1:]}) == status({5: contents[5][1:]}) == 200
    assert status({3: contents[3][1:]}) == 400
    assert status({0: "Go!"}) == status({}, system="It is noon.") == status({}, tools=[]) == 400
    assert status({2: [contents[2][0] | {"content": "shortened"}]}) == 400
    assert post(chain("Go.", contents[1][:1], "Go.")).status_code == 400


def test_the_cache_follows_prefixes_breakpoints_and_the_minimum(double, post):
    def read(*blocks, **more):
        return post(chain(list(blocks)), **more).json()["usage"]["cache_read_input_tokens"]

    assert read(text(**MARK)) == read(text(**MARK)) == 0
    assert read(text(LONG)) == read(text(LONG)) == read(text(LONG, **MARK)) == 0
    size = double.usages[-1]["cache_creation_input_tokens"]
    assert read(text(LONG, **MARK)) == read(text(LONG), *[text()] * 18, text("Near.", **MARK)) == size > 512
    assert read(text(LONG), *[text()] * 25, text("Far.", **MARK)) == 0
    assert read(text(LONG, **MARK), system="New.") == read(text(LONG, **MARK), model="claude-opus-5-6") == 0
    double.cache.expire()
    assert read(text(LONG, **MARK)) == 0


def test_the_sdk_reads_the_stream_as_it_would_the_apis(double):
    double.play(together(say("Hello. " * 20), call("run", code=LONG)))

    thinking, said, used = streamed(double.url, double.key).content

    assert (thinking.thinking, said.text, used.input) == ("", "Hello. " * 20, {"code": LONG})
    with pytest.raises(anthropic.AuthenticationError):
        streamed(double.url, "wrong")


@pytest.mark.parametrize(
    ("how", "raised"),
    [
        ("dropped", anthropic.APIConnectionError),
        ("cut", anthropic.APIConnectionError),
        ("error_event", anthropic.APIStatusError),
        ("bad_json", ValueError),
        ("no_events", AssertionError),
    ],
)
def test_stream_faults_break_the_sdk_in_the_known_ways(double, how, raised):
    double.play(broken(how))

    with pytest.raises(raised):
        streamed(double.url, double.key)


def test_two_faults_get_past_the_sdk_in_silence(double):
    double.play(broken("early_end"), cut_off(call("run", code=LONG)))

    assert streamed(double.url, double.key).stop_reason is None
    assert streamed(double.url, double.key).content[1].input == {}


def test_failing_one_request_leaves_the_script_in_its_place(double, post):
    released = hang(say("two"))
    released.release()
    double.play(say("one"), released)
    double.fail_request(2, overloaded())

    first, second, third = post(), post(), post(stream=True)

    assert ("one" in first.text, second.status_code, "two" in third.text) == (True, 529, True)


def test_the_demos_server_plays_its_replies_and_repeats_the_last():
    with scripted_server([[{"type": "tool_use", "name": "run", "input": {"n": 1}}], [text("Done.")]]) as url:
        first, *rest = (streamed(url) for _ in range(3))

    assert (first.stop_reason, first.content[0].input) == ("tool_use", {"n": 1})
    assert [(reply.stop_reason, reply.content[0].text) for reply in rest] == [("end_turn", "Done.")] * 2
