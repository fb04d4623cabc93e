"""The rules that hold for every runner's results."""

import subprocess

import pytest

from bot.proof.runners.names import in_javascript, in_php, in_python, in_ruby, missing_members
from bot.proof.runners.registry import RUNNERS
from bot.proof.runners.script import reporting
from bot.proof.runners.selection import of_cases
from bot.proof.runs import Case
from tests.proof.runners.samples import JUNIT, RECORDS, SAMPLES, read


@pytest.mark.parametrize("runner", [*RUNNERS, ""])
def test_a_failure_counts_though_the_exit_status_is_zero(runner):
    run = read(runner, SAMPLES[runner])
    assert (run.tally(), run.green) == ("1 failed, 1 passed", False)


@pytest.mark.parametrize("runner", [*RUNNERS, ""])
def test_results_that_are_cut_off_after_a_pass_are_not_a_pass(runner):
    text = SAMPLES[runner]
    for end in range(text.index("\n", text.lower().rindex("green")), len(text)):
        assert not read(runner, text[:end]).green, text[:end]


def test_passing_results_with_a_failing_exit_status_are_not_a_pass():
    passing = RECORDS.replace('"failed"', '"passed"')
    assert read("pytest", passing).green
    assert read("pytest", passing, status=1).failed_without_report


def test_results_that_disagree_with_the_runners_own_count_are_not_used():
    assert read("cargo", SAMPLES["cargo"].replace("1 passed", "2 passed")).crash


def test_an_id_holds_no_memory_address():
    run = read("pytest", RECORDS.replace("::red", "::red[<A at 0x7f12ab34cd56>]"))
    assert run.tests["a.py::red[<A at 0x>]"].selector == "a.py::red"


def test_the_projects_own_report_adds_only_tests_of_another_runner():
    other = b'<testsuite><testcase name="lua"/></testsuite>'
    run = read("pytest", RECORDS, reports={"": {"copy.xml": JUNIT.encode(), "other.xml": other}})
    assert list(run.tests) == ["a.py::green", "a.py::red", "lua"]


@pytest.mark.parametrize(
    ("output", "build_failed", "lacks_name"),
    [
        ("test.c:(.text+0x13): undefined reference to `mul'", True, True),
        ("test.c:4:3: error: too many arguments to function 'add'", True, True),
        ("ImportError: cannot import name 'mul' from 'calc'", False, True),
        ("test: test.c:4: main: Assertion `add(1, 2) == 3' failed.", False, False),
        ("TypeError: unsupported operand type(s) for +: 'NoneType' and 'int'", False, False),
    ],
)
def test_a_command_with_no_results_is_read_by_its_output(output, build_failed, lacks_name):
    run = read("none", "", status=1, output=output)
    assert (run.cases, run.build_failed, run.lacks_name) == (None, build_failed, lacks_name)


def test_one_test_that_cannot_be_selected_selects_everything():
    case = Case("passed", runner="go", selector=".::TestA")
    assert of_cases([case]) == {"go": [".::TestA"]}
    assert not of_cases([case, Case("passed")])


@pytest.mark.parametrize(
    ("command", "printed", "status"),
    [
        ("false test && echo next", "next\n", 1),
        ("true test && echo next", "next\n", 0),
        ("false build && echo test", "", 1),
        ("test -e absent && echo next", "", 1),
        ("true test 'a && b' && echo 'c && d'", "c && d\n", 0),
        ("false test && echo next || echo other", "other\n", 0),
    ],
)
def test_a_chain_goes_on_only_after_failed_tests_and_keeps_its_status(tmp_path, command, printed, status):
    (tmp_path / "start.sh").touch()
    script = reporting(command, "/repo", "/results", str(tmp_path))
    done = subprocess.run(["sh", "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.returncode) == (printed, status)


@pytest.mark.parametrize(
    "error",
    [
        "TypeError: Item() got unexpected keyword arguments: 'stock'",
        "TypeError: 'stock' is an invalid keyword argument for Item",
        "FieldError: Cannot resolve keyword 'stock' into field. Choices are: id",
        'ValueError: "Item" object has no field "stock"',
        "NoReverseMatch: Reverse for 'stock' not found.",
        "BuildError: Could not build url for endpoint 'shop.stock'. Did you mean 'shop.index' instead?",
        "CommandError: Unknown command: 'stock'",
    ],
)
def test_a_name_that_a_framework_does_not_know_is_missing_if_the_test_has_it(error):
    assert in_python(error, "make('stock', 'shop.stock')", loading=False)
    assert not in_python(error, "make('price')", loading=False)


def test_a_fixture_may_name_a_new_field_and_a_route_may_have_wrong_arguments():
    fixture = "DeserializationError: Problem installing fixture 'a.json': Item has no field named 'stock'"
    assert in_python(fixture, "fixtures = ['a']", loading=False)
    assert not in_python("NoReverseMatch: Reverse for 'stock' with no arguments not found.", "'stock'", False)
    assert not in_python("Could not build url for endpoint 'login'.", "get('/auth/login')", False)
    assert not in_python("Could not build url for endpoint 'a'. Did you forget to specify", "'a'", False)


def test_a_missing_function_is_one_inside_an_assertion_too():
    error = "AssertionError: Expected values to be equal:\n+   message: 'calc.div is not a function'"
    assert in_javascript(error, "assert.throws(() => calc.div(1, 0))", loading=False)
    assert not in_javascript(error, "assert.throws(() => calc.half(1))", loading=False)
    assert not in_javascript("AssertionError: 'bad' !== 'div is not a function'", "div", loading=False)


@pytest.mark.parametrize(
    ("reader", "error", "test"),
    [
        (in_ruby, "expected #<Cart:0x1 @a=[]> to respond to `empty?`", "expect(cart).to be_empty"),
        (in_ruby, "expected #<Cart:0x1> to respond to `has_stock?`", "expect(cart).to have_stock"),
        (in_ruby, "expected #<Cart:0x1> to respond to :count with 0 arguments", "have_attributes(count: 1)"),
        (in_ruby, "the Cart class does not implement the instance method: size", "double(Cart, size: 1)"),
        (in_ruby, "NoMethodError: private method `fee' called for #<Cart:0x1>", "cart.fee"),
        (in_php, "Undefined property: Shop\\Cart::$count", "$cart->count"),
        (in_php, 'Trying to configure method "size" which cannot be configured', "->method('size')"),
        (in_php, 'Class or interface "Priced" does not exist', "createMock(Priced::class)"),
    ],
)
def test_a_matcher_or_a_mock_may_report_a_missing_name_in_its_own_words(reader, error, test):
    assert reader(error, test, loading=False)
    assert not reader(error, "other", loading=False)


def test_nil_in_place_of_a_collection_is_wrong_behaviour():
    assert not in_ruby("expected nil to respond to `empty?`", "expect(cart.items).to be_empty", loading=False)


def test_a_variable_that_the_code_lacks_is_no_missing_member():
    assert missing_members("AttributeError: 'Cart' object has no attribute 'owner'") == ["owner"]
    assert missing_members("NameError: name 'json' is not defined") == []
