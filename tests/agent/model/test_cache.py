from tests.doubles.model import call, say, together
from tests.support.repos import FIX, REGRESSION_TEST
from tests.support.runs import PYTEST


def test_nine_in_ten_input_tokens_of_a_fifty_step_run_are_cache_reads(fix, model):
    """With what could disturb the prefix: the base's test results, a warning, many calls at once."""
    reading = [call("run_bash", command=f"seq {step}000 {step}200") for step in range(1, 47)]
    at_once = together(*(call("run_bash", command=f"echo {number}") for number in range(25)))
    fixing = call("write_file", **REGRESSION_TEST), call("edit_file", **FIX), say("Fixed.")

    run = fix(*reading[:30], at_once, *reading[30:], *fixing, test_command=PYTEST, max_turns=55)

    assert (run.outcome, len(model.usages)) == ("proven", 50)
    kinds = ("cache_read_input_tokens", "cache_creation_input_tokens", "input_tokens")
    read, written, fresh = (sum(usage[kind] for usage in model.usages) for kind in kinds)
    assert read >= 0.9 * (read + written + fresh)
    assert sum(event["usage"]["cache_read_tokens"] for event in run.events("model_replied")) == read
