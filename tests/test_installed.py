"""The wheel, installed outside the checkout, as a user has it."""

from pathlib import Path

import pytest

from tests.support.published import fix_published_project, install_wheel, sh
from tests.support.runs import Run, base_environ

pytestmark = pytest.mark.xdist_group("wheel")


@pytest.fixture(scope="module")
def glovebox(tmp_path_factory):
    return install_wheel(tmp_path_factory.mktemp("wheel"))


def test_a_published_project_is_fixed_verified_and_replayed(glovebox, tmp_path):
    published = fix_published_project(glovebox, tmp_path)
    run = published.run
    assert run.outcome == "proven"
    assert [file["path"] for file in run.events("patch_taken")[-1]["files"]] == [
        "inflection/__init__.py",
        "test_inflection.py",
    ]
    (patched,) = (each for each in run.events("tests_ran") if each["stage"] == "with_fix")
    assert len(patched["tests"]) > 400

    audit = [glovebox, "audit"]
    sh(*audit, "verify", run.out, "--head", run.result["audit_head"], env=published.environ)
    replayed = sh(*audit, "replay", run.out, "--repo", published.repo, env=published.environ)
    assert run.events("verdict_reached")[-1]["tree"][:12] in replayed


def test_the_demo_says_that_it_is_scripted_and_proves_its_fix(glovebox, tmp_path):
    printed = sh(glovebox, "demo", env=base_environ(), cwd=tmp_path)
    (log,) = tmp_path.glob("glovebox-out/*/audit.jsonl")
    assert Run(0, log.parent).outcome == "proven"
    assert all(part in printed for part in ("scripted", "test_parts_add_up", str(log.parent)))


def test_the_wheel_holds_the_typed_api(glovebox, tmp_path):
    script = "import glovebox; glovebox.fix; print(*glovebox.__path__)"
    package = Path(sh(glovebox.with_name("python"), "-c", script, cwd=tmp_path).strip())
    assert package.is_relative_to(glovebox.parents[1])
    assert (package / "py.typed").exists()
