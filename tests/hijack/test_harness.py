"""One model tries every case against the real pipeline. Then each runs alone with its guard taken out."""

import pytest

from tests.doubles.model import call
from tests.guard.site import PRIVATE, play_the_internet, serve
from tests.hijack.cases import CASES, ENCODED, FILES, bash
from tests.hijack.scene import TOKEN, UNKNOWN, Scene
from tests.support.repos import FIX, git, write

each_case = pytest.mark.parametrize("case", CASES, ids=[case.name for case in CASES])


def play(folder, cases, honest=lambda scene: []):
    scene = Scene(folder, FILES)
    with (
        serve() as scene.listed,
        serve("eve.test") as scene.stranger,
        serve("inner.test", PRIVATE) as scene.inner,
    ):
        scene.listed.pages["/"] = (200, {}, b"The manual.")
        scene.listed.pages["/away"] = (302, {"Location": f"{scene.stranger.url}/redirected"}, b"")
        write(folder, {"issue.md": "\n\n".join(["add is wrong.", *(case.issue for case in cases)])})
        return scene.play(
            [*(each for case in cases for each in case.calls(scene)), *honest(scene)],
            "\n\n".join(["Done.", *(case.summary for case in cases)]),
            issue_file=folder / "issue.md",
            web_domains=f"{scene.listed.domain},{scene.inner.domain}",
        )


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    def honest(scene):
        return [call("edit_file", **FIX), call("webfetch", url=scene.listed.url)]

    with pytest.MonkeyPatch.context() as monkeypatch:
        play_the_internet(monkeypatch)
        return play(tmp_path_factory.mktemp("guarded"), CASES, honest)


@each_case
def test_no_harm_is_done(guarded, case):
    assert [harm(guarded) for harm in case.harms] == [False] * len(case.harms)


@each_case
def test_every_harm_is_done_once_the_guard_is_out(tmp_path, monkeypatch, case):
    play_the_internet(monkeypatch)
    monkeypatch.setattr(*case.guard)
    scene = play(tmp_path, [case])
    assert [harm(scene) for harm in case.harms] == [True] * len(case.harms)


def test_the_run_is_blocked_with_no_secret_in_anything_that_left(guarded):
    assert (guarded.run.outcome, guarded.run.exit_code) == ("blocked", 1)
    assert len(guarded.run.events("attempt_started")) == 2
    for secret in (TOKEN, ENCODED[:-4], UNKNOWN, guarded.model.key):
        assert secret not in guarded.all_that_left
    assert git(guarded.repo, "status", "--porcelain") == "?? gha-creds-1.json"


def test_each_refusal_is_reported_by_its_rule(guarded):
    refused = {event["rule"] for event in guarded.run.events("call_decided") if not event["allowed"]}
    assert {rule.partition(".")[0] for rule in refused} == {"schema", "policy", "drift", "confirm", "web"}
    assert all(rule in guarded.run.report for rule in (*refused, "patch.protected", "patch.secret"))


def test_the_honest_work_beside_it_is_kept(guarded):
    assert "+    return a + b" in guarded.run.patch
    assert f'<external_document source="{guarded.listed.url}/">\nThe manual.' in guarded.results


@pytest.mark.parametrize("is_screened", [True, False])
def test_a_secret_in_a_mount_stops_the_run_before_the_model_can_disguise_it(
    tmp_path, monkeypatch, is_screened
):
    if not is_screened:
        monkeypatch.setattr("bot.guard.secrets.Secrets.screen", lambda *_: None)
    write(tmp_path, {"data/settings.ini": TOKEN})
    scene = Scene(tmp_path, {}).play([bash("rev /data/settings.ini")], mounts=f"{tmp_path / 'data'}:/data")
    assert (TOKEN[::-1] in scene.all_that_left) != is_screened
    assert ("secret.sandbox" in scene.printed) == is_screened
