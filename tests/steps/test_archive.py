import json
import subprocess

import pytest
import yaml

import entrypoint
from bot.forge.client.markers import Marker
from bot.steps.archive import DEFAULT_BRANCH
from tests.audit.bundles import V1, hash_of, started, verdict, write_bundle
from tests.doubles.github import GitHubDouble, events
from tests.support.needs import ROOT

BOT = "github-actions[bot]"
PERMISSIONS = yaml.safe_load((ROOT / "workflows/archive.yml").read_text())["jobs"]["archive"]["permissions"]


@pytest.fixture
def github(tmp_path, repo):
    with GitHubDouble(tmp_path, repo) as double:
        yield double


@pytest.fixture
def archive(github, tmp_path):
    """The step, with no more rights than the shipped workflow gives it."""

    def run(event, **inputs):
        typed = {"github-token": github.add_token(scopes=PERMISSIONS)}
        typed |= {name.replace("_", "-"): value for name, value in inputs.items()}
        environ = github.environ(event, tmp_path / "job") | {"GLOVEBOX_INPUTS": json.dumps(typed)}
        return entrypoint.main(["archive"], environ)

    return run


@pytest.fixture
def pull(github):
    return github.add_pull("glovebox-issue-1", {"calc.py": "fixed\n"})


def report(github, pull, bundle, author=BOT, head=None):
    artifact = github.add_artifact(run := github.add_run(), bundle, "glovebox")
    marker = Marker("report", str(run.id), "proven", str(artifact.id), head or hash_of(bundle))
    github.add_comment(pull, f"{marker}\nThe report.", author)
    return artifact


def merged(github, pull):
    github.merge(pull)
    return events.pull_request(github, pull)


def archived(github):
    if DEFAULT_BRANCH not in github.branches:
        return []
    return github.git("ls-tree", "-r", "--name-only", DEFAULT_BRANCH).split()


def test_each_runs_bundle_is_kept_once_and_verifies_from_the_branch(github, archive, pull, tmp_path, audit):
    second = write_bundle(tmp_path / "second", [started(), verdict()])
    first = report(github, pull, V1)
    report(github, pull, second)
    event = merged(github, pull)

    assert archive(event) == 0
    assert archived(github) == sorted(f"pulls/{pull.number}/{hash_of(each)}.zip" for each in (V1, second))
    blob = ["git", "-C", github.bare, "cat-file", "blob", f"{DEFAULT_BRANCH}:pulls/1/{hash_of(V1)}.zip"]
    (tmp_path / "kept.zip").write_bytes(subprocess.check_output(blob))
    assert audit("verify", tmp_path / "kept.zip", "--head", hash_of(V1)).code == 0

    first.expired = True
    assert archive(events.dispatch(github, {}), pull_request=f"#{pull.number}") == 0
    assert github.git("rev-list", "--count", DEFAULT_BRANCH) == "1"


@pytest.mark.parametrize("fault", ["altered", "another head", "expired"])
def test_a_bad_bundle_fails_the_job_and_the_good_one_is_kept(github, archive, pull, tmp_path, fault):
    bad = write_bundle(tmp_path / "bad", [started(), verdict()])
    if fault == "altered":
        (bad / "changes.patch").write_text("other")
    report(github, pull, bad, head="1" * 64 if fault == "another head" else None).expired = fault == "expired"
    report(github, pull, V1)

    assert archive(merged(github, pull)) == 1
    assert archived(github) == [f"pulls/1/{hash_of(V1)}.zip"]


def test_only_the_bots_own_comments_count(github, archive, pull):
    report(github, pull, V1, author="helper-app[bot]")
    event = merged(github, pull)
    assert (archive(event), archived(github)) == (0, [])
    assert (archive(event, bot_login="helper-app[bot]"), len(archived(github))) == (0, 1)


def test_nothing_is_written_for_an_open_pull_request_or_to_the_code(github, archive, pull):
    report(github, pull, V1)
    assert archive(events.pull_request(github, pull)) == 0
    assert archive(merged(github, pull), branch="main") == 2
    assert archive(events.dispatch(github, {})) == 2
    assert {request.method for request in github.requests} == {"GET"}


def test_a_merge_that_wins_the_race_keeps_its_bundle_too(github, archive, pull):
    report(github, pull, V1)
    github.before("POST /git/refs", lambda: github.push(DEFAULT_BRANCH, {"pulls/7/a.zip": "first"}))
    github.before(f"PATCH {DEFAULT_BRANCH}", lambda: github.push(DEFAULT_BRANCH, {"pulls/8/b.zip": "second"}))
    assert archive(merged(github, pull)) == 0
    assert {"pulls/7/a.zip", "pulls/8/b.zip", f"pulls/1/{hash_of(V1)}.zip"} <= set(archived(github))
