"""Tests that run from TypeScript's output belong to their source."""

from dataclasses import replace

import pytest

from bot.proof.runners.compiled import source_of
from bot.proof.runners.reading import read_run
from bot.proof.runners.sources import Sources
from bot.proof.runs import Case, Run
from tests.proof.patches import change
from tests.proof.runners.samples import RECORDS
from tests.proof.worlds import TESTS, World, prove
from tests.support.repos import write

OUTPUT, SOURCE = "dist/sum.test.js", "src/sum.test.ts"


@pytest.mark.parametrize(
    ("reported", "source"),
    [
        ("dist/test/a.js", "test/a.ts"),
        ("pkg/build/a.test.mjs", "pkg/src/a.test.mts"),
        ("out-test/a.js", "test/a.ts"),
        ("src/a.test.js", "src/a.test.tsx"),
    ],
)
def test_the_source_of_a_compiled_file_is_found(tmp_path, reported, source):
    assert source_of(reported, Sources(tmp_path, "/w")) == reported
    write(tmp_path, {source: "1"})
    assert source_of(reported, Sources(tmp_path, "/w")) == source


def test_a_test_in_javascript_keeps_its_file_beside_one_in_typescript(tmp_path):
    write(tmp_path, {"test/a.ts": "1"})
    assert source_of("legacy/test/a.js", Sources(tmp_path, "/w")) == "legacy/test/a.js"


def rule(before, after, old, new, **more):
    def run(state, file):
        return Run(
            int(state == "failed"), {"a": Case("passed"), f"{OUTPUT}::sums": Case(state, file=file)} | MANY
        )

    parts = replace(TESTS, tests=frozenset({SOURCE}), changes={SOURCE: change(SOURCE, old, new)}, **more)
    return prove(World(run(*before), run(*after), run(*after)), parts=parts, given=True).rule.id


MANY = {str(number): Case("passed") for number in range(10)}


def test_a_new_test_that_came_along_in_the_clones_output_is_no_old_failure():
    assert rule(("failed", OUTPUT), ("failed", SOURCE), None, "b") == "proof.new-failure"
    assert rule(("failed", SOURCE), ("failed", SOURCE), "a", "b") == "proof.old-failures"


def test_a_deleted_test_that_still_runs_from_old_output_holds_the_patch():
    assert rule(("passed", SOURCE), ("passed", OUTPUT), "a", None) == "proof.stale-code"


def test_a_test_that_moves_to_a_tracked_file_is_no_old_output():
    moved = rule(("passed", SOURCE), ("passed", "sum.test.js"), "a", None, read=lambda _: "test('sums')")
    assert moved == "proof.no-evidence"


def test_a_result_names_the_source(tmp_path):
    write(tmp_path, {SOURCE: "1"})
    results = {"node-1.jsonl": RECORDS.replace("a.py", OUTPUT).encode()}
    run = read_run(1, "", results, {}, Sources(tmp_path, "/w"), {})
    assert {case.file for case in run.tests.values()} == {SOURCE}
