"""Results of one passing and one failing test, in each runner's format, and a way to read them."""

import json
from pathlib import Path

from bot.proof.runners.reading import read_run
from bot.proof.runners.sources import Sources

RECORDS = """{"event": "start"}
{"event": "result", "id": "a.py::green", "file": "a.py", "state": "passed"}
{"event": "running", "id": "a.py::red", "file": "a.py"}
{"event": "result", "id": "a.py::red", "file": "a.py", "state": "failed", "errors": ["Error: no"]}
{"event": "end"}
"""
JEST = json.dumps(
    {
        "testResults": [
            {
                "name": "/repo/a.js",
                "status": "failed",
                "assertionResults": [
                    {"ancestorTitles": [""], "title": "green", "status": "passed", "duration": 1.5},
                    {"ancestorTitles": [], "title": "red", "status": "failed", "failureMessages": ["no"]},
                ],
            }
        ]
    },
    indent=0,
)
JUNIT = """<testsuite>
<testcase classname="a.B" name="green" time="0.1"/>
<testcase classname="a.B" name="red()"><failure message="no"/></testcase>
</testsuite>"""
RESULTS = {
    **dict.fromkeys(("pytest", "unittest", "node", "mocha", "rspec"), RECORDS),
    **dict.fromkeys(("jest", "vitest"), JEST),
    "go": """/repo
=== RUN   TestGreen
--- PASS: TestGreen (0.00s)
=== RUN   TestRed
    a_test.go:1: no
--- FAIL: TestRed (0.00s)
FAIL
glovebox: exit 1
""",
    "cargo": """     Running unittests src/lib.rs (target/debug/deps/a-12ab)
running 2 tests
test green ... ok
test red ... FAILED

failures:
---- red stdout ----
no
failures:
    red
test result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.01s
""",
    "nextest": """        PASS [   0.015s] (1/2) a green
        FAIL [   0.045s] (2/2) a red
     Summary [   0.071s] 2 tests run: 1 passed, 1 failed, 0 skipped
""",
    "phpunit": """##teamcity[testCount count='2']
##teamcity[testSuiteStarted name='A']
##teamcity[testStarted name='green' locationHint='php_qn:///repo/A.php::\\A::green']
##teamcity[testFinished name='green' duration='1']
##teamcity[testStarted name='red' locationHint='php_qn:///repo/A.php::\\A::red']
##teamcity[testFailed name='red' message='no' details='']
##teamcity[testFinished name='red' duration='1']
##teamcity[testSuiteFinished name='A']
""",
}
REPORTS = {
    **dict.fromkeys(("maven", "gradle", ""), JUNIT),
    "dotnet": """<TestRun xmlns="urn:trx">
<Results>
<UnitTestResult testId="1" testName="A.green" outcome="Passed" duration="00:00:01.5"/>
<UnitTestResult testId="2" testName="A.red" outcome="Failed"/>
</Results>
<ResultSummary outcome="Failed"/>
</TestRun>""",
}
PRINTED = {
    "ctest": """Test project /repo/build
1/2 Test #1: green ......   Passed    0.01 sec
2/2 Test #2: red ........***Failed    0.01 sec
50% tests passed, 1 tests failed out of 2
""",
    "meson": """1/2 green OK              0.01s
2/2 red   FAIL            0.01s   exit status 1

Summary of Failures:

2/2 red   FAIL            0.01s   exit status 1

Ok:                1
Fail:              1
""",
}
SAMPLES = RESULTS | REPORTS | PRINTED


def read(runner, text, status=0, output="", reports=None):
    data = text.encode(errors="surrogatepass")
    results = {f"{runner}-1.jsonl": data} if runner in RESULTS else {}
    reports = {runner: {"report.xml": data}} if runner in REPORTS else reports or {}
    sources = Sources(Path("/nonexistent"), "/repo")
    return read_run(status, text if runner in PRINTED else output, results, reports, sources, {})
