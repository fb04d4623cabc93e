"""The findings that `doctor` draws from a run's results, with no sandbox."""

import re
from pathlib import Path

import pytest
import yaml

from bot.cli.doctor import extent, limits, results, sight
from bot.cli.doctor.findings import setting
from bot.cli.doctor.trial import Trial
from bot.proof.runs import Case, Run
from bot.settings import Settings
from bot.settings_files import repository_layer
from sandbox.spec import Limits
from tests.support.manual import doc

ROOT = Path(__file__).parents[2]
SIZES = Limits(memory=2 << 30, cpus=2, pids=512, disk=10 << 30)
PASSED = Case("passed", file="tests/test_a.py", selector="a", seconds=100)
UNLOADED = Case("error", "E  ImportError: no yaml", group=True)


def about(run):
    return list(results.about(Trial("pytest", run, 1), Settings(), SIZES, []))


@pytest.mark.parametrize(
    ("run", "words"),
    [
        (Run(2, {"a.py": UNLOADED}), "ImportError: no yaml"),
        (Run(0, {"a": Case("skipped")}), "No test runs"),
        (Run(0, {}), "No test runs"),
        (Run(1, {"a": Case("error", "E  Connection refused")}), "Connection refused"),
        (Run(1, {"a": PASSED, "b": Case("error", "undefined: x", group=True, runner="go")}), "undefined: x"),
        (Run(2, None, "cc a.c\na.c:1: error: no b.h\n" + "make: stop\n" * 50), "a.c:1: error: no b.h"),
        (Run(1, None, ".E\nERROR: test_hosts\n  load()  # raises ValueError\n"), "ERROR: test_hosts"),
        (Run(1, {"a": PASSED}, "a::PathError PASSED\n" * 50 + "No source for code"), "No source for code"),
        (Run(1, {"a": PASSED}, "2 bad\npy: exit 1 (0.8 seconds) /a> mypy\n" + "a.py 100%\n" * 50), "2 bad"),
        (Run(1, None, "TypeError [ERR_X]: no\n" + "at a\n" * 50), "TypeError [ERR_X]: no"),
    ],
)
def test_a_command_that_can_judge_no_patch_fails_with_its_first_error(run, words):
    finding = about(run)[0]
    assert finding.mark == "FAIL"
    assert words in finding.text


@pytest.mark.parametrize(
    "run",
    [
        Run(1, {"a": Case("failed", "E  assert 1 == 2")}),
        Run(1, {"a": PASSED, "b.py": UNLOADED}),
        Run(0, None),
    ],
    ids=["its only test shows the bug", "one file does not load", "no results by test"],
)
def test_a_command_that_can_judge_a_patch_gets_only_notes(run):
    assert [finding.mark for finding in about(run)] == ["ok", "note"]


def test_a_failing_runner_that_is_not_read_is_told_to_write_a_report():
    assert "test-report" in yaml.safe_load(about(Run(1, None, "FAILED (errors=2)"))[0].edit.yaml)["with"]
    assert "test-report" not in about(Run(2, {"a.py": UNLOADED}))[0].edit.yaml


def test_expected_failures_are_told_from_the_tests_that_did_not_run():
    cases = {"a": PASSED, "b": Case("skipped"), "c": Case("skipped", expected_failure=True)}
    assert (
        about(Run(0, cases))[0].text
        == "`pytest`: 1 passed, 2 skipped. The skipped include 1 expected failure."
    )


@pytest.mark.parametrize(
    ("run", "raised"),
    [
        (Run(None, fault="times out after 900 s"), {"test-timeout": 1800}),
        (Run(137, fault="runs out of memory"), {"memory": "4g"}),
        (Run(1, output="/tmp/a: No space left on device"), {"memory": "4g", "disk": "20g"}),
        (Run(254, output="bash: fork: retry: Resource temporarily unavailable"), {"pids": 1024}),
    ],
)
def test_a_limit_that_was_reached_is_raised_by_the_yaml(run, raised):
    assert yaml.safe_load(about(run)[0].edit.yaml) == {"with": raised}


def test_an_ignored_file_that_a_skip_names_is_proposed_for_mounting_but_never_dot_env():
    run = Run(0, {"a": PASSED, "b": Case("skipped", "needs data/big.csv and .env.")})
    *_, skips = results.about(
        Trial("pytest", run, 1), Settings(), SIZES, [".env", "data/big.csv", "notes.txt"]
    )
    assert yaml.safe_load(skips.edit.yaml) == {"with": {"mounts": "data/big.csv"}}


def test_an_edit_reads_back_as_the_same_commands():
    commands = ("pytest -k 'a: b' # c", "yes", '"$X" --all')
    for some in (commands, commands[:1], commands[1:2]):
        edit = setting(test_command=some)
        assert Settings.parse(yaml.safe_load(edit.yaml)["with"]).test_command == some
        assert repository_layer(edit.toml.encode()).settings.test_command == some


def test_each_setting_of_an_edit_goes_in_the_file_that_may_hold_it():
    edit = setting(env="NAME=value", mounts="data", test_timeout=60)
    assert repository_layer(edit.toml.encode()).settings.model_fields_set == {"env", "test_timeout"}
    assert yaml.safe_load(edit.workflow) == {"with": {"mounts": "data"}}


def test_a_proof_is_shorter_where_tests_can_be_selected_and_must_fit_in_the_run():
    def estimate(cases, **settings):
        trial = Trial("pytest", Run(0, cases, seconds=101), 102)
        return next(limits.proof_time([trial], Settings(**settings)))

    assert 102 < estimate({"a": PASSED}).data["seconds"] < 200
    assert estimate(None).data["seconds"] == 3 * 102 + 5 * 60
    assert [estimate(None, max_minutes=minutes).mark for minutes in (45, 15, 5)] == ["ok", "note", "FAIL"]


@pytest.mark.parametrize(
    ("files", "reported", "main"),
    [
        (
            "setup.py noxfile.py docs/conf.py src/a/b.py tests/test_a.py tests/help.py",
            "tests/test_a.py",
            "src/a/b.py",
        ),
        ("app/a.py static/a.js static/b.js scripts/a.py scripts/b.py test_a.py", "test_a.py", "app/a.py"),
        ("build.rs src/lib.rs tests/a.rs examples/a.rs benches/a.rs", "tests/a.rs", "src/lib.rs"),
        ("a.c a.h test.c release.sh Makefile", None, "a.c a.h"),
        ("demo/a.c misc/a.c misc/b.c src/large.c", None, "src/large.c"),
        ("README.md test_a.py", "test_a.py", ""),
    ],
)
def test_the_experiment_breaks_the_project_and_never_its_tests_or_build(files, reported, main):
    run = Run(0, reported and {"a": Case("passed", file=reported)})

    def read(paths):
        return {path: bytes(1000 if "large" in path else 100) for path in paths}

    assert sight.sources(files.split(), read, [Trial("make check", run, 1)], ())[0] == main.split()


def test_an_old_failure_is_not_taken_for_noticing():
    before = Run(1, {"a": PASSED, "b": Case("failed")})
    assert not sight.notices(before, before)
    assert sight.notices(before, Run(1, {"a": Case("failed"), "b": Case("failed")}))
    assert sight.notices(before, Run(2, None, build_failed=True))


def test_every_finding_is_documented():
    source = "".join(path.read_text() for path in (ROOT / "bot/cli/doctor").glob("*.py"))
    ids = set(re.findall(r'Finding\(\s*"([\w-]+)"', source))
    assert len(ids) > 15
    ids |= {"cannot-start", "problem", "not-loaded", "failing", "setup", "prepare"}
    entries = re.findall(r"(?m)^\| `([\w-]+)` \|", doc("doctor.md").text.partition("## Troubleshooting")[0])
    assert sorted(entries) == sorted(ids)


@pytest.mark.parametrize(
    ("runs", "unrun"),
    [
        ([Run(0, {"a": PASSED})], [["tests/test_b.py"]]),
        ([Run(0, {"a": PASSED}), Run(0, {"b": Case("skipped", file="tests/test_b.py")})], []),
        ([Run(0, {"a": PASSED}), Run(0, None)], []),
        ([Run(0, {"a": PASSED, "b": Case("passed")})], []),
    ],
    ids=["a shard", "every shard", "no results by test", "a result with no file"],
)
def test_test_files_that_no_command_runs_are_named(runs, unrun):
    test = b"def test_it(): pass"
    files = {
        "tests/test_a.py": test,
        "tests/test_b.py": test,
        "tests/test_data.py": b"",
        "tests/base.py": test,
    }
    trials = [Trial("pytest", run, 1) for run in runs] + [Trial("ruff", Run(0, None), 1, is_check=True)]
    found = extent.unrun_files(files, lambda paths: {path: files[path] for path in paths}, trials)
    assert [finding.data["files"] for finding in found] == unrun


@pytest.mark.parametrize(
    ("unrun", "is_noted"),
    [(["test_base.py"], False), (["a/checks.py", "b/checks.py"], False), (["test_a.py", "test_b.py"], True)],
)
def test_a_base_class_or_a_source_file_is_no_missing_share(unrun, is_noted):
    ran = {f"test_{n}.py": Case("passed", file=f"test_{n}.py") for n in range(10)}
    trials = [Trial("pytest", Run(0, ran), 1)]
    found = extent.unrun_files(
        [*ran, *unrun], lambda paths: dict.fromkeys(paths, b"def test_it(): ..."), trials
    )
    assert bool(list(found)) is is_noted
