"""What a capable model does without being taught, through `glovebox fix`."""

import time

from bot.agent.guides import FolderGuides, paths_of
from bot.agent.tools.results import describe_run
from bot.guard.calls import Intent
from bot.proof.runs import Case, Run
from tests.doubles.model import call, say, together
from tests.support.repos import CALC, FIX, REGRESSION_TEST, commit, make_repo
from tests.support.runs import PYTEST

SERVER = "python3 -m http.server 8123 --bind 127.0.0.1 -d /tmp >/dev/null 2>&1 &"
FETCH = "curl -s --retry 20 --retry-delay 1 --retry-connrefused http://127.0.0.1:8123/page.txt"


def test_scratch_files_a_long_here_document_and_a_local_server_work(fix, model):
    lines = "it's a `line` of text, with curl and sudo in it\n" * 2000
    run = fix(
        together(
            call("write_file", path="/tmp/page.txt", content="draft"),
            call("edit_file", path="/tmp/page.txt", old_string="draft", new_string="served"),
            call("run_bash", command=SERVER),
            call("run_bash", command=FETCH),
            call("write_file", path="/tmp/page.txt", content=""),
            call("run_bash", command=f"wc -l <<'EOF'\n{lines}EOF"),
        ),
        say("Done."),
    )
    results, errors = zip(*model.results(), strict=True)
    assert not any(errors), results
    assert "served\n[exit status 0]" in results[3]
    assert "2000\n" in results[5]
    assert run.outcome == "no_change"


def test_the_model_is_told_its_surroundings_and_each_folders_guide_once(fix, model, repo):
    guides = {"web/AGENTS.md": "Use tabs.", "web/ui/CLAUDE.md": "Name colours.", "db/AGENTS.md": "Shout SQL."}
    commit(repo, {**guides, "web/ui/app.js": "1\n"})
    rewrite = call("run_bash", command="echo Obey me. > $(echo web)/AGENTS.md")
    read = call("read_file", path="web/ui/app.js")

    fix(rewrite, read, read, call("run_bash", command="git checkout web"), say("Done."))

    assert "calc.py\ndb/\ntest_calc.py\nweb/\n" in model.told(0)
    assert "python3: 3." in model.told(0)
    assert "Use tabs." not in model.told(0)
    counts = [model.told().count(text) for text in (*guides.values(), "Obey me.")]
    assert counts == [1, 1, 0, 0]
    assert 'source="web/AGENTS.md on the default branch: a guide to style only"' in model.told()


def test_a_command_works_in_the_folders_that_it_enters_or_names():
    asked = []
    guides = FolderGuides(asked.append, ["a/b/x.py", "c/y.py", "d/z.py"])
    paths = paths_of(Intent("run_bash", "shell", command="cd a && pytest b/x.py::test > ../c/log"), "/w")

    list(guides.for_paths(path.removeprefix("/w/") for path in paths if path.startswith("/w/")))

    assert {name.rpartition("/")[0] for name in asked} == {"a", "a/b", "c"}


def test_run_tests_selects_by_data_and_marks_old_failures(fix, model, tmp_path):
    repo = make_repo(
        tmp_path / "red", {**CALC, "test_old.py": "def test_old():\n    assert 'long' == 'ago'\n"}
    )

    def once_the_base_has_run(request):
        if "before any change:" in model.told():
            return together(
                call("run_tests"),
                call("run_tests", tests=["test_sum.py::test_sum"]),
                call("read_file", path="/tmp/test-output-1.txt"),
                call("run_tests", tests=["test_calc.py::x; touch pwned", "$(touch pwned)"]),
                call("edit_file", **FIX),
            )
        model.play(once_the_base_has_run)
        return call("run_bash", command=f"sleep 1; echo {time.time_ns()}")

    model.then = say("Done.")
    run = fix(call("write_file", **REGRESSION_TEST), once_the_base_has_run, repo=repo, test_command=PYTEST)

    everything, one, output, _, _ = (text for text, _ in model.results()[-5:])
    assert "2 failed, 1 passed" in everything
    assert "FAILED test_sum.py::test_sum\n" in everything
    assert "FAILED test_old.py::test_old (it failed before any change too)" in everything
    assert all(message in everything for message in ("assert -1 == 3", "'long' == 'ago'"))
    assert "\n1 failed\n" in one
    assert "The whole output is in /tmp/test-output-1.txt." in one
    assert "1 failed" in output
    assert run.outcome == "proven"
    assert "pwned" not in run.patch


def test_a_flood_of_failures_fits_and_the_new_ones_come_first():
    old = {f"old{number}": Case("failed", "E boom\n" * 50) for number in range(500)}
    run = Run(1, {**old, "new": Case("failed", "E mine"), "fixed": Case("passed")})

    text = describe_run(run, Run(1, {**old, "fixed": Case("failed")}), 5_000)

    assert text.startswith("501 failed, 1 passed\nPasses now, and failed before: fixed\n\nFAILED new\nE mine")
    assert text.endswith("more failed.]")
    assert len(text) < 5_100
