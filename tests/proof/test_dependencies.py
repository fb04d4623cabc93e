"""Which of a pull request's own changes to dependencies the sandbox lacks."""

import pytest

from bot.proof.dependencies import is_enforced, missing_from, still_changed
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


@pytest.mark.parametrize(("old", "new", "counts"), [("'1.0'", "'1.1'", False), ("six==1", "six==2", True)])
def test_a_new_version_in_setup_py_is_no_new_dependency(old, new, counts):
    before = "setup(\n    version='1.0',\n    install_requires=['six==1'],\n)"
    change = Change(
        "setup.py", "modified", "100644", "100644", "blob", before.encode(), before.replace(old, new).encode()
    )
    assert bool(still_changed([change], patch(None))) is counts


def test_test_data_does_not_count():
    assert missing_from(patch(manifest(2), "tests/fixtures/package.json"), patch(None)) == ()


def test_a_patch_that_undoes_the_bump_needs_no_install():
    bump = patch(manifest(2)).changes
    assert still_changed(bump, patch(None)) == ["package.json"]
    assert still_changed(bump, patch(manifest(1))) == []


LOCK = """revision = 2
[[package]]
name = "calc"
version = "1.0"
source = {editable = "."}
dependencies = [{name = "six", marker = "old"}]
[[package]]
name = "six"
version = "1.16"
source = {registry = "one"}
wheels = [{url = "a"}]
"""


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        ("revision = 2", "revision = 5", False),
        ('[{url = "a"}]', "[]", False),
        ('"1.0"', '"1.1"', False),
        ("editable", "virtual", False),
        (', marker = "old"', "", False),
        ('marker = "old"', 'marker = "older"', True),
        ('source = {registry = "one"}', "", True),
        ('{registry = "one"}', '{registry = "one", marker = "new"}', True),
        ('editable = "."', 'editable = "../other"', True),
        ('"1.16"', '"1.17"', True),
        ('"one"', '"another"', True),
        ('[{name = "six", marker = "old"}]', "[]", True),
        ("[[package]]", "[[package", True),
    ],
)
def test_a_lock_file_that_an_install_wrote_again_needs_no_install(old, new, counts):
    change = Change(
        "uv.lock", "modified", "100644", "100644", "blob", LOCK.encode(), LOCK.replace(old, new).encode()
    )
    assert bool(still_changed([change], patch(None))) is counts


@pytest.mark.parametrize(("path", "is_checked"), [("go.work", True), ("a/go.sum", True), ("uv.lock", False)])
def test_some_builds_check_their_own_dependencies(path, is_checked):
    assert is_enforced(path) is is_checked


@pytest.mark.parametrize(("tag", "counts"), [("argLine", False), ("junit.version", True)])
def test_a_test_setting_in_a_pom_is_no_new_dependency(tag, counts):
    after = f"<project><properties><{tag}>1</{tag}></properties></project>".encode()
    change = Change("pom.xml", "modified", "100644", "100644", "blob", b"<project/>", after)
    assert bool(still_changed([change], patch(None))) is counts
