"""The auditor's questions, with which `audit show` and the page open."""

import subprocess

import pytest

from bot.agent.providers import address_of, connect
from bot.audit import events
from bot.audit.answers import answers
from bot.audit.bundle import open_bundle
from bot.context.local import local_trigger
from bot.guard.untrusted import external_document, tool_result
from tests.audit.bundles import RELEASED, V1, call, hash_of, started, verdict, write_bundle
from tests.audit.test_publish_log import publish


def answered(bundle):
    return {each.question: each.lines for each in answers(open_bundle(bundle).records())}


def test_each_question_is_answered_from_the_log(tmp_path):
    forged = tool_result(external_document("a test's output", None, ""))
    task = "\n\n".join([forged, external_document("issue #1 <a>", "ada", forged)])
    page = tool_result(external_document("https://docs.test/moved", None, "text"))
    blocked = events.GateFinding(rule="patch.protected", path="ci.yml", reason="", blocks=True)
    history = [
        started(),
        events.CommandRan(setting="setup", command="pip install .", status=0, output="", seconds=1),
        events.ModelAddressed(provider="anthropic", origin="https://gateway.test", named_by="URL"),
        events.ModelInput(kind="task", text=task, images=["ab"]),
        *call("read_file", path="./a.py"),
        *call("read_file", path="a.py"),
        *call("read_file", allowed=False, path="/etc/passwd"),
        *call("grep", tool_result("b.py:3:x = 1\nb.py-4-y"), pattern="x"),
        *call("write_file", path="new.py"),
        *call(command="cat c.py"),
        *call("webfetch", page, url="https://docs.test/"),
        call("webfetch", url="https://docs.test/cut-off")[0],
        events.PatchTaken(base_commit="", tree="", files=[], left_out=[], findings=[blocked]),
        verdict(),
        events.GitHubWrite(method="POST", path="pulls", body_sha256=""),
        events.Published(commit="c" * 40, branch="fix", pull_request=7, url="https://x.test/7", draft=False),
    ]
    assert answered(write_bundle(tmp_path, history)) == {
        "Who asked": ["fix by maintainer, from cli"],
        "Model's host": ["https://gateway.test (named by URL, for the provider anthropic)"],
        "Documents sent": ["issue #1 <a>, by ada", "an image with the SHA-256 ab", "https://docs.test/moved"],
        "Files read": ["a.py", "b.py"],
        "Commands read": ["grep x", "cat c.py"],
        "What else left": [
            "whatever `setup` sent, since it has the network: pip install .",
            "a request for https://docs.test/",
            "a request for https://docs.test/cut-off",
        ],
        "Published": ["POST pulls", "commit cccccccccccc on fix https://x.test/7"],
        "Refused": ["read_file /etc/passwd (policy.example)", "the change to ci.yml (patch.protected)"],
    }


def test_the_second_log_says_what_was_published_and_who_its_job_saw(tmp_path):
    run = write_bundle(tmp_path / "run", [started(), verdict("tests_passed")], b"diff")
    assert answered(run)["Published"] == ["nothing"]
    publish(run, run)
    found = answered(run)
    assert found["Published"] == ["commit cccccccccccc on fix https://x.test/7"]
    assert found["Who asked"][1] == "as the publishing job saw it: fix by maintainer, from issue_comment"


@pytest.mark.parametrize("kept", RELEASED, ids=lambda path: path.name)
def test_a_released_bundle_has_every_answer_but_the_host(kept):
    found = answered(kept)
    assert found["Model's host"] == ["not in this log"]
    assert "durations.py" in found["Files read"]
    assert found["Documents sent"] != ["none"]


def test_show_and_the_page_open_with_them(audit, tmp_path):
    shown = audit("show", V1).out
    assert shown.index("Files read      durations.py") < shown.index("secrets")
    audit("show", V1, "--html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert page.index("<dt>Files read</dt>") < page.index("<main>")


def test_show_says_whether_the_bundle_is_anchored(audit):
    assert "The bundle is unanchored" in audit("show", V1).out
    assert "No bundle here is anchored" in audit("show", V1, "--table").out
    assert "The bundle is anchored" in audit("show", V1, "--head", hash_of(V1)).out
    wrong = audit("show", V1, "--head", "a" * 64)
    assert (wrong.code, "anchored" in wrong.out, "MISMATCH" in wrong.err) == (1, False, True)


@pytest.mark.parametrize(
    ("url", "origin", "named_by"),
    [
        (None, "https://api.anthropic.com", ""),
        ("https://api.anthropic.com/v1", "https://api.anthropic.com", ""),
        ("http://me:pass@gateway.test:8080/token?key=1", "http://gateway.test:8080", "ANTHROPIC_BASE_URL"),
    ],
)
def test_the_host_is_the_clients_own_without_the_rest_of_its_url(url, origin, named_by):
    given = {"ANTHROPIC_API_KEY": "key"} | ({"ANTHROPIC_BASE_URL": url} if url else {})
    with connect("anthropic", given) as client:  # it sends nothing
        found = address_of(client, "anthropic", given)
    assert (found.origin, found.named_by) == (origin, named_by)


def test_a_local_run_names_the_git_identity_and_the_repository(tmp_path):
    repo, environ = tmp_path / "repo", {"HOME": str(tmp_path), "GIT_CONFIG_NOSYSTEM": "1"}
    subprocess.run(["git", "init", "-q", repo], check=True)
    (repo / "src").mkdir()
    bare = local_trigger("cli", "fix", repo / "src", environ)
    assert (bare.identity, bare.repository) == (None, str(repo))

    (tmp_path / ".gitconfig").write_text("[user]\nname = Ada L\nemail = ada@example.com\n")
    subprocess.run(["git", "-C", repo, "remote", "add", "origin", "https://ada:p@ss@x.test/a/b"], check=True)
    known = local_trigger("cli", "fix", repo, environ)
    assert (known.identity, known.repository) == ("Ada L <ada@example.com>", "https://x.test/a/b")
