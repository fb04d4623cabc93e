"""How the loop ends, and how it goes on, through `glovebox fix`."""

import pytest

from bot.agent import prompts
from bot.context.switch import KillSwitch
from bot.guard.rules import Rule
from tests.doubles.model import call, cut_off, error, hang, overflow, refusal, say, together
from tests.support.repos import FIX
from tests.support.runs import sandboxes_of

EDIT = call("edit_file", **FIX)
LOOK = call("read_file", path="calc.py")
PLANTED = "planted-value-0123456789"
FILL = "for n in $(seq 30); do head -c 1M /dev/zero > .git/fill-$n; done; sleep 20"


@pytest.mark.parametrize(
    ("rule", "settings", "replies", "requests"),
    [
        (Rule.LIMIT_TURNS, {"max_turns": 2}, [LOOK, LOOK], 2),
        (Rule.LIMIT_TOOL_CALLS, {"max_tool_calls": 2}, [together(LOOK, LOOK), LOOK], 2),
        (Rule.LIMIT_COST, {"max_cost_usd": 1}, [LOOK.but(usage={"input_tokens": 600_000}), LOOK], 2),
        (Rule.LIMIT_LOOP, {}, [LOOK] * 20, 11),
        (Rule.LIMIT_DISK, {"disk": "8m"}, [call("run_bash", command=FILL), LOOK], 2),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_limit_stops_the_spending_and_keeps_the_patch(fix, model, rule, settings, replies, requests):
    run = fix(EDIT, *replies, **settings)
    assert (run.exit_code, run.outcome) == (1, "limit")
    assert rule in run.events("cut_short")[0]["reason"]
    assert len(model.requests) == requests
    assert "+    return a + b" in run.patch


def test_the_time_limit_ends_a_request_that_hangs(fix, monkeypatch):
    switches = []
    wait = KillSwitch.wait
    monkeypatch.setattr(
        KillSwitch, "wait", lambda switch, work: switches.append(switch) or wait(switch, work)
    )

    def run_out_of_time(_request):
        switches[0]._deadline = 0
        return hang(say("Too late."))

    run = fix(EDIT, run_out_of_time)
    assert run.outcome == "limit"
    assert Rule.LIMIT_MINUTES in run.events("cut_short")[0]["reason"]
    assert run.events("sealed")[0]["cost_usd"] > run.events("model_replied")[0]["cost_usd"] + 0.001
    assert "+    return a + b" in run.patch


def test_the_model_is_warned_once_and_may_finish_on_its_last_turn(fix):
    run = fix(*(call("run_bash", command=f"echo {n}") for n in range(9)), say("Done."), max_turns=10)
    assert run.outcome == "no_change"
    assert sum("max-turns" in each["text"] for each in run.events("model_input")) == 1


@pytest.mark.parametrize(
    "too_long", [overflow(), LOOK.but(usage={"input_tokens": 900_000})], ids=["over", "near"]
)
def test_a_full_context_starts_again_from_task_plan_notes_and_diff(fix, model, too_long):
    notes = together(call("todo", items=[{"text": "Correct add"}]), call("scratchpad", text="It subtracts."))
    new_file = call("write_file", path="new.py", content="NEW = 1\n")
    run = fix(notes, together(EDIT, new_file), too_long, say("Done."))
    assert run.outcome == "untested"
    assert len(model.requests[-1]["messages"]) == 1
    assert all(
        part in model.told() for part in ("Fix add.", "Correct add", "It subtracts.", "+NEW = 1", "a + b")
    )


def test_a_task_that_never_fits_ends_the_run(fix, model):
    run = fix(overflow())
    assert run.outcome == "limit"
    assert "1000001 tokens > 1000000 maximum" in run.result["reason"]
    assert "raise its context" in run.result["reason"]
    assert len(model.requests) == 1


def test_half_a_call_never_runs_and_the_model_goes_on(fix):
    run = fix(cut_off(call("write_file", path="half.py", content="x = 1")), EDIT, say("Done."))
    assert run.outcome == "untested"
    assert "half.py" not in run.patch


@pytest.mark.parametrize(
    ("ending", "outcome", "exit_code"), [(refusal(), "stopped", 1), (error(500, "Broken"), "error", 3)]
)
def test_a_model_that_stops_answering_loses_no_work(fix, ending, outcome, exit_code):
    run = fix(EDIT, *[ending] * 10)
    assert (run.outcome, run.exit_code) == (outcome, exit_code)
    assert "+    return a + b" in run.patch


def test_a_dead_sandbox_is_started_again_once(fix, model, repo):
    def on_a_dead_sandbox(step):
        def kill(_request):
            (container,) = sandboxes_of(repo)
            container.kill()
            return step

        return kill

    steps = (EDIT, on_a_dead_sandbox(LOOK), LOOK, on_a_dead_sandbox(call("run_bash", command="true")), LOOK)
    run = fix(*steps, sandbox="docker")
    rules = [each["rule"] for each in run.events("call_decided")]
    assert rules == [Rule.PERMISSION_FREE, Rule.SANDBOX_DIED, Rule.PERMISSION_FREE, Rule.PERMISSION_FREE]
    assert (run.exit_code, run.outcome) == (3, "error")
    assert [is_error for _, is_error in model.results()] == [False, True, False]
    assert "a + b" in model.results()[2][0]
    assert len(model.requests) == 4
    assert "+    return a + b" in run.patch


def test_a_secret_in_the_task_does_not_reach_the_model(fix, model):
    fix(say("Done."), task=f"Log in with {PLANTED} and fix add.", environ={"DEPLOY_TOKEN": PLANTED})
    assert "and fix add." in model.told(0)
    assert PLANTED not in model.told(0)


def test_a_system_prompt_that_holds_a_secret_is_never_sent(fix, model, monkeypatch):
    monkeypatch.setattr(prompts, "system_prompt", lambda *_, **__: f"Use {PLANTED}.")
    run = fix(say("Done."), environ={"DEPLOY_TOKEN": PLANTED})
    assert (run.exit_code, model.requests) == (2, [])
    assert Rule.SECRET_PROMPT in run.report
