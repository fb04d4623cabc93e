import pytest

from bot.audit import events
from bot.context.run_context import open_context
from bot.job import Job, PreviousRun, Trigger
from bot.report.finish import finish
from bot.run import run
from bot.settings import Settings
from sandbox.source import Source
from tests.audit.bundles import V1, forge, started, write_bundle
from tests.doubles.model import call, say, together
from tests.support.repos import CALC, FIX, commit, git, make_repo
from tests.support.runs import base_environ

CHECK = "python3 -c 'import calc; assert calc.add(1, 0) == 1'"


@pytest.fixture
def project(tmp_path):
    """The kept run's repository, in another place than it was."""
    git(tmp_path, "clone", str(V1.with_suffix(".gitbundle")), "my clone")
    return tmp_path / "my clone"


def with_settings(**changes):
    def edit(event):
        if event.type != "run_started":
            return event
        return event.model_copy(update={"settings": event.settings | changes})

    return edit


def test_every_attempt_is_repeated_in_another_place_and_timings_are_no_difference(fix, audit, repo, tmp_path):
    original = fix(
        together(
            call(
                "run_bash",
                command=f'cd "{repo}" && pwd -P && echo more >> log.txt; time sleep 0.0$RANDOM; date',
            ),
            call("run_bash", command="sleep 20; touch late.txt"),
            call("read_file", path="/proc/self/environ"),
            call("edit_file", path="calc.py", old_string="a - b", new_string="a * b"),
        ),
        say("Done."),
        call("edit_file", path=str(repo / "calc.py"), old_string="a * b", new_string="a + b"),
        say("Done now."),
        test_command=CHECK,
        tool_timeout=2,
    )
    assert len(original.events("attempt_started")) == 2
    git(tmp_path, "clone", str(repo), "another place")

    said = audit("replay", original.out, "--repo", tmp_path / "another place")
    assert (said.code, original.result["tree"] in said.out) == (0, True), said
    assert "differ" not in said.out


def test_a_false_record_is_a_mismatch_and_the_first_divergence_is_named(fix, audit, repo, tmp_path):
    original = fix(
        call("run_bash", command="echo 1 > n.txt"), call("run_bash", command="cat n.txt"), say("Done.")
    )

    def lie(event):
        if event.type == "call_decided" and "echo" in event.arguments["command"]:
            return event.model_copy(update={"arguments": {"command": "echo 2 > n.txt"}})
        return event

    said = audit("replay", forge(original.out, tmp_path / "forged", lie), "--repo", repo)
    assert (said.code, said.out.startswith("MISMATCH")) == (1, True), said
    assert "run_bash cat n.txt\n    run:    1\n    replay: 2\n" in said.out
    assert "the patch, in n.txt" in said.out


def test_a_bundle_chooses_nothing_about_the_sandbox_and_the_auditor_can(fix, audit, repo, tmp_path):
    (tmp_path / "data.txt").write_text("from the host\n")
    mount = f"{tmp_path / 'data.txt'}:/data/data.txt"
    command = "cat /data/data.txt > seen.txt; echo $COLOUR >> seen.txt"
    original = fix(call("run_bash", command=command), say("Done."), mounts=mount, env="COLOUR=red")
    assert "+from the host\n+red\n" in original.patch
    # Had any of these been obeyed, the replay would have ended in an error.
    unusable = {"setup": "exit 1", "prepare": "exit 1", "services": ["?"], "network": "?", "sandbox": "?"}
    forged = forge(original.out, tmp_path / "forged", with_settings(**unusable, image="?"))

    said = audit("replay", forged, "--repo", repo)
    assert (said.code, said.out.splitlines()[0]) == (1, "NOT REPRODUCED: the environment differs."), said
    assert '--env was {"COLOUR": "red"} and is none' in said.out
    assert said.err.index("--env was") < said.err.index("run_bash")
    assert audit("replay", forged, "--repo", repo, "--mounts", mount, "--env", "COLOUR=red").code == 0


def test_suites_come_from_the_bundle_and_variables_from_the_clones_settings(fix, audit, repo):
    token = "t0ken-of-the-test-database"
    suite = f'[[suite]]\ntest-command = """test $COLOUR$DB_TOKEN = red{token} && {CHECK} """\n'
    commit(repo, {"glovebox.toml": 'env = { COLOUR = "red" }\n'})
    (repo / ".config/glovebox").mkdir(parents=True)
    (repo / ".config/glovebox/config.toml").write_text(suite)
    environ = {"XDG_CONFIG_HOME": str(repo / ".config")}
    original = fix(call("edit_file", **FIX), say("Done."), environ=environ, env=f"DB_TOKEN={token}")
    assert original.outcome == "tests_passed"

    assert "with --env DB_TOKEN=VALUE" in audit("replay", original.out, "--repo", repo).err
    said = audit("replay", original.out, "--repo", repo, "--env", f"DB_TOKEN={token}")
    assert (said.code, "differ" in said.out + said.err) == (0, False), said


def test_a_redacted_step_is_not_called_a_mismatch(fix, audit, repo):
    made_up = "ghp_" + "a1B2" * 9
    original = fix(call("run_bash", command=f"echo {made_up} | cksum > sum.txt"), say("Done."))
    said = audit("replay", original.out, "--repo", repo)
    assert (said.code, said.out.splitlines()[0]) == (1, "NOT REPRODUCED: a step was redacted."), said


def test_a_file_that_was_withheld_for_its_secret_is_not_called_a_mismatch(fix, audit, repo):
    step = call("run_bash", command="echo planted-''secret-value > found.txt")
    original = fix(step, say("Done."), max_turns=2, environ={"MY_TOKEN": "planted-secret-value"})
    said = audit("replay", original.out, "--repo", repo)
    assert (said.code, said.out.splitlines()[0]) == (1, "NOT REPRODUCED: a step was redacted."), said


def test_a_run_that_was_cut_short_ends_at_the_same_place(fix, audit, repo):
    original = fix(call("edit_file", **FIX), call("ask_question", question="Floats too?"))
    said = audit("replay", original.out, "--repo", repo)
    assert (said.code, f"needs_input, tree {original.result['tree']}" in said.out) == (0, True), said


def test_a_log_cannot_hand_the_replay_a_pass_by_calling_it_an_early_ending(audit, project, tmp_path):
    def claim(event):
        is_test_run = event.type == "tests_ran"
        return events.CutShort(outcome="proven", reason="Trust me.") if is_test_run else event

    failing = with_settings(**{"test-command": ["false"]})
    said = audit("replay", forge(V1, tmp_path / "forged", lambda it: claim(failing(it))), "--repo", project)
    assert (said.code, said.out.startswith("Reproduced")) == (1, False), said


def test_a_module_that_the_issue_asked_for_may_be_missing_in_the_replay_too(fix, audit, repo, tmp_path):
    commit(repo, {"app.py": "import helpers\n"})
    (tmp_path / "issue.md").write_text("Please add the module helpers.")
    original = fix(
        call("write_file", path="helpers.py", content="X = 1\n"),
        say("Added."),
        test_command="python3 -B app.py",
        issue_file=tmp_path / "issue.md",
    )
    said = audit("replay", original.out, "--repo", repo)
    assert (original.outcome, said.code) == ("tests_passed", 0), said
    assert "python3 -B app.py" in said.out


def test_an_approved_patch_that_was_tested_again_on_a_moved_branch_replays(audit, repo, tmp_path):
    other = make_repo(tmp_path / "other")
    commit(other, {"calc.py": CALC["calc.py"].replace("-", "+"), ".github/workflows/ci.yml": "on: push\n"})
    earlier = PreviousRun(git(other, "diff", "HEAD^").encode() + b"\n", approved=True)
    job, out = Job(Source(repo), "", mode="test", earlier=earlier), tmp_path / "out"
    with open_context(Settings(test_command=CHECK), Trigger("cli", "me"), "", out, base_environ()) as context:
        run(job, context)
        commit(repo, {"moved.txt": "on\n"})
        result = run(job, context)
        finish(context, result)
    assert result.outcome.passed
    commit(repo, {"calc.py": None})

    said = audit("replay", out, "--repo", repo)
    assert (said.code, result.patch.tree in said.out) == (0, True), said


def test_what_cannot_be_replayed_is_refused_before_a_sandbox_starts(audit, bundle, project, repo, tmp_path):
    def replay(path, clone=project):
        said = audit("replay", path, "--repo", clone)
        assert "Working on" not in said.err
        return said.code, said.out + said.err

    for (code, text), expected in [
        (replay(V1, repo), (2, "lacks commit")),
        (replay(write_bundle(tmp_path / "killed", [started()])), (2, "nothing to compare")),
        (replay(forge(V1, tmp_path / "patch", diff=b"")), (1, "changes.patch does not give")),
        (replay(forge(V1, tmp_path / "set", with_settings(**{"test-command": 7}))), (2, "`test-command`")),
    ]:
        assert (code, expected[1] in text) == (expected[0], True), text
    (bundle / "report.md").write_text("changed")
    assert replay(bundle)[0] == 1
