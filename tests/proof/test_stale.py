"""Of several commands, which must have rebuilt the changed code."""

import pytest

from bot.proof.copies import Finished
from bot.proof.runs import Case, Run
from bot.proof.stale import stale_code


def finished(runner, *signs):
    return Finished(Run(0, {"a": Case("passed", runner=runner)} if runner else None), (), signs)


@pytest.mark.parametrize(
    ("first", "second", "is_stale"),
    [
        (finished("cargo"), finished("cargo", "old"), False),
        (finished("cargo"), finished("nextest", "old"), False),
        (finished("cargo", "old"), finished("cargo", "old"), True),
        (finished("cargo"), finished("pytest", "old"), True),
        (finished("pytest"), finished("cargo", "old"), True),
        (finished(""), finished("cargo", "old"), True),
        (finished("cargo"), finished("", "old"), False),
    ],
)
def test_only_cargo_may_leave_a_rebuild_to_another_command(first, second, is_stale):
    assert bool(stale_code({"one": first, "other": second})) is is_stale


@pytest.mark.parametrize(
    ("command", "cases", "is_stale"),
    [("cargo test -p fuzz", {}, False), ("go test ./...", {}, True), ("cargo fetch && ./test", None, True)],
)
def test_a_crate_with_no_tests_need_not_use_the_changed_one(command, cases, is_stale):
    runs = {"cargo test": finished("cargo"), command: Finished(Run(0, cases), (), ("old",))}
    assert bool(stale_code(runs)) is is_stale
