"""`glovebox doctor --live`, against the model's double."""

import pytest

from bot.agent import prompts
from bot.cli import main
from bot.cli.doctor.live import check_live
from bot.context.run_context import open_context
from bot.job import Trigger
from bot.settings import Settings
from tests.doubles.model import ModelDouble, call, error, overflow, say, usage_limit
from tests.doubles.model_providers import LocalDouble
from tests.support.runs import base_environ

READ = call("read_file", path="251.txt")
DONE = say("ready")
UNCACHED = DONE.but(usage={"cache_read_input_tokens": 0})
UNBOUND = error(400, "Invalid `signature` in `thinking` block")


@pytest.fixture
def check(tmp_path):
    def run(*script, environ=None, kind=ModelDouble, **settings):
        with kind(script) as double:
            variables = double.environ | (environ or {})
            with open_context(Settings(**settings), Trigger("cli", "me"), "", tmp_path, variables) as context:
                return list(check_live(context)), double

    return run


def test_two_small_requests_check_everything_and_the_cost_is_given(check):
    findings, double = check(READ, DONE)

    assert [(each.mark, each.id) for each in findings] == [
        ("ok", name) for name in ("model", "live-tools", "live-thinking", "live-cache", "live-cost")
    ]
    assert 0 < findings[-1].data["usd"] < 0.05
    first, second = double.requests
    assert first["system"][0]["text"] == prompts.system_prompt(False)
    assert "run_tests" in [tool["name"] for tool in first["tools"]]
    assert second["messages"][1]["content"][0]["type"] == "thinking"
    assert double.usages[1]["cache_read_input_tokens"] > 4_096


@pytest.mark.parametrize(
    ("script", "options", "fix"),
    [
        ([], {"environ": {"ANTHROPIC_API_KEY": ""}}, "Set ANTHROPIC_API_KEY"),
        ([], {"environ": {"ANTHROPIC_API_KEY": "wrong"}}, "Check ANTHROPIC_API_KEY"),
        ([], {"model": "claude-no-such"}, "Set `model`"),
        ([usage_limit()], {}, "Raise the limit"),
        ([overflow()], {}, "a context of"),
        ([DONE], {}, "can call tools"),
        ([call("read_file", file="a")], {}, "can call tools"),
        ([READ, UNBOUND, DONE], {}, "signatures unchanged"),
        ([READ, UNCACHED], {}, "cache_control"),
    ],
)
def test_each_failure_has_its_cause_and_fix(check, script, options, fix):
    findings, _ = check(*script, **options)

    (failure,) = (each for each in findings if each.mark == "FAIL")
    assert fix in failure.fix
    assert findings[-1].id == "live-cost"


def test_a_free_model_that_neither_thinks_nor_caches_gets_only_notes(check):
    findings, _ = check(READ.but(thinks=False), UNCACHED, price=(0, 0))

    assert [each.mark for each in findings] == ["ok", "ok", "note", "note", "ok"]


def test_doctor_sends_nothing_without_the_flag(model, repo, capsys):
    model.play(READ, DONE)
    argv, environ = ["doctor", "--repo", str(repo)], base_environ() | model.environ

    assert (main(argv, environ), len(model.requests)) == (0, 0)
    assert (main([*argv, "--live"], environ), len(model.requests)) == (0, 2)
    assert "Cost of the live check: $0.0" in capsys.readouterr().out


def test_a_model_that_is_not_claude_gets_a_short_request(check):
    findings, double = check(READ, DONE, kind=LocalDouble, model="qwen3-coder", price=(0, 0))
    assert "FAIL" not in [each.mark for each in findings]
    assert (double.requests[0]["max_tokens"], len(str(double.requests[0])) < 2000) == (300, True)
