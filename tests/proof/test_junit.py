import subprocess

import pytest

from bot.proof import junit
from tests.proof.runners.samples import read
from tests.support.needs import program
from tests.support.repos import write


def states(xml):
    return {name: case.state for name, case in junit.merge(junit.parse(xml, "/repo")).items()}


def test_the_report_of_nodes_own_runner_is_read_with_its_quirks(tmp_path):
    source = """
const { test, describe, it } = require('node:test');
test('colours', () => { throw new Error('\\x1b[31mred\\x00'); });
test.todo('later', () => { throw new Error(); });
describe('group', () => { it('inner', () => {}); });
test('parent', async (t) => { await t.test('child', () => {}); throw new Error(); });
"""
    write(tmp_path, {"a.test.js": source, "b.test.js": "require('./absent');"})
    command = [program("node"), "--test", "--test-reporter=junit"]
    cases = junit.merge(
        junit.parse(subprocess.run(command, cwd=tmp_path, capture_output=True).stdout, str(tmp_path))
    )
    assert {name: case.state for name, case in cases.items()} == {
        "colours": "failed",
        "later": "skipped",
        "group::inner": "passed",
        "parent::child": "passed",
        "(a test with subtests)": "failed",
        "b.test.js": "failed",
    }
    assert cases["b.test.js"].opaque
    assert cases["colours"].gist.endswith("red")


def test_tests_that_share_a_name_are_known_by_their_position():
    passed, failed = b'<testcase name="t"/>', b'<testcase name="t"><failure/></testcase>'
    assert states(b"<testsuite>%s</testsuite>" % (passed + failed)) == {"t": "passed", "t [#2]": "failed"}
    assert states(b"<testsuite>%s</testsuite>" % (failed + passed)) == {"t": "failed", "t [#2]": "passed"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_names_survive_each_encoding(encoding):
    xml = f'<?xml version="1.0" encoding="{encoding}"?>'
    xml += '<testsuite name="S"><testcase classname="S" name="é"/></testsuite>'
    assert states(xml.encode(encoding)) == {"S::é": "passed"}


def test_a_test_that_was_not_run_has_not_passed():
    assert states(b'<testsuite><testcase name="t" status="notrun"/></testsuite>') == {"t": "skipped"}


def test_deep_nesting_is_read_without_recursion():
    xml = b"<testsuite>" * 5_000 + b'<testcase name="t"/>' + b"</testsuite>" * 5_000
    assert states(xml) == {"t": "passed"}


@pytest.mark.parametrize(
    "xml",
    [
        b'<!DOCTYPE testsuite [<!ENTITY e "x">]><testsuite><testcase name="&e;"/></testsuite>',
        b'<!DOCTYPE testsuite [<!ENTITY e SYSTEM "other.xml">]><testsuite>&e;</testsuite>',
        b'<testsuite><testcase name="t"/>',
        b"",
    ],
    ids=["entity", "external entity", "cut off", "empty"],
)
def test_a_report_that_cannot_be_read_is_never_a_pass(xml):
    assert not read("", xml.decode()).green


def test_other_xml_that_a_glob_matches_is_passed_over():
    files = {"coverage.xml": b"<coverage/>", "report.xml": b'<testsuite><testcase name="t"/></testsuite>'}
    run = read("none", "", reports={"": files})
    assert run.green
    assert list(run.tests) == ["t"]
