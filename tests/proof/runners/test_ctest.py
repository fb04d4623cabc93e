"""Results from a real ctest."""

from tests.proof.runners.results import lacking, states
from tests.support.needs import program

PROJECT = """
cmake_minimum_required(VERSION 3.20)
project(calc NONE)
enable_testing()
add_test(NAME sum COMMAND sh -c "echo noise; echo 'sum.c:3: Failure'; echo 'got -1'; exit 1")
add_test(NAME "sum (zero)" COMMAND true)
add_test(NAME unbuilt COMMAND absent)
add_test(NAME aborts COMMAND sh -c "kill -ABRT $$")
add_test(NAME off COMMAND true)
set_tests_properties(off PROPERTIES DISABLED ON)
"""


def test_ctest_reports_behind_make_and_selects_when_called_by_name(run):
    program("ctest")
    files = {"CMakeLists.txt": PROJECT, "tests/test_sum.c": "int main() {}\n"}
    found = run("cmake -S . -B build && make -C build test", files)
    assert states(found) == {"sum (zero)": "passed", "off": "skipped"} | dict.fromkeys(
        ["sum", "unbuilt", "aborts"], "failed"
    )
    assert lacking(found) == {"unbuilt"}
    assert (found.tests["sum"].file, found.tests["sum"].gist) == (
        "tests/test_sum.c",
        "sum.c:3: Failure\ngot -1",
    )
    assert states(run("ctest --test-dir build --stop-on-failure")) == states(found)
    alone = run("ctest --test-dir build -j 2", select=[found.tests["sum (zero)"]])
    assert (states(alone), alone.narrowed) == ({"sum (zero)": "passed"}, True)
    assert run("make -C build test ARGS=--stop-on-failure").incomplete
