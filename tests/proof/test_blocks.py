"""Which statements count as changed, which faults they get, and what the headline says. No test runs."""

from dataclasses import replace

import pytest

from bot.proof.blocks.finder import source_file
from bot.proof.findings import BLOCK_RAN, LIMIT
from bot.proof.headline import advice_of, headline_of
from bot.proof.observed import Observed
from bot.proof.parts import Parts
from bot.proof.runs import Run
from tests.proof.patches import patch
from tests.proof.worlds import TIMEOUT, World, prove, run


def read(path, old, new):
    return source_file(path, old.encode(), new.encode())


@pytest.mark.parametrize(
    ("path", "old", "new", "blocks"),
    [
        ("a.py", "", "X = 1\ndef f():\n    'Says.'\n    a()\n    b()\n", ["a()\n    b()"]),
        ("a.py", "def f():\n    a()\n", "def f():\n    a()  # why\n", []),
        ("a.py", "def f():\n  if x:\n    a()\n  b()\n", "def f():\n  if x:\n    a()\n    b()\n", ["b()"]),
        ("a.py", "", "def f():\n  if x: return\n  b()\n", ["if x: return", "return", "b()"]),
        ("a.js", "", "const f = (a) => a + 1", ["a + 1"]),
        ("a.rs", "", "fn f() { match x { A => a(), } }", ["match x { A => a(), }", "a()"]),
        ("a.rs", "", "#[cfg(test)]\nmod tests { fn t() { a(); } }\nconst fn f() -> u8 { 1 }", []),
        ("a.java", "", "class A { A() { super(); a(); } }", ["a();"]),
        ("a.c", "", "void f() { a(); out: b(); }", ["a();", "b();"]),
        ("a.go", "", "package a\nfunc f() { L: for { break L } }", ["L: for { break L }", "break L"]),
    ],
)
def test_the_changed_blocks(path, old, new, blocks):
    assert [new[block.start : block.end] for block in read(path, old, new).blocks] == blocks


@pytest.mark.parametrize(
    ("body", "faults"),
    [
        ("if a < b: self.seen = a", ["negate", "boundary", "drop"]),
        ("if a > b: b = a", ["negate", "drop"]),  # equal values give the same result
        ("if a < b: logger.info('small')", []),
        ("new = 'a < b'", []),
        ("assert a < b", []),
        ("raise ValueError('bad')", ["drop"]),
    ],
)
def test_faults_leave_logging_and_constants_alone(body, faults):
    assert [each.kind for each in read("a.py", "", f"def f(self, a, b):\n    {body}\n").faults] == faults


NEW = "def f(a):\n    a.clear()\n"


def advised(files, seconds=300, **answers):
    changes = {change.path: change for change in patch(files).changes}
    ran = {block.key: ["a"] for block in read("calc.py", "", NEW).blocks}
    with_fix = Run(0, run("+a +b").cases, observed=Observed(True, ran=ran))
    world = World("+a +b", "+a +b", with_fix, **answers)
    return prove(world, parts=Parts(code=tuple(files), changes=changes), seconds=seconds)


@pytest.mark.parametrize(
    ("answers", "ending"),
    [
        ("-a +b", "and notice 1 of 1 small fault."),
        (TIMEOUT, "and notice 1 of 1 small fault."),
        ("+a +b", "and notice 0 of 1 small fault."),
        (["+a +b", "+a -b"], "and notice 1 of 1 small fault."),  # `b` reads what `a` left in a cache
        ("!t.py", "The old tests pass, and run the changed block."),  # the fault does not load
    ],
)
def test_a_fault_is_unnoticed_only_if_the_whole_suite_passes(answers, ending):
    assert headline_of(advised({"calc.py": (None, NEW)}, small_fault=answers)).endswith(ending)


def test_the_tests_are_not_called_old_if_their_data_changes():
    proof = advised({"calc.py": (None, NEW)}, small_fault="-a +b")
    parts = replace(proof.subject.parts, support=("rows.json",))
    assert headline_of(replace(proof, subject=replace(proof.subject, parts=parts))).startswith(
        "The tests run"
    )


def test_a_block_is_not_called_unreached_if_the_probes_break_the_tests():
    files = {"more.py": (None, NEW)}
    assert [each.line for each in advised(files, reach="+a +b").found("unreached")] == [2]
    broken = advised(files, reach="+a -b")
    assert (broken.found("unreached"), broken.outcome) == ([], "tests_passed")
    assert "fail with probes" in broken.doubts[0]


@pytest.mark.parametrize(("tests", "unnoticed"), [(["b"], 0), (["a", "b"], 1)])
def test_a_block_that_only_failing_tests_run_gets_no_fault(tests, unnoticed):
    changes = {change.path: change for change in patch({"calc.py": (None, NEW)}).changes}
    ran = {block.key: tests for block in read("calc.py", "", NEW).blocks}
    world = World(
        "+a -b", "+a -b", Run(1, run("+a -b").cases, observed=Observed(True, ran=ran)), small_fault="+a -b"
    )
    assert len(prove(world, parts=Parts(code=("calc.py",), changes=changes)).found("unnoticed")) == unnoticed


@pytest.mark.parametrize(("results", "can"), [("-a -b", False), ("+a -b", True)])
def test_there_is_no_advice_where_no_test_passes(results, can):
    worlds = World(results, results, results), World(Run(0), Run(0), Run(0), command="ruff check")
    assert prove(*worlds, parts=Parts(code=("calc.py",))).can_advise == can


def test_what_time_leaves_out_is_said():
    proof = advised({"calc.py": (None, NEW)}, seconds=0)
    assert [each.text for each in proof.found(LIMIT)] == ["`proof-minutes` left no time for 1 small fault."]
    assert proof.found(BLOCK_RAN)


@pytest.mark.parametrize(
    ("path", "old", "new", "headline"),
    [
        ("a.py", "VERSION = 1\n", "VERSION = 2\n", "No function changed."),
        ("a.py", NEW + "    a.sort()\n", NEW, "No statement in a function was added or changed."),
        ("a.rb", "def f() 1 end\n", "def f() 2 end\n", "Every test passes with the patch"),
    ],
)
def test_the_headline_of_a_change_with_no_block(path, old, new, headline):
    assert headline_of(advised({path: (old, new)})).startswith(headline)


def test_a_large_change_says_that_only_some_functions_got_a_fault():
    code = "".join(NEW.replace("f(", f"f{number}(") for number in range(30))
    probed = Run(
        0, run("+a +b").cases, observed=Observed(ran={b.key: [] for b in read("a.py", "", code).blocks})
    )
    proof = advised({"a.py": (None, code)}, reach=probed, small_fault="-a +b")
    assert headline_of(proof).endswith("run all 30 changed blocks, and notice 10 of 10 small faults.")
    assert proof.doubts == ("Small faults were put in only 10 of 30 changed functions.",)


@pytest.mark.parametrize(("path", "advice"), [("rates.json", "No function changed."), ("helpers.py", "")])
def test_a_doubtful_file_is_never_called_no_code(path, advice):
    parts = Parts(support=(path,), shipped=(path,))
    assert advice_of(prove(World("+a", "+a", "+a"), parts=parts)) == advice
