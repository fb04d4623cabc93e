import json
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from bot.audit import events
from bot.cli import main
from bot.cli.doctor import machine
from sandbox.backends import engine
from sandbox.deps.site_packages import Package
from sandbox.workspace.notes import about_installs
from tests.init.written import CI, job
from tests.support.backends import NAMES
from tests.support.backends import backend as backend
from tests.support.repos import CALC, commit, git, make_repo, write
from tests.support.runs import PYTEST, SANDBOX, base_environ, first_only, flags, sandboxes_of


@pytest.fixture
def doctor(repo, capsys):
    def examine(*words, environ=None, **settings):
        status = main(
            ["doctor", *words, *flags({"repo": repo, "sandbox": SANDBOX, **settings})],
            {**base_environ(), **(environ or {})},
        )
        assert not sandboxes_of(repo)
        return status, capsys.readouterr().out

    return examine


def on_fuse(backend):
    with engine.connect(backend.full_environ) as api:
        return api.info()["Driver"] == "fuse-overlayfs"


@pytest.mark.parametrize("backend", first_only(NAMES), indirect=True)
def test_a_sound_project_is_ready_on_every_backend_without_a_key(doctor, repo, backend):
    write(repo, {"node_modules/a": "", ".env": "", ".git/info/exclude": ".env"})
    status, told = doctor(
        environ=backend.environ, sandbox=backend.name, test_command="test -f node_modules/a"
    )
    assert status == 0, told
    assert f"Sandbox: {backend.name}" in told
    assert "come along: node_modules" in told
    assert "names them: .env" in told
    assert "ANTHROPIC_API_KEY" in told
    assert ("fuse-overlayfs" in told) == (backend.name == "docker" and on_fuse(backend))
    assert told.endswith("Ready.\n")


def test_old_failures_and_leftover_files_are_named_and_do_not_block_a_run(doctor, repo):
    tests = """
def test_online():
    raise OSError(101, "Network is unreachable")

def test_red():
    open("leftover.txt", "w").close()
    assert False
"""
    commit(repo, {"test_more.py": tests, "test_shard.py": "def test_it(): pass"})
    status, told = doctor(test_command=f"{PYTEST} --ignore test_shard.py")
    assert status == 0
    assert "No test is reported from 1 of the 3 test files: test_shard.py." in told
    assert "2 failed, 1 passed" in told
    for name, remark in [
        ("test_online", "network"),
        ("test_red", "before any"),
        ("leftover.txt", "stay out"),
    ]:
        assert [remark in line for line in told.splitlines() if name in line] == [True]


def test_a_missing_program_is_named_with_the_fix(doctor):
    status, told = doctor(test_command="no-such-runner --all")
    assert status == 2
    assert "`no-such-runner` is missing" in told
    assert "`setup`" in told


def test_a_command_that_fails_as_a_whole_shows_its_last_lines_without_escapes(doctor):
    status, told = doctor(test_command=r"printf '\033[2J'; echo DATABASE_URL is not $((1 + 1)); exit 4")
    assert status == 1
    assert "DATABASE_URL is not 2" in told
    assert "\033" not in told
    assert told.endswith("Not ready.\n")


def test_a_missing_engine_is_named_with_the_fix(doctor, tmp_path):
    status, told = doctor(sandbox=None, environ={"DOCKER_HOST": f"unix://{tmp_path}/none"})
    assert status == 3
    assert "Docker" in told
    assert "Fix: " in told


def found(told, id):
    return [finding for finding in json.loads(told)["findings"] if finding["id"] == id]


def test_json_gives_the_counts_the_skips_and_the_experiment(doctor, repo):
    tests = """
import pytest

@pytest.mark.parametrize("n", range(2))
def test_translated(n):
    pytest.skip("no catalogue")

def test_red():
    assert False
"""
    commit(repo, {"test_more.py": tests, "test_extra.py": "import calc.absent", ".gitignore": "data.bin"})
    write(repo, {"data.bin": ""})
    status, told = doctor("--json", test_command=PYTEST)
    whole = json.loads(told)
    assert (status, whole["ready"]) == (0, True)
    assert whole["tests"] == {"passed": 1, "failed": 2, "skipped": 2}
    (skips,) = found(told, "skips")
    assert skips["data"]["reasons"] == {"no catalogue": 2}
    assert "data.bin" in skips["text"]
    assert "calc.absent" in found(told, "not-loaded")[0]["data"]["first_error"]
    assert [(each["mark"], each["data"]["broken"]) for each in found(told, "sees-code")] == [
        ("ok", ["calc.py"])
    ]
    assert found(told, "proof-time")[0]["data"]["seconds"] > 0
    assert found(told, "limits")[0]["data"]["memory"] > 0
    for finding in whole["findings"]:
        assert finding["mark"] == "ok" or yaml.safe_load(finding["yaml"])
    assert any(sys.executable.startswith(path) for path in found(told, "mounted")[0]["data"]["paths"])
    assert git(repo, "status", "--porcelain") == ""


def test_it_is_not_ready_when_no_test_file_loads(doctor, repo):
    commit(repo, {"calc.py": "raise KeyError('DATABASE_URL')"})
    status, told = doctor(test_command=PYTEST)
    assert status == 1
    assert "No test file loads" in told
    assert "KeyError: 'DATABASE_URL'" in told
    assert told.endswith("Not ready.\n")


def test_tests_that_run_an_old_install_are_found_out_and_the_yaml_fixes_them(doctor, tmp_path):
    repo = make_repo(
        tmp_path / "stale",
        {
            "src/calc.py": CALC["calc.py"],
            "tests/test_calc.py": "import calc\ndef test_add(): assert calc.add(0, 0) == 0",
        },
    )
    write(tmp_path, {"old/calc.py": CALC["calc.py"]})
    given = {"repo": repo, "mounts": tmp_path / "old", "env": f"PYTHONPATH={tmp_path / 'old'}"}
    status, told = doctor("--json", test_command=PYTEST, **given)
    (finding,) = found(told, "sees-code")
    assert (status, finding["mark"]) == (1, "FAIL")
    status, told = doctor(test_command=yaml.safe_load(finding["yaml"])["with"]["test-command"], **given)
    assert status == 0, told


def test_an_extension_that_the_command_does_not_rebuild_gets_a_warning(doctor, repo):
    commit(
        repo,
        {
            "fast.c": "int one(void) { return 1; }",
            "Makefile": "fast.so: fast.c\n\tcp $< $@",
            ".gitignore": "*.so",
        },
    )
    write(repo, {"fast.so": "old"})
    status, told = doctor("--json", test_command=PYTEST)
    (finding,) = found(told, "not-rebuilt")
    assert (status, finding["data"]) == (0, {"sources": ["fast.c"]})
    _, told = doctor("--json", test_command=yaml.safe_load(finding["yaml"])["with"]["test-command"])
    assert found(told, "rebuilt")


def test_the_disk_limit_is_a_finding_with_a_larger_one(doctor):
    status, told = doctor("--json", disk="8m", test_command="head -c 30000000 /dev/zero > big; sleep 20")
    assert status == 1
    assert found(told, "limit")[0]["yaml"] == "with:\n  disk: 16m"


def test_a_bad_setting_is_json_too(doctor):
    status, told = doctor("--json", memory="2gg")
    assert (status, json.loads(told)["ready"]) == (2, False)
    assert "at character 3" in found(told, "problem")[0]["text"]


def test_it_runs_every_suite_and_names_each_settings_source(doctor, repo):
    settings = f"test-command = 'make check'\n[[suite]]\npaths = ['*.py']\ntest-command = '{PYTEST}'\n"
    commit(repo, {"glovebox.toml": settings, "Makefile": "check:\n\tpython3 lint.py\n", "lint.py": "exit(1)"})
    write(repo, {"glovebox.toml": "test-command = 'false'"})
    status, told = doctor("--json", test_timeout=99)
    sources = found(told, "settings")[0]["data"]

    assert (sources["suite"], sources["test-timeout"]) == (["glovebox.toml in HEAD"], ["a flag"])
    assert found(told, "uncommitted-settings")
    assert [each["mark"] for id in ("linter", "tests", "sees-code") for each in found(told, id)] == [
        "FAIL",
        "ok",
        "ok",
    ]
    assert status == 1


def test_it_agrees_with_what_init_wrote(doctor, tmp_path, capsys):
    steps = f"- run: pip install .\n- run: {PYTEST}\n- run: sh lint.sh"
    repo = make_repo(tmp_path / "fresh", CALC | {CI: job(steps), "lint.sh": "echo clean"})
    assert main(["init", f"--repo={repo}"], base_environ()) == 0
    capsys.readouterr()
    status, told = doctor("--json", repo=repo)

    assert status == 0, told
    assert found(told, "settings")[0]["data"]["test-command"] == ["glovebox.toml in the working tree"]
    assert [each["mark"] for each in found(told, "linter") + found(told, "tests")] == ["ok", "ok"]


def test_a_project_that_is_installed_as_a_copy_needs_no_fix():
    copied = Package("a", "", SimpleNamespace(code=["a.py"]), Path(), ("src",))
    installs = SimpleNamespace(packages=[copied, replace(copied, session=".tox")])
    findings = machine.opening([events.Noted(text=text) for text in about_installs(installs)])
    assert [(each.mark, each.fix) for each in findings] == [("ok", "")] * 2
