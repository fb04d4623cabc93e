"""Results from real `node --test`, Jest and Mocha."""

import json

import pytest

from tests.proof.runners.results import lacking, states
from tests.support.needs import program

TESTS = """
const assert = require('assert'), calc = require('../calc');
describe('sums', () => {
  it('adds (1 + 2)', () => { assert.strictEqual(calc.add(1, 2), 3, 'wrong sum'); });
  it('adds', () => {});
  it.skip('later', () => {});
});
it('is new', () => { calc.mul(1, 2); });
it('is broken inside', () => { calc.broken(); });
"""
RUNNERS = {
    "node --test": "const { describe, it } = require('node:test');",
    "node --test --test-reporter=tap": "const { describe, it } = require('node:test');",
    "NODE_OPTIONS=--no-warnings jest --bail -i": "",
    "mocha --bail --reporter dot": "",
}


@pytest.mark.parametrize("script", RUNNERS)
def test_each_runner_reports_and_selects_behind_npm_test(run, script):
    program(script.removeprefix("NODE_OPTIONS=--no-warnings ").split()[0])
    files = {
        "package.json": json.dumps({"scripts": {"test": script}, "jest": {"transform": {}}}),
        "calc.js": "exports.add = (a, b) => a - b; exports.broken = () => exports.misspelt();",
        "test/a.test.js": "require('../absent');",
        "test/b.test.js": RUNNERS[script] + TESTS,
    }
    found = run("npm test", files)
    red = "test/b.test.js::sums::adds (1 + 2)"
    assert states(found) | {"test/a.test.js": "error"} == {
        "test/a.test.js": "error",
        red: "failed",
        "test/b.test.js::sums::adds": "passed",
        "test/b.test.js::sums::later": "skipped",
        "test/b.test.js::is new": "failed",
        "test/b.test.js::is broken inside": "failed",
    }
    assert lacking(found) == {"test/a.test.js", "test/b.test.js::is new"}
    assert "Cannot find module '../absent'" in found.find("test/a.test.js::any").gist
    assert "wrong sum" in found.tests[red].gist
    assert ("TAP version" in found.output) == script.endswith("tap")

    alone = run(script, select=[found.tests[red]])
    assert (states(alone), alone.narrowed) == ({red: "failed"}, True)


def test_a_subtest_of_nodes_runner_is_selected_with_its_parent(run):
    program("node")
    source = """
const test = require('node:test');
test('parent', async (t) => {
  await t.test('good', () => {});
  await t.test('bad', () => { throw new Error('no'); });
});
test('known', { todo: true }, () => { throw new Error(); });
"""
    command = "node --test --test-reporter=junit --test-reporter-destination=own.xml"
    found = run(command, {"a.test.js": source}, reports=["own.xml"])
    family = {
        "a.test.js::parent": "failed",
        "a.test.js::parent::good": "passed",
        "a.test.js::parent::bad": "failed",
    }
    assert states(found) == family | {"a.test.js::known": "skipped"}
    assert found.tests["a.test.js::known"].expected_failure
    assert "<testcase" in (run.workspace / "own.xml").read_text()
    assert states(run(command, select=[found.tests["a.test.js::parent::bad"]])) == family
