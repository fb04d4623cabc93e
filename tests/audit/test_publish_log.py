"""The second log, which a publishing job writes beside a sealed bundle."""

import json

import pytest

from bot.audit import events
from bot.audit.bundle import open_bundle, prepare_folder
from bot.audit.publish_log import open_publish_log
from bot.job import Trigger
from bot.outcome import Outcome
from sandbox.errors import BadInput
from tests.audit.bundles import RELEASED, ending, hash_of, rehashed, started, verdict, write_bundle, zipped
from tests.audit.test_format import by_hand

TRIGGER = Trigger("issue_comment", "maintainer")
PUSHED = events.Published(commit="c" * 40, branch="fix", pull_request=7, url="https://x.test/7", draft=False)


def publish(source, out, *, seal=True):
    with open_publish_log(source, out, TRIGGER, {}, lambda text: text.replace("hunter2", "***")) as log:
        log.append(events.Noted(text="The token is hunter2."))
        log.append(PUSHED)
        sealed = log.bundle.verified.seal
        return log.seal(sealed.outcome, sealed.reason, 0, ready=False) if seal else log.head


@pytest.fixture
def run(tmp_path):
    return write_bundle(tmp_path / "run", [started(), verdict("tests_passed")], b"diff")


def rewrite(bundle, edit):
    """Edit the second log's events, and make its chain sound again."""
    lines, head, number = [], hash_of(bundle), 3
    old = (bundle / "publish.jsonl").read_bytes().splitlines()
    for event in edit([json.loads(line)["event"] for line in old]):
        number += 1
        lines.append(rehashed(old[0], event=event, seq=number, prev=head))
        head = json.loads(lines[-1])["hash"]
    (bundle / "publish.jsonl").write_bytes(b"".join(lines))


@pytest.mark.parametrize("kept", RELEASED, ids=lambda path: path.name)
def test_its_head_anchors_both_logs_and_the_runs_head_only_the_run(audit, tmp_path, kept):
    head = publish(zipped(kept, tmp_path / "run.zip"), out := tmp_path / "out")
    assert "intact, and anchored" in audit("verify", zipped(out, tmp_path / "out.zip"), "--head", head).out
    assert "vouches for the run and its files" in audit("verify", out, "--head", hash_of(kept)).out
    assert "Ignored" not in audit("verify", out / "audit.jsonl", "--head", head).out
    assert by_hand(out).stdout.split()[-1] == head
    without = audit("verify", kept, "--head", head)
    assert (without.code, "lacks its publish.jsonl" in without.out) == (1, True)


def test_every_reader_sees_what_was_published(audit, run, tmp_path):
    head = publish(run, run)
    result = open_bundle(run, head=head).result
    assert (result["audit_head"], result["commit"], result["outcome"]) == (head, "c" * 40, "tests_passed")
    shown = audit("show", run, "--full").out
    assert PUSHED.url in shown
    assert "hunter2" not in shown
    audit("show", run, "--html", tmp_path / "page.html")
    assert PUSHED.url in (tmp_path / "page.html").read_text()


def test_a_killed_publisher_leaves_an_unfinished_bundle(audit, run):
    said = audit("verify", run, "--head", publish(run, run, seal=False))
    assert (said.code, "intact but unfinished" in said.out) == (0, True)


@pytest.mark.parametrize(
    ("edit", "code"),
    [
        (lambda log: log, 0),
        (lambda log: [*log[:-1], log[-1] | {"outcome": "error"}], 0),
        (lambda log: [*log[:-1], log[-1] | {"outcome": "proven"}], 1),
        (lambda log: [*log[:-1], log[-1] | {"ready": True}], 1),
        (lambda log: [*log[:-1], log[-1] | {"tree": "t" * 40}], 1),
        (lambda log: [log[0], verdict().model_dump(mode="json"), *log[1:]], 1),
        (lambda log: [log[0] | {"run_head": "0" * 64}, *log[1:]], 1),
        (lambda log: log[1:], 1),
    ],
)
def test_it_can_lower_the_outcome_and_change_nothing_else(audit, run, edit, code):
    publish(run, run)
    rewrite(run, edit)
    assert audit("verify", run).code == code


def test_another_runs_second_log_is_a_mismatch(audit, run, tmp_path):
    other = write_bundle(tmp_path / "other", [started("someone"), verdict("tests_passed")])
    killed = write_bundle(tmp_path / "killed", [started()])
    publish(other, other)
    for bundle in (run, killed):
        (bundle / "publish.jsonl").write_bytes((other / "publish.jsonl").read_bytes())
        assert audit("verify", bundle).code == 1


@pytest.mark.parametrize("folder", ["run", "out"])
def test_a_planted_second_log_is_not_read_or_kept(audit, run, tmp_path, folder):
    publish(run, run)
    with open_publish_log(run, tmp_path / folder, TRIGGER, {}, str) as log:
        assert PUSHED not in log.bundle.events()
        head = log.seal(Outcome.ERROR, "The push failed.", 3, ready=False)
    assert open_bundle(tmp_path / folder, head=head).result["commit"] is None


def test_only_a_sealed_and_intact_bundle_gets_one(run, tmp_path):
    (run / "changes.patch").write_bytes(b"other")
    for bundle in (run, write_bundle(tmp_path / "killed", [started()])):
        with pytest.raises(BadInput):
            publish(bundle, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_writer_refuses_what_would_not_verify(run):
    with open_publish_log(run, run, TRIGGER, {}, str) as log:
        with pytest.raises(TypeError):
            log.append(verdict())
        with pytest.raises(ValueError, match="claim more"):
            log.seal(Outcome.PROVEN, "", 0, ready=False)


def test_it_is_set_aside_with_its_bundle(audit, run):
    head = publish(run, run)
    assert audit("verify", prepare_folder(run), "--head", head).code == 0


def test_it_does_not_hide_a_seal_that_contradicts_the_verdict(audit, tmp_path):
    run = write_bundle(tmp_path, [started(), verdict("tests_failed")], seal=ending(verdict("proven")))
    with open_publish_log(run, run, TRIGGER, {}, str) as log:
        log.seal(Outcome.ERROR, "", 3, ready=False)
    assert audit("verify", run, "--head", hash_of(run, -2)).code == 1
