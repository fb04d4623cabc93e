"""Results from a real PHPUnit."""

from tests.proof.runners.results import lacking, states

TESTS = """<?php
namespace Shop;
class CalcTest extends \\PHPUnit\\Framework\\TestCase {
    public function testRed() { $this->assertSame(3, -1); }
    public function testNew() { absent(); }
    public function testSkipped() { $this->markTestSkipped("it's [not] today"); }
    /** @dataProvider rows */
    public function testRows($n) { $this->assertSame(1, $n); }
    public static function rows() { return ['one' => [1], 'two' => [2]]; }
}
"""
FILES = {
    "phpunit.xml": '<phpunit stopOnFailure="true"><testsuites><testsuite name="all">'
    "<directory>tests</directory></testsuite></testsuites></phpunit>",
    "tests/CalcTest.php": TESTS,
    "Makefile": "test:\n\t/usr/bin/phpunit --stop-on-failure --log-junit own.xml\n",
}
CALC = "tests/CalcTest.php::Shop\\CalcTest::test"


def test_phpunit_reports_and_selects(run):
    found = run("make test", FILES, reports=["own.xml"])
    one = f'{CALC}Rows with data set "one"'
    assert states(found) == {
        **{CALC + name: "failed" for name in ("Red", "New", 'Rows with data set "two"')},
        f"{CALC}Skipped": "skipped",
        one: "passed",
    }
    assert lacking(found) == {f"{CALC}New"}
    assert found.tests[f"{CALC}Red"].gist == "Failed asserting that -1 is identical to 3."
    assert found.tests[f"{CALC}Skipped"].detail == "it's [not] today"
    assert (run.workspace / "own.xml").stat().st_size
    assert not list(run.workspace.glob(".glovebox*"))
    alone = run("phpunit", select=[found.tests[one]])
    assert (states(alone), alone.narrowed) == ({one: "passed"}, True)
    assert run("phpunit", names=["tests/CalcTest.php"]).tally() == found.tally()

    unloaded = run("phpunit", {"tests/NewTest.php": "<?php class NewTest extends Absent {}"})
    assert (unloaded.green, unloaded.lacks_name) == (False, True)
    assert unloaded.find("tests/NewTest.php::NewTest::testAny").lacks_name
