"""What failed on the base does not keep a given patch from being ready, unless it may hide the change."""

from dataclasses import replace

import pytest

from bot.proof.complaints import finds_nothing_new
from bot.proof.evidence import evidence_of
from bot.proof.observed import Observed
from bot.proof.runners.reading import read_run
from bot.proof.runners.sources import Sources
from bot.proof.runners.text import shortened
from bot.proof.runs import Case, Run
from tests.proof.worlds import BOTH, CODE, GREEN, RED, World, prove, run

NINE = " ".join(f"+t{number}" for number in range(9))
OLD = "calc.py:3:1: F401 `os` imported but unused\nFound 1 error.\n"
NEW = "calc.py:9:5: F841 `total` is never used\n"
QUOTING = """UP032 Use an f-string
 --> a.py:9:1
   |
 9 | f()
   | ^^^ expected i32
10 | {0} = 1
   |
help: Convert
   |
   - {0}
 9 + {0}
"""


def red_suite(text, ran=None):
    return World(text, text, replace(run(text), observed=Observed(ran=ran or {})))


def linter(before, after, command="ruff check .", **more):
    return World(Run(1, output=before), GREEN, Run(1, output=after), command=command, **more)


@pytest.mark.parametrize(
    ("world", "rule", "words"),
    [
        (red_suite(f"{NINE} -b"), "proof.old-failures", "1 test fails as before"),
        (red_suite(f"{NINE} @b"), "proof.old-failures", "1 test fails as before"),
        (red_suite(f"{NINE} -b", {"k": ["b", "t1"], "l": []}), "proof.old-failures", "as before"),
        (
            red_suite(f"{NINE} -b", {"k": ["t1"], "l": ["b"]}),
            "proof.still-failing",
            "only in tests that fail",
        ),
        (red_suite(f"{NINE} -b -c"), "proof.still-failing", "More than a tenth"),
        (red_suite(f"{NINE.replace('+', '~')} +a -b"), "proof.still-failing", "More than a tenth"),
        (red_suite(f"{NINE} !u.py"), "proof.still-failing", "does not load"),
        (World(f"{NINE} -b", f"{NINE} -b", f"{NINE} @b"), "proof.changed-failure", "another way"),
        (World(f"{NINE} +a -b", f"{NINE} +a -b", f"{NINE} -a -b"), "proof.new-failure", "newly fails"),
    ],
)
def test_a_few_old_failures_leave_a_given_patch_ready(world, rule, words):
    proof = prove(world, parts=CODE, given=True)
    assert (proof.rule.id, proof.rule.ready) == (rule, rule == "proof.old-failures")
    assert words in proof.reason


@pytest.mark.parametrize(
    ("failing", "shown"),
    [
        ("-a @b @c", "b\nOSError: [Errno 101] Network is unreachable"),
        ("-a -b !u.py", "u.py\nImportError: cannot import name 'mul'"),
        ("-a", ""),
    ],
)
def test_old_failures_that_decide_show_their_main_cause(failing, shown):
    proof = prove(red_suite(f"{NINE} {failing}"), parts=CODE, given=True)
    assert evidence_of(proof).first_failure == shown


@pytest.mark.parametrize(
    ("more", "is_old"),
    [
        ("    Checking core v0.4.0 (/work/core)\n", True),
        ("warning: build failed, waiting for other jobs to finish...\n", True),
        ("error: could not compile `calc` (lib test) due to 1 previous error", True),
        ("error: unused variable: `total`\n --> src/b.rs:1:1\n", False),
    ],
)
def test_cargos_progress_is_no_new_complaint(more, is_old):
    old = "error: needless closure\n --> src/a.rs:17:26\n"
    assert finds_nothing_new(Run(101, output=old), Run(101, output=old + more)) is is_old


@pytest.mark.parametrize(
    ("worlds", "is_doubted"),
    [
        ([red_suite(f"{NINE} -b")], True),
        ([red_suite(NINE), linter(OLD, OLD)], True),
        ([red_suite(f"{NINE} @b")], False),
        ([red_suite(NINE)], False),
    ],
)
def test_a_base_that_ran_with_the_new_dependencies_excuses_no_failure(worlds, is_doubted):
    proof = prove(*worlds, parts=CODE, given=True, shared_dependencies=("uv.lock",))
    assert (proof.rule.id == "proof.new-dependencies", proof.rule.ready) == (is_doubted, not is_doubted)


def test_a_type_checker_behind_a_launcher_proves_nothing():
    def outcome(command):
        return prove(World(RED, RED, GREEN, command=command), parts=CODE).outcome

    assert outcome("uv run --python 3.12 ./compare") == "proven"
    assert outcome("uv run --python 3.12 mypy") != "proven"


def test_a_command_that_runs_a_linter_too_shows_a_fix_only_through_results_by_test():
    silent = prove(World(RED, RED, GREEN, command="mypy && ./compare"), parts=CODE)
    assert (silent.outcome, silent.rule.ready) == ("tests_passed", True)
    assert "`mypy` in it may be a linter" in silent.doubts[0]
    assert prove(World("-a", "-a", "+a", command="mypy && pytest"), parts=CODE).outcome == "proven"


@pytest.mark.parametrize(
    ("item", "outcome"),
    [
        *(
            (item, "tests_passed")
            for item in ("ruff", "ruff::format", "mypy-status", "flake-8::FLAKE8", "PYLINT")
        ),
        ("test_ruff", "proven"),
        ("Black::test_is_dark", "proven"),
    ],
)
def test_a_linter_among_pytests_results_shows_no_fix(item, outcome):
    red, green = f"-t.py::{item}", f"+t.py::{item}"
    assert prove(World(red, red, green), parts=CODE).outcome == outcome


def test_tests_that_a_linter_kept_from_starting_show_no_new_name():
    assert prove(World(RED, RED, "+a", command="mypy && pytest"), parts=CODE).rule.id == "proof.no-evidence"
    assert prove(World("+b", "+b", "+a +b", command="mypy && pytest"), parts=CODE).rule.id == "proof.new-name"


def test_a_patch_that_was_asked_to_fix_something_is_not_ready_beside_old_failures():
    assert prove(red_suite(f"{NINE} -b"), parts=CODE).rule.id == "proof.still-failing"
    assert prove(World("+a", "+a", "+a"), linter(OLD, OLD), parts=CODE).rule.id == "proof.incomplete-run"


def test_a_test_that_the_task_names_must_still_pass():
    proof = prove(red_suite(f"{NINE} -test_sum"), parts=CODE, given=True, task="Make test_sum pass")
    assert proof.rule.id == "proof.named-test-fails"


def test_a_test_that_passes_only_alone_still_fails():
    assert (
        prove(World("+a -b", "+a +b", "+a @b", again="+a +b"), parts=CODE).rule.id == "proof.changed-failure"
    )


@pytest.mark.parametrize(
    ("before", "after", "is_old"),
    [
        (OLD, OLD, True),
        (OLD, OLD.replace(":3:", ":14:"), True),
        (f"{OLD}  lint: FAIL code 1 (4.83 seconds)", f"{OLD}  lint: FAIL code 1 (12.1 seconds)", True),
        (
            f"lint run-test-pre: PYTHONHASHSEED='17'\n{OLD}",
            f"lint run-test-pre: PYTHONHASHSEED='4'\n{OLD}",
            True,
        ),
        (NEW + OLD, OLD, True),
        ("would reformat calc.py\n", "would reformat calc.py\n", True),
        (OLD, NEW + OLD, False),
        (OLD, OLD.replace("F401", "F402"), False),
        (OLD, OLD.splitlines()[0].replace(":3:", ":4:") + "\n" + OLD, False),
        ("3 problems\n", "4 problems\n", False),
        ("", "", False),
        ("a.py:1:1: C901 `f` is too complex (11)", "a.py:1:1: C901 `f` is too complex (40)", False),
        (*["a.py:1: error: invalid syntax\nFound 1 error (errors prevented further checking)"] * 2, False),
        (*["Error: Cannot find module 'x'\n    at load (eslint.config.js:1:1)"] * 2, False),
        (" --> a.py:9:1\n  |\n9 | import os\n", "  --> a.py:10:1\n   |\n10 | import os\n", True),
        (QUOTING.format("total"), QUOTING.format("result"), True),
        (QUOTING.format("a"), QUOTING.format("a") + QUOTING.format("b"), False),
        (QUOTING, QUOTING.replace("f()", "g()"), False),
        (QUOTING, QUOTING.replace("i32", "String"), False),
        ("a.php:1\n 3 | ERROR | Missing comment\n", "a.php:1\n 3 | ERROR | Unused variable\n", False),
        (f"{OLD}(checked 1 source file)", f"{OLD}(checked 2 source files)", True),
        ("ruff failed: cannot parse pyproject.toml\n", "ruff failed: cannot parse pyproject.toml\n", False),
        (shortened(OLD * 99, 500), shortened(OLD * 50 + OLD.replace("os", "re") + OLD * 48, 500), False),
    ],
)
def test_a_linters_failure_is_old_if_it_names_files_and_prints_no_new_line(before, after, is_old):
    assert finds_nothing_new(Run(1, output=before), Run(1, output=after)) is is_old


@pytest.mark.parametrize(
    ("check", "rule"),
    [
        (linter(OLD, OLD), "proof.old-failures"),
        (linter(OLD, OLD, "cd pkg && ruff check ."), "proof.old-failures"),
        (linter(OLD, NEW + OLD), "proof.incomplete-run"),
        (linter(OLD, OLD, "ruff check . && mypy"), "proof.incomplete-run"),
        (linter(OLD, OLD, "make lint"), "proof.incomplete-run"),
        (linter(OLD, OLD, "sh run_all.sh"), "proof.incomplete-run"),
        (linter(OLD, OLD, "poe lint"), "proof.incomplete-run"),
        (linter(OLD, OLD, "tox -e lint"), "proof.old-failures"),
    ],
)
def test_a_linter_that_finds_nothing_new_leaves_a_given_patch_ready(check, rule):
    files = {
        "Makefile": "lint:\n\truff check .\n\tmypy\n",
        "pyproject.toml": "[tool.poe.tasks]\nlint = [{cmd = 'ruff check'}, {cmd = 'mypy'}]",
        "tox.ini": "[testenv:lint]\ncommands =\n  ruff check\n  mypy",  # the plugin makes tox go on
    }
    parts = replace(CODE, read=lambda path: files.get(path, ""))
    proof = prove(World("+a", "+a", "+a"), check, parts=parts, given=True)
    assert proof.rule.id == rule
    if proof.rule.ready:
        assert f"`{check.command}` fails on the base too" in proof.doubts[0]
    else:
        assert evidence_of(proof).first_failure == check.with_fix.output


def test_a_failing_linter_alone_shows_nothing():
    assert prove(linter(OLD, OLD), parts=CODE, given=True).rule.id == "proof.still-failing"


@pytest.mark.parametrize(("by_old_rules", "rule"), [(OLD, "old-failures"), (NEW + OLD, "incomplete-run")])
def test_a_failing_linter_must_find_nothing_new_by_its_old_rules_either(by_old_rules, rule):
    check = linter(OLD, OLD, old_tests=Run(1, output=by_old_rules))
    parts = replace(BOTH, support=("ruff.toml",))
    proof = prove(World("+a", "+a -n", "+a +n"), check, parts=parts, given=True)
    assert proof.rule.id == f"proof.{rule}"


def test_a_fix_is_not_proven_while_a_linter_fails():
    proof = prove(World("+a", "+a -n", "+a +n"), linter(OLD, OLD), given=True)
    assert (proof.outcome, proof.rule.ready, proof.tests("shown")) == ("tests_passed", True, ("n",))


def test_the_report_has_the_output_of_the_linter_that_finds_something_new():
    proof = prove(World("+a", "+a", "+a"), linter(OLD, OLD), linter(OLD, NEW, "mypy"), parts=CODE, given=True)
    assert evidence_of(proof).first_failure == NEW


@pytest.mark.parametrize(("middle", "is_old"), [(OLD, True), (NEW, False)])
def test_a_linters_output_is_compared_whole_although_the_log_shortens_it(tmp_path, middle, is_old):
    outputs = (OLD * 1_000 + each + OLD * 1_000 for each in (OLD, middle))
    before, after = (read_run(1, text, {}, {}, Sources(tmp_path, "/work", {}), {}) for text in outputs)
    assert before.output[:10_000] == after.output[:10_000] != before.output
    assert finds_nothing_new(before, after) is is_old


NO_TESTS = Run(0, {"src/lib.rs - (line 3)": Case("skipped", inline=True)})


@pytest.mark.parametrize(
    ("before", "after", "others", "rule"),
    [
        (NO_TESTS, NO_TESTS, "+a", "proof.no-evidence"),
        (NO_TESTS, NO_TESTS, NO_TESTS, "proof.incomplete-run"),
        ("~b", "~b", "+a", "proof.incomplete-run"),
        (Run(5, {}), Run(5, {}), "+a", "proof.incomplete-run"),
        (GREEN, NO_TESTS, "+a", "proof.incomplete-run"),
    ],
)
def test_a_crate_with_no_tests_is_only_noted_if_another_command_has_some(before, after, others, rule):
    empty = World(before, before, after, command="cd macros && cargo test")
    assert prove(World(others, others, others), empty, parts=CODE).rule.id == rule
