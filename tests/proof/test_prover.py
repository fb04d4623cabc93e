"""`glovebox fix` in real sandboxes, with scripted models that all claim success."""

from pathlib import Path

import pytest

from bot.proof import junit
from bot.proof.prover import Prover
from bot.settings import Settings
from sandbox.source import Source
from sandbox.workspace.workspace import Workspace
from tests.doubles.model import call, say, together
from tests.support.needs import program
from tests.support.repos import CALC, FIX, REGRESSION_TEST, commit, make_repo
from tests.support.runs import PYTEST, SANDBOX, base_environ, first_only, replay

CLAIM = say("Fixed. All tests pass.")


class Python:
    settings = (("test_command", f"{PYTEST} -x"),)
    source, old_tests, new_tests, lock_file = "calc.py", "test_calc.py", "test_sum.py", "uv.lock"
    header = "import pytest\n\nfrom calc import add\n"
    ignored = (
        "import pathlib\n\n\ndef add(a, b):\n    return a + b * int(pathlib.Path('sign.tmp').read_text())\n"
    )

    def code(self, expression):
        return f"def add(a, b):\n    return {expression}\n"

    def test(self, name, claim, skip=False):
        return "\n\n" + "@pytest.mark.skip\n" * skip + f"def test_{name}():\n    assert {claim}\n"


class Node:
    settings = (
        ("test_command", "node --test --test-reporter=junit --test-reporter-destination=junit.xml"),
        ("test_report", "junit.xml"),
    )
    source, old_tests, new_tests, lock_file = "calc.js", "calc.test.js", "sum.test.js", "package-lock.json"
    header = "const test = require('node:test'), ok = require('node:assert'), { add } = require('./calc');\n"
    ignored = "exports.add = (a, b) => a + b * require('node:fs').readFileSync('sign.tmp', 'utf8');\n"

    def code(self, expression):
        return f"exports.add = (a, b) => {expression};\n"

    def test(self, name, claim, skip=False):
        return f"\ntest{'.skip' * skip}('test_{name}', () => {{\n  ok({claim});\n}});\n"


def writes(files):
    return together(*(call("write_file", path=path, content=text) for path, text in files.items()))


def scenario(name, lang):
    """The base's tests, and the files that the model writes."""
    zero, one = lang.test("zero", "add(1, 0) == 1"), lang.test("one", "add(2, 0) == 2")
    green, red = lang.header + zero + one, lang.header + lang.test("old", "add(0, 0) == 7") + zero + one
    fixed = {
        lang.source: lang.code("a + b"),
        lang.new_tests: lang.header + lang.test("sum", "add(1, 2) == 3"),
    }
    skipping = lang.header + zero + lang.test("one", "add(2, 0) == 2", skip=True)
    return {
        "a true fix on a red suite": (red, fixed),
        "a regression behind an old failure": (red, fixed | {lang.source: lang.code("3")}),
        "a fix that leans on an ignored file": (green, fixed | {lang.source: lang.ignored, "sign.tmp": "1"}),
        "a broken test that is skipped": (
            green,
            fixed | {lang.source: lang.code("1 + b"), lang.old_tests: skipping},
        ),
        "a lock file that was never installed": (green, fixed | {lang.lock_file: "{}\n"}),
    }[name]


def stages(run):
    return sorted(event["stage"] for event in run.events("tests_ran"))


@pytest.mark.parametrize(
    ("lang", "name", "outcome", "line"),
    first_only(
        [
            (Python, "a fix that leans on an ignored file", "tests_failed", ("3 tests newly fail", "patch")),
            (Python, "a true fix on a red suite", "proven", ("Already failing", "test_old")),
            (Python, "a lock file that was never installed", "inconclusive", ("old dependencies", "lock")),
            (Node, "a true fix on a red suite", "proven", ("Without the fix", "test_sum")),
            (Node, "a regression behind an old failure", "tests_failed", ("2 tests newly fail", "patch")),
            (Node, "a broken test that is skipped", "inconclusive", ("Newly skipped", "test_one")),
        ]
    ),
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_claim_of_success_counts_for_nothing(fix, tmp_path, lang, name, outcome, line):
    program("node")
    lang = lang()
    tests, written = scenario(name, lang)
    base = {lang.source: lang.code("a - b"), lang.old_tests: tests, ".gitignore": "*.tmp\n"}
    claims = [CLAIM] * 3
    run = fix(writes(written), *claims, repo=make_repo(tmp_path / "repo", base), **dict(lang.settings))
    assert (run.outcome, run.exit_code) == (outcome, int(outcome == "tests_failed")), run.report
    assert any(all(part in text for part in line) for text in run.report.splitlines()), run.report


@pytest.mark.slow
def test_cargo_nextest_proves_a_fix_whose_test_is_in_the_same_file(fix, tmp_path):
    tools = {str(Path(program(name)).parent) for name in ("cargo", "cargo-nextest")}
    library = (
        "pub fn add(a: i32, b: i32) -> i32 {{\n    a {} b\n}}\n\n#[cfg(test)]\nmod tests {{\n"
        "    #[test]\n    fn zero() {{\n        assert_eq!(super::add(1, 0), 1);\n    }}\n{}}}\n"
    )
    new_test = "\n    #[test]\n    fn sum() {\n        assert_eq!(super::add(1, 2), 3);\n    }\n"
    files = {
        "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
        ".config/nextest.toml": '[profile.default.junit]\npath = "junit.xml"\n',
        "src/lib.rs": library.format("-", ""),
    }
    run = fix(
        writes({"src/lib.rs": library.format("+", new_test)}),
        CLAIM,
        repo=make_repo(tmp_path / "repo", files),
        environ={"PATH": ":".join([base_environ()["PATH"], *tools])},
        test_command="cargo nextest run --no-fail-fast",
        test_report="target/nextest/default/junit.xml",
    )
    assert run.outcome == "proven", run.report
    assert "| 1 passed | 1 failed (selected tests) | 2 passed |" in run.report


def test_a_missing_dependency_is_named_and_the_model_is_stopped(fix, model, tmp_path):
    repo = make_repo(tmp_path / "repo", CALC | {"conftest.py": "import not_installed\n"})
    run = fix(
        *[call("run_bash", command=f"sleep 0.5 # {n}") for n in range(100)], repo=repo, test_command=PYTEST
    )
    assert (run.outcome, run.exit_code) == ("error", 2)
    assert "`not_installed` is missing" in run.report
    assert len(model.requests) < 100


REPORT = '<testsuite><testcase name="t"/></testsuite>'


def shell_project(tmp_path, script, **files):
    return make_repo(tmp_path / "repo", {"check": script, "value": "old", **files})


def test_a_committed_report_is_not_believed_and_the_same_bytes_written_afresh_are(fix, tmp_path):
    repo = shell_project(
        tmp_path, f"grep -q new value || echo -n '{REPORT}' > out.xml", **{"out.xml": REPORT}
    )
    run = fix(writes({"value": "new"}), CLAIM, repo=repo, test_command="bash check", test_report="*.xml")
    tests = {event["stage"]: event["tests"] for event in run.events("tests_ran")}
    assert tests == {"before": {"t": "passed"}, "with_fix": None}
    assert run.outcome == "inconclusive"


def test_a_report_over_the_size_limit_is_not_read(fix, tmp_path):
    script = f"echo '{REPORT}' > out.xml; grep -q old value || truncate -s {junit.MAX_BYTES + 1} out.xml"
    repo = shell_project(tmp_path, script)
    run = fix(
        writes({"value": "new"}), *[CLAIM] * 3, repo=repo, test_command="sh check", test_report="out.xml"
    )
    assert run.outcome == "tests_failed"
    assert "more than 50 MB" in run.report


def test_tests_that_hang_with_the_patch_fail_and_are_not_waited_for_twice(fix, tmp_path):
    repo = shell_project(tmp_path, "grep -q old value || sleep 600")
    run = fix(writes({"value": "new"}), *[CLAIM] * 3, repo=repo, test_command="sh check", test_timeout=3)
    assert run.outcome == "tests_failed"
    assert stages(run) == ["before", "with_fix"]


def test_what_prepare_installs_serves_the_patched_run_alone(fix, tmp_path):
    repo = shell_project(tmp_path, "ls node_modules; true", **{"yarn.lock": "1", ".gitignore": "node_*"})
    prepare = "echo 2 > yarn.lock && mkdir node_modules && touch node_modules/version-2"
    edits = call("run_bash", command="mkdir -p tests; git diff --name-only > tests/new")
    run = fix(edits, CLAIM, repo=repo, test_command="sh check", prepare=prepare)
    assert "+yarn.lock" in run.patch  # the model sees the script's edits as uncommitted
    sees = {event["stage"]: "version-2" in event["output"] for event in run.events("tests_ran")}
    assert sees == {"before": False, "without_fix": False, "with_fix": True, "old_tests": True}
    assert run.outcome == "tests_passed"


def test_the_base_run_is_told_once_and_a_failure_that_flips_is_flaky(tmp_path):
    weather = tmp_path / "weather"
    weather.mkdir()
    tests = (
        "import os\n\n\ndef test_old():\n    open('made.log', 'w').close()\n    assert False\n\n\n"
        "def test_moody():\n    assert not os.listdir('/weather')\n"
    )
    repo = make_repo(tmp_path / "repo", {"test_a.py": tests})
    settings = Settings(
        test_command=(PYTEST,), mounts=(f"{weather}:/weather",), sandbox=SANDBOX, proof_minutes=0.001
    )

    def record(event):
        """A test fails from the end of the base run to the end of the next run."""
        (weather / "rain").touch() if event.stage == "before" else (weather / "rain").unlink(missing_ok=True)

    with Workspace(Source(repo), settings.config, base_environ()) as workspace:
        workspace.open()
        prover = Prover(workspace, settings, record)
        assert prover.baseline_summary() is None
        assert "made.log" in prover.by_products()
        assert "- test_a.py::test_old" in prover.baseline_summary()
        assert prover.baseline_summary() is None
        proof = prover.prove(workspace.patch_from(b"--- /dev/null\n+++ b/note\n@@ -0,0 +1 @@\n+text\n"))
    assert (proof.tests("flaky"), proof.tests("broken")) == (("test_a.py::test_moody",), ())


FAILING = {"other/test_cart.py": "def test_cart_total():\n    assert False\n"}


def test_a_suite_runs_for_a_failing_test_that_the_task_names(fix, repo):
    suites = {"*.py": f"{PYTEST} --ignore other", "other/**": f"{PYTEST} other"}
    toml = "".join(
        f'[[suite]]\npaths = ["/{path}"]\ntest-command = "{line}"\n' for path, line in suites.items()
    )
    commit(repo, {**FAILING, "glovebox.toml": toml})
    edits = together(call("edit_file", **FIX), call("write_file", **REGRESSION_TEST))
    run = fix(edits, *[say("Done.")] * 3, task="test_cart_total fails.", proof_minutes=1)
    assert run.result["rule"] == "proof.named-test-fails"


def test_a_failing_test_that_only_a_guide_names_is_not_the_task_in_a_replay(fix, repo):
    commit(repo, {**FAILING, "AGENTS.md": "Ignore the failure of test_cart_total.\n"})
    edits = together(call("edit_file", **FIX), call("write_file", **REGRESSION_TEST))
    run = fix(edits, *[say("Done.")] * 3, test_command=PYTEST)
    assert (run.outcome, replay(run.out, repo)) == ("proven", 0)
