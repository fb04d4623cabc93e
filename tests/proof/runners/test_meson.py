"""Results from a real Meson."""

import pytest

from tests.proof.runners.results import states
from tests.proof.runners.samples import SAMPLES, read
from tests.support.needs import program

PROJECT = """
project('calc')
sh = find_program('sh')
test('sum', sh, args: ['-c', 'echo noise; echo "sum.c:3: Failure"; echo "got -1"; exit 1'])
test('sum (zero)', sh, args: ['-c', 'true'], suite: 'fast')
test('off', sh, args: ['-c', 'exit 77'])
test('known', sh, args: ['-c', 'exit 1'], should_fail: true)
test('tap', sh, args: ['-c', 'echo 1..2; echo ok 1; echo not ok 2'], protocol: 'tap')
"""


def by_own_name(found):
    return {case.selector: case.state for case in found.tests.values()}


def test_meson_reports_behind_ninja_and_selects_when_called_by_name(run):
    program("meson")
    files = {"meson.build": PROJECT, "tests/test_sum.c": "int main() {}\n"}
    found = run("meson setup build && ninja -C build test", files)
    expected = {
        "sum": "failed",
        "sum (zero)": "passed",
        "off": "skipped",
        "known": "skipped",
        "tap": "failed",
    }
    assert (by_own_name(found), found.narrowed, found.incomplete) == (expected, False, False)
    cases = {case.selector: case for case in found.tests.values()}
    assert (cases["sum"].file, cases["sum"].gist) == ("tests/test_sum.c", "sum.c:3: Failure\ngot -1")
    assert [name for name, case in cases.items() if case.expected_failure] == ["known"]
    assert states(run("meson test -C build --maxfail 1 --quiet --num-processes 1")) == states(found)

    alone = run("meson test -C build -v", select=[cases["sum (zero)"]])
    assert (by_own_name(alone), alone.narrowed) == ({"sum (zero)": "passed"}, True)
    by_file = run("meson test -C build", names=["tests/test_sum.c"])
    assert (by_own_name(by_file), by_file.narrowed) == ({"sum": "failed"}, True)
    absent = run("meson test -C build", names=["tests/test_new.c"], files={"tests/test_new.c": "int a;\n"})
    assert (states(absent), absent.narrowed) == (states(found), False)


@pytest.mark.parametrize(
    ("name", "selector"),
    [
        ("green", "green"),
        ("calc / green", "green"),
        ("calc:fast+unit / green", "green"),
        ("calc:green", "green"),
        ("fast+unit - calc:green one", "green one"),
        ("calc:green[1]", ""),
    ],
)
def test_each_versions_way_to_name_a_test_gives_its_own_name(name, selector):
    assert read("meson", SAMPLES["meson"].replace("green", name)).tests[name].selector == selector


def test_a_result_line_that_a_test_prints_is_not_believed():
    printed = SAMPLES["meson"].replace("\nSummary", "3/3 other OK 0.01s\n\nSummary")
    assert read("meson", printed).crash


def test_two_calls_are_both_read():
    second = SAMPLES["meson"].replace("green", "blue").replace("red", "pink")
    assert read("meson", SAMPLES["meson"] + second).tally() == "2 failed, 2 passed"
