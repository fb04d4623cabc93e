"""The work job runs the project's code, which can upload any bundle. Each of these is sealed and verifies."""

import io
import json
import re
import zipfile

import pytest
from markdown_it import MarkdownIt

from bot.audit import events as log
from bot.audit.bundle import open_bundle, seal_bundle
from bot.audit.log import AuditLog
from bot.forge.client import markers
from bot.job import Trigger
from tests.doubles.github import events
from tests.support.action import FIXED, approval
from tests.support.repos import git

BRANCH = "glovebox-issue-1"
OWNERS = {".github/CODEOWNERS": "* @intruder\n"}
HOSTILE = "@team fixes #7 ![x](https://x.test/a.png) <img src=x> <!-- glovebox:1 {} -->\n::error::x"


@pytest.fixture
def forge(github, tmp_path):
    """Seal the work job's bundle anew. Each keyword is an event's type, with the fields to give it."""

    def forge(diff=None, extra=(), **changes):
        artifact, out = github.artifacts[-1], tmp_path / f"forged-{len(github.artifacts)}"
        (path := out.with_suffix(".zip")).write_bytes(artifact.data)
        bundle = open_bundle(path)
        *records, seal = (
            type(each).model_validate(each.model_dump() | changes.get(each.type, {}))
            for each in bundle.events()
        )
        out.mkdir()
        forged = AuditLog(out / "audit.jsonl", str)
        for event in (*records, *extra):
            forged.append(event)
        seal_bundle(out, forged, bundle.diff if diff is None else diff, HOSTILE, seal)
        forged.close()
        artifact.data = github.add_artifact(artifact.run, out, "scratch").data
        github.artifacts.pop()

    return forge


@pytest.fixture
def other_patch(github, forge):
    """Swap the patch for one that writes `files` on `parent`, and make every record agree with it."""

    def swap(files, parent=None, **changes):
        parent = parent or github.branches["main"]
        commit = github.commit(parent, files)
        claims = {"base_commit": parent, "tree": github.git("rev-parse", f"{commit}^{{tree}}")}
        diff = git(github.bare, "diff", "--binary", "--full-index", parent, commit) + "\n"
        forge(diff.encode(), sealed=claims, verdict_reached=claims, patch_taken=claims, **changes)

    return swap


def nothing_was_pushed(github):
    return not [each for each in github.requests if each.method != "GET" and "/git/" in each.path]


def test_a_forged_verdict_is_believed(jobs, other_patch, github, issue):
    """The limit of the split. It also shows that each of the others is refused for its own reason."""
    jobs.ask(issue, between=lambda: other_patch({"calc.py": "broken\n"}))
    assert (github.git("show", f"{BRANCH}:calc.py"), github.pulls[0].draft) == ("broken", False)


@pytest.mark.parametrize("branch", ["main", "release"])
def test_a_bundle_cannot_name_another_branch(jobs, forge, github, issue, branch):
    github.git("branch", "release")
    claims = {"branch": branch, "start": github.branches["main"]}
    done = jobs.ask(issue, between=lambda: forge(handed_over=claims))
    assert (done.outcome, nothing_was_pushed(github)) == ("error", True)
    assert f"The bundle is for the branch `{branch}`" in done.summary


def test_a_bundle_cannot_name_another_thread(jobs, forge, github, issue):
    other = github.add_pull("topic", FIXED)
    run = github.add_run()
    url = f"{github.url}/octo/calc/actions/runs/{run.id}"
    trigger = Trigger("issue_comment", "maintainer", repository="octo/calc", number=other.number, run_url=url)
    done = jobs.ask(issue, run=run, between=lambda: forge(run_started={"trigger": trigger}))
    assert (done.exit_code, nothing_was_pushed(github), other.comments) == (2, True, [])
    assert "another thread" in issue.comments[-1].body
    assert not markers.read(issue.comments[-1].body).resumable


def test_a_bundle_cannot_send_the_report_to_another_pull_request(jobs, forge, github, issue):
    other = github.add_pull("topic", FIXED)
    claim = log.Published(
        commit=other.head_sha, branch="topic", pull_request=other.number, url="", draft=False
    )
    assert jobs.ask(issue, between=lambda: forge(extra=[claim])).exit_code == 2
    assert other.comments == []


@pytest.mark.parametrize("start", [False, True])
def test_a_bundle_cannot_bring_commits_that_the_base_lacks(jobs, other_patch, github, issue, start):
    planted = github.add_pull("theirs", OWNERS, fork="stranger", author="stranger").head_sha
    claims = {"start": planted if start else None}
    jobs.ask(issue, between=lambda: other_patch(FIXED, planted, handed_over=claims))
    assert nothing_was_pushed(github)


def test_a_bundle_cannot_merge_a_commit_that_is_not_the_bases(jobs, forge, github):
    planted = github.add_pull("theirs", OWNERS | {"calc.py": "1\n"}, fork="stranger").head_sha
    pull = github.add_pull("topic", {"calc.py": "2\n"})
    done = jobs.ask(pull, between=lambda: forge(patch_taken={"merge_parents": [pull.head_sha, planted]}))
    assert (nothing_was_pushed(github), "which is not on main" in done.summary) == (True, True)


@pytest.mark.parametrize("files", [OWNERS, {"glovebox.toml": ""}, {"vendor/lib.py": "x = 1\n"}])
def test_a_bundle_cannot_hide_a_protected_path_or_claim_an_approval(jobs, other_patch, github, issue, files):
    github.push("main", {"glovebox.toml": 'protected-paths = ["vendor/**"]\n'})
    claim = log.PatchCarried(tree="", diff_base64="", approved=True)
    allowing = {"settings": {"allow-paths": ["**"]}}
    done = jobs.ask(issue, between=lambda: other_patch(FIXED | files, extra=[claim], run_started=allowing))
    assert (done.outcome, done.exit_code, nothing_was_pushed(github)) == ("blocked", 1, True)
    assert f"**Blocked:** `{next(iter(files))}`" in issue.comments[-1].body
    assert jobs.ask(issue, approval(issue)).outputs["commit"]


def test_a_bundle_cannot_hide_a_flag(jobs, other_patch, github, issue):
    done = jobs.ask(issue, between=lambda: other_patch(FIXED | {"requirements.txt": "left-pad\n"}))
    assert (github.pulls[0].draft, done.outputs["ready"]) == (True, "false")


def test_an_approval_releases_only_the_patch_with_its_hash(jobs, verdicts, other_patch, github, issue):
    verdicts.will(FIXED | {".github/CODEOWNERS": "* @maintainer\n"})
    jobs.ask(issue)
    done = jobs.ask(issue, approval(issue), between=lambda: other_patch(FIXED | OWNERS))
    assert (done.outcome, nothing_was_pushed(github)) == ("error", True)
    assert "not the one that was approved" in done.summary


@pytest.mark.parametrize("command", ["prove", "plan"])
def test_only_the_events_command_can_push(jobs, github, command):
    pull = github.add_pull("topic", {"more.py": "x = 1\n"})
    run = github.add_run()
    jobs.work(events.command(github, pull, "/agent fix"), run)
    done = jobs.publish(events.command(github, pull, f"/agent {command}"), run)
    assert (done.outputs["commit"], nothing_was_pushed(github)) == ("", True)
    assert [each.sha for each in github.statuses] == [pull.head_sha] * (command == "prove")


def test_prove_sets_no_status_but_that_of_the_pull_requests_head(jobs, forge, github):
    pull, run = github.add_pull("topic", {"more.py": "x = 1\n"}), github.add_run()
    jobs.work(events.command(github, pull, "/agent fix"), run)
    forge(handed_over={"start": github.branches["main"]})
    jobs.publish(events.command(github, pull, "/agent prove"), run)
    assert github.statuses == []


@pytest.mark.parametrize("diff", [None, b"not a patch\n"])
def test_a_tree_that_the_patch_does_not_give_is_refused(jobs, forge, github, issue, diff):
    planted = {"tree": github.git("rev-parse", f"{github.commit(github.branches['main'], OWNERS)}^{{tree}}")}
    claims = dict.fromkeys(("sealed", "verdict_reached", "patch_taken"), planted)
    done = jobs.ask(issue, between=lambda: forge(diff, **claims))
    assert (nothing_was_pushed(github), "does not give the tree" in done.summary) == (True, True)


@pytest.mark.parametrize("name", ["--upload-pack=x", "../../../user", "main"])
def test_a_commit_must_be_named_by_its_id(jobs, forge, github, issue, name):
    done = jobs.ask(issue, between=lambda: forge(sealed={"base_commit": name}))
    assert (done.exit_code, "other than its id" in done.summary) == (2, True)


def test_a_bundle_that_does_not_verify_is_not_passed_on(jobs, github, issue):
    def edit():
        with zipfile.ZipFile(io.BytesIO(github.artifacts[0].data)) as old:
            files = {name: old.read(name) for name in old.namelist()}
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as new:
            for name, data in (files | {"changes.patch": b""}).items():
                new.writestr(name, data)
        github.artifacts[0].data = packed.getvalue()

    done = jobs.ask(issue, between=edit)
    assert (done.exit_code, len(github.artifacts), nothing_was_pushed(github)) == (2, 1, True)
    assert "does not verify" in issue.comments[-1].body


def hostile(model):
    """A value of this type with hostile text in every field that takes any text."""
    values = {}
    for name, schema in model.model_json_schema()["properties"].items():
        annotation = model.model_fields[name].annotation
        inner = next(iter(getattr(annotation, "__args__", ())), annotation)
        if "const" in schema or "enum" in schema or not isinstance(inner, type):
            continue
        if inner is str or inner is int or issubclass(inner, log.Value):
            one = hostile(inner) if issubclass(inner, log.Value) else {str: HOSTILE, int: 1}[inner]
            values[name] = [one, one] if schema.get("type") == "array" else one
    return values


@pytest.mark.parametrize("reproduces", [False, True])
def test_no_text_of_a_bundle_is_written_unfiltered(jobs, forge, github, capsys, reproduces):
    pull = github.add_pull("topic", {"more.py": "x = 1\n"})
    verdict = {
        name: text
        for name, text in hostile(log.VerdictReached).items()
        if name not in ("tree", "base_commit")
    }
    verdict["reproduction"]["commit"]["id"] = pull.head_sha
    if not reproduces:
        del verdict["reproduction"]
    finding = {"rule": HOSTILE, "path": HOSTILE, "reason": HOSTILE, "blocks": False}
    changes = {
        "verdict_reached": verdict,
        "handed_over": {"fix": HOSTILE, "threads": [hostile(log.NumberedThread)]},
        "patch_taken": {"left_out": [HOSTILE], "findings": [finding]},
        "run_started": {"task": HOSTILE},
    }
    extra = [log.Noted(text=HOSTILE), log.EarlierRun(**hostile(log.EarlierRun))]
    done = jobs.ask(pull, between=lambda: (forge(extra=extra, **changes), capsys.readouterr()))
    assert (done.outcome, bool(done.outputs["commit"])) == ("proven", not reproduces)
    rendered = MarkdownIt().render(pull.comments[-1].body.partition("\n")[2] + done.summary)
    prose = re.sub("(?s)<code.*?</code>", "", rendered)
    plain = json.dumps([github.git("log", "-1", "topic"), *map(vars, github.statuses)])
    for trigger in ("@team", "fixes #7", "<img", "<!--"):
        assert trigger not in prose
    assert ("@team" in plain, "fixes #7" in plain, "\n::error::x" in capsys.readouterr().out) == (False,) * 3
