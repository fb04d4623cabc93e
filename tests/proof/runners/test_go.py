"""Results from a real `go test`."""

import os

import pytest

from tests.proof.runners.results import lacking, states
from tests.support.needs import program

CALC = """package calc

import ("fmt"; "log"; "testing")

func TestWaits(t *testing.T) { t.Parallel() }
func TestRed(t *testing.T) { fmt.Print("no line end"); t.Errorf("got %d, want %d", -1, 3) }
func TestTable(t *testing.T) {
	t.Run("one row", func(t *testing.T) {})
	t.Run("bad", func(t *testing.T) { t.Fatal("bad row") })
}
func TestPanics(t *testing.T) { var none []int; _ = none[1] }
func TestExits(t *testing.T) { log.Fatal("gave up") }
func TestSkips(t *testing.T) { t.Skip("not today") }
"""
FILES = {
    "go.mod": "module example.com/m\n\ngo 1.19\n",
    "calc_test.go": CALC,
    "last_test.go": 'package calc\n\nimport "testing"\n\nfunc TestLast(t *testing.T) {}\n',
    "new/new_test.go": 'package new\n\nimport "testing"\n\nfunc TestNew(t *testing.T) { Absent() }\n',
    "Makefile": "export GOFLAGS = -mod=mod\ntest:\n\tgo test -failfast -vet=off ./... | cat\n",
}


@pytest.fixture
def go(run):
    program("go")
    cache = {"GOCACHE": os.environ.get("GOCACHE", os.path.expanduser("~/.cache/go-build")), "GOPROXY": "off"}
    return lambda *args, **options: run(*args, env=cache, **options)


def test_every_test_is_reported_after_a_failure_a_panic_and_a_broken_package(go):
    found = go("make test", FILES)
    failed = ("Red", "Table", "Table/bad", "Panics", "Exits")
    assert states(found) == {
        **{f"example.com/m::Test{name}": "passed" for name in ("Waits", "Table/one_row", "Last")},
        **{f"example.com/m::Test{name}": "failed" for name in failed},
        "example.com/m::TestSkips": "skipped",
        "example.com/m/new": "error",
    }
    assert not found.incomplete
    case = {name.rpartition("Test")[2]: case for name, case in found.tests.items()}
    assert (case["Red"].file, case["Last"].file) == ("calc_test.go", "last_test.go")
    assert case["Red"].gist.endswith("got -1, want 3")
    assert case["Table"].gist.endswith("bad row")
    assert "index out of range" in case["Panics"].gist
    assert case["Exits"].gist.endswith("gave up")
    assert case["Skips"].detail == "not today"
    assert lacking(found) == {"example.com/m/new"}
    unbuilt = found.find("example.com/m/new::TestNew")
    assert (unbuilt.file, "undefined: Absent" in unbuilt.gist) == ("new/new_test.go", True)
    assert found.find("example.com/m/new/inner::TestNew") is None

    alone = go("go test -json -vet=off ./...", select=[case["Last"]])
    assert (states(alone), alone.narrowed, alone.green) == ({"example.com/m::TestLast": "passed"}, True, True)
    by_path = go(f"{program('go')} test -vet=off .", names=["TestRed", "last_test.go"], known=found.tests)
    assert states(by_path) == {"example.com/m::TestRed": "failed", "example.com/m::TestLast": "passed"}


def test_calls_keep_their_order(go):
    test = 'package a\nimport ("os"; "testing")\n'
    test += 'func TestA(t *testing.T) { if os.Getenv("RED") == "1" { t.Fail() } }\n'
    found = go(
        "for n in 0 1 1 0 1; do RED=$n go test -vet=off .; done",
        {"go.mod": FILES["go.mod"], "a_test.go": test},
    )
    assert [case.failed for case in found.tests.values()] == [False, True, True, False, True]
