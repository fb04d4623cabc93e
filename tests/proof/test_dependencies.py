"""Which of a pull request's own changes to dependencies the sandbox lacks."""

import pytest

from bot.proof.dependencies import missing_from, still_changed
from sandbox.patch import Change, Patch


def manifest(needs, version=1):
    return f'{{"version": "{version}", "dependencies": {{"tinylib": "{needs}"}}}}'.encode()


def patch(content, path="package.json"):
    changes = (Change(path, "modified", "100644", "100644", "blob", manifest(1), content),) if content else ()
    return Patch("base", "old", "new", changes, b"")


@pytest.mark.parametrize(
    ("own", "installed", "missing"),
    [
        (manifest(2), None, True),
        (manifest(2), manifest(3), True),
        (manifest(2), manifest(2, version=5), False),
        (manifest(1, version=2), None, False),
        (manifest(1, version=2), manifest(3), False),  # the base's bump is not the pull request's
    ],
)
def test_only_a_change_of_its_own_that_is_not_installed_counts(own, installed, missing):
    assert bool(missing_from(patch(own), patch(installed))) == missing


def test_test_data_does_not_count():
    assert missing_from(patch(manifest(2), "tests/fixtures/package.json"), patch(None)) == ()


def test_a_patch_that_undoes_the_bump_needs_no_install():
    bump = patch(manifest(2)).changes
    assert still_changed(bump, patch(None)) == ["package.json"]
    assert still_changed(bump, patch(manifest(1))) == []
