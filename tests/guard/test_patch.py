import base64
import os
from dataclasses import replace

import pytest

from bot.guard.globs import compile_globs
from bot.guard.patch import MAX_BYTES, MAX_FILES, judge_patch
from bot.guard.rules import Rule
from bot.guard.secrets import Secrets
from bot.settings import Settings
from sandbox.patch import Change, Patch, Unpublishable
from tests.guard.samples import words

SECRET = b"planted-value-0123456789"
SECRETS = Secrets.scan({"DEPLOY_TOKEN": SECRET.decode()}, {}, {})
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"


def added(path, content=b"x\n", mode="100644"):
    return Change(path, "added", None, mode, "0", b"", content)


def modified(path, before, content):
    return Change(path, "modified", "100644", "100644", "0", before, content)


def deleted(path, before=b"x\n"):
    return Change(path, "deleted", "100644", None, None, before, b"")


def findings(*changes, approved=False, left_behind=(), **chosen):
    patch = replace(Patch("0", "0", "0", changes, b""), left_behind=left_behind)
    return judge_patch(patch, Settings(**chosen), SECRETS, approved=approved)


def blocks(*changes, **more):
    return [finding.rule for finding in findings(*changes, **more) if finding.blocks]


def flags(*changes):
    assert not blocks(*changes)
    return [finding.rule for finding in findings(*changes)]


@pytest.mark.parametrize(
    "path",
    [
        *(
            ".github/workflows/ci.yml",
            ".GitHub/dependabot.yml",
            ".github",
            ".gitlab-ci.yml",
            "ci/Jenkinsfile",
        ),
        *(".circleci/config.yml", "azure-pipelines.yml", "CODEOWNERS", "docs/codeowners", ".gitmodules"),
        *(
            "src/.gitattributes",
            "a/.Git/config",
            "GIT~1/config",
            ".husky/pre-commit",
            ".pre-commit-config.yaml",
        ),
        *(".envrc", ".vscode/tasks.json", "web/.idea/a.xml", ".devcontainer/Dockerfile", "pkg/CLAUDE.md"),
        *("agents.md", ".claude/settings.json", ".mcp.json", ".cursor/rules/a.mdc", ".github/a\nb"),
        *(".git\u200chub/a", ".github./a", ".github\\a", "CODEOWNERS::$DATA", ".vſcode/tasks.json"),
    ],
)
def test_a_protected_path_is_neither_added_changed_nor_deleted_in_any_spelling(path):
    for change in (added(path), modified(path, b"a", b"b"), deleted(path), added(path, b"a", "120000")):
        assert blocks(change) == [Rule.PATCH_PROTECTED]


@pytest.mark.parametrize(
    "path",
    words(
        "src/github/client.py .gitignore docs/agents.md.j2 codeowners.py tests/fixtures/.env auth/secrets.py "
        "tests/fixtures/.github/workflows/ci.yml tests/fixtures/.envrc hooks/use_token.ts .editorconfig "
        "Dockerfile lexer/tokens.lock.py docs/requirements.md файл.py"
    ),
)
def test_paths_that_only_resemble_protected_ones_have_no_findings(path):
    assert findings(added(path, b"TOKEN=ghp_" + b"a" * 36)) == ()


def test_protected_paths_add_to_the_list_and_allow_paths_except_from_it():
    chosen = {
        "protected_paths": "migrations/, *.{pem,key}",
        "allow_paths": ".github/ISSUE_TEMPLATE/**, test.pem",
    }
    for path in ("db/Migrations/1.sql", "a/b.KEY", ".github/workflows/ci.yml"):
        assert blocks(added(path), **chosen) == [Rule.PATCH_PROTECTED]
    for path in ("migrations.py", "tests/test.pem", ".github/ISSUE_TEMPLATE/a/bug.md"):
        assert blocks(added(path), **chosen) == []


@pytest.mark.parametrize(
    ("glob", "matched", "missed"),
    [
        ("/a.py", "a.py", "b/a.py"),
        ("./src/*.py", "src/a.py", "src/a/b.py"),
        ("src/**/a?.py", "src/a1.py", "x/src/b/a1.py"),
        ("**/db/*.sql", "a/b/db/1.sql", "a/xdb/1.sql"),
        ("src/**.py", "src/a/b.py", "a.py"),
        ("app/[id]", "app/[id]/page.tsx", "app/id"),
        ("v[0-9].txt", "v1.txt", "vx.txt"),
        ("[!a].txt", "b.txt", "a.txt"),
        ("app/[user-id]", "app/[user-id]/page.tsx", "app/u"),
        ("{db/,sql/}", "db/a.sql", "dbs/a.sql"),
        ("{db,{sql,ddl}}/", "x/ddl/a", "x/dd/a"),
        ("{**/a/b,c}", "a/b", "b"),
        ("{{name}}/a", "{{name}}/a", "names/a"),
        ("a[+-9]b", "a.b", "a/b"),
        ("a+(b{", "a+(b{", "aa(b{"),
    ],
)
def test_globs_read_as_in_gitignore(glob, matched, missed):
    assert compile_globs((glob,)).match(matched)
    assert not compile_globs((glob,)).match(missed)


@pytest.mark.parametrize(
    "change",
    [
        added("a.py", b"KEY = '" + SECRET + b"'"),
        added("a.bin", b"\0\xff" + base64.b64encode(b"a" + SECRET)),
        added(SECRET.decode()),
        added("link", SECRET, "120000"),
        modified("a.py", SECRET, b"gone"),
    ],
)
def test_a_known_secret_blocks_even_with_approval(change):
    assert blocks(change, approved=True, allow_paths="**") == [Rule.PATCH_SECRET]
    assert "DEPLOY_TOKEN" in findings(change)[0].reason


def test_approval_allows_a_protected_path():
    assert findings(added(".github/workflows/ci.yml"), approved=True) == ()


@pytest.mark.parametrize(
    "change",
    [
        added("vendor/lib", b"", "160000"),
        replace(deleted("vendor/lib"), old_mode="160000"),
        modified("model.bin", POINTER, b"weights"),
        replace(added("new.psd"), lfs=True),
        added(os.fsdecode(b"caf\xe9.txt")),
    ],
)
def test_a_change_that_cannot_be_published_is_refused_by_name(change):
    (finding,) = findings(change, approved=True)
    assert (finding.rule, finding.path, finding.blocks) == (Rule.PATCH_UNPUBLISHABLE, change.path, True)


def test_a_file_that_git_cannot_store_is_refused_but_a_file_in_lfs_may_be_deleted():
    (finding,) = findings(deleted("a.bin", POINTER), left_behind=(Unpublishable("v/a", "is in a submodule"),))
    assert (finding.rule, finding.path, finding.blocks) == (Rule.PATCH_UNPUBLISHABLE, "v/a", True)


def test_a_patch_over_either_limit_is_refused_with_the_numbers():
    files = [added(f"f{number}") for number in range(MAX_FILES + 1)]
    assert findings(*files[1:]) == ()
    assert blocks(added("a", b"x" * (MAX_BYTES + 1))) == [Rule.PATCH_TOO_LARGE]
    assert "1,001 files" in findings(*files)[0].reason


@pytest.mark.parametrize(
    ("rule", "paths"),
    [
        (Rule.PATCH_MANIFEST, "setup.py requirements-dev.txt requirements/a.in a/Cargo.toml go.mod pom.xml"),
        (Rule.PATCH_LOCK_FILE, "uv.lock web/package-lock.json Cargo.lock go.sum pnpm-lock.yaml"),
        (Rule.PATCH_TEST_CONFIG, "tests/conftest.py pytest.ini tox.ini jest.config.ts .config/nextest.toml"),
    ],
)
def test_manifests_lock_files_and_test_configuration_are_flagged(rule, paths):
    for path in paths.split():
        assert flags(added(path)) == [rule]


@pytest.mark.parametrize(
    ("path", "before", "other", "tests"),
    [
        (
            "pyproject.toml",
            "[project]\nname='a'",
            "[project]\nname='b'",
            "[tool.pytest]\naddopts=['-k', 'a']",
        ),
        ("pyproject.toml", "", "[tool.uv]", "not toml"),
        ("setup.cfg", "[metadata]\nname=a", "[metadata]\nname=b", "[tool:pytest]\naddopts=-k a"),
        ("package.json", '{"version": "1"}', '{"scripts": {"a": "b"}}', '{"scripts": {"test": "true"}}'),
        ("package.json", "", "{}", "[]"),
    ],
)
def test_the_test_runners_part_of_a_manifest_is_test_configuration(path, before, other, tests):
    assert flags(modified(path, before.encode(), other.encode())) == [Rule.PATCH_MANIFEST]
    assert Rule.PATCH_TEST_CONFIG in flags(modified(path, before.encode(), tests.encode()))


def test_a_new_binary_is_flagged_and_an_old_one_or_latin_1_is_not():
    assert flags(added("a.so", b"\x7fELF\0"), modified("a.py", b"text", b"\0")) == [Rule.PATCH_BINARY] * 2
    assert flags(modified("a.png", b"\0a", b"\0b"), added("a.txt", b"caf\xe9")) == []


def test_a_link_is_flagged_if_it_may_lead_out():
    for target in (b"/etc/passwd", b"../../a", b"../.git/config", b"other/../a"):
        assert flags(added("docs/link", target, "120000")) == [Rule.PATCH_SYMLINK]
    for target in (b"../README.md", b"./missing", b".."):
        assert flags(added("docs/link", target, "120000")) == []
