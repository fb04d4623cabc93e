import pytest

from bot.compat.proof.edits import Edits, find_edits, inline_tests_diff, is_test_path
from bot.proof.caches import is_cache
from bot.proof.dependencies import uninstalled
from tests.proof.patches import change, patch
from tests.support.repos import git, make_repo

PYTHON = "from calc import add\n\nLIMIT = 3\n\n\nclass TestAdd:\n"
PYTHON += "    def test_a(self):\n        assert add(1) == 1\n"
NODE = "const add = require('./add');\n\ntest('a', () => {\n  equal(add(1), 1);\n});\n"
GO = "package calc\n\nfunc TestA(t *testing.T) {\n\tequal(Add(1), 1)\n}\n"
JAVA = "class CalcTest {\n    @Test\n    public void a() {\n        equal(add(1), 1);\n    }\n}\n"
RUST = "pub fn add() {}\n\n#[cfg(test)]\nmod tests {\n"
RUST += "    #[test]\n    fn a() {\n        equal(add(1), 1);\n    }\n}\n"
SOURCES = {
    "test_calc.py::TestAdd::test_a": (PYTHON, "    def", "    @pytest.mark.xfail(\n    )\n    def"),
    "calc.test.js::a": (NODE, "test(", "test.skip("),
    "calc_test.go::TestA": (GO, "\tequal", "\tt.Skip()\n\tequal"),
    "src/test/CalcTest.java::a": (JAVA, "    @Test", "    @Disabled\n    @Test"),
    "src/lib.rs::a": (RUST, "#[test]", "#[test]\n    #[ignore]"),
}


def edits_of(path, before, after):
    return find_edits(patch({path: (before, after)}))


@pytest.mark.parametrize("name", SOURCES)
def test_an_edited_skipped_or_removed_test_is_named_in_each_language(name):
    path, (text, plain, skipping) = name.partition("::")[0], SOURCES[name]
    assert edits_of(path, text, text.replace("(1)", "(0)")) == Edits(frozenset({path}), edited=(name,))
    assert edits_of(path, text, text.replace(plain, skipping)).skipped == (name,)
    assert edits_of(path, text, None).removed == (name,)
    assert edits_of(path, None, text) == Edits(frozenset({path}), added=(name,))


def test_adding_a_test_and_its_import_edits_nothing():
    after = PYTHON.replace("import add", "import add, mul") + "\n\ndef test_b():\n    assert mul(2)\n"
    assert edits_of("test_calc.py", PYTHON, after).edited == ()
    assert edits_of("a.test.js", NODE, NODE + "\ntest('b', () => {\n  ok(1);\n});\n").edited == ()


def test_a_change_around_the_tests_names_the_file():
    assert edits_of("test_calc.py", PYTHON, PYTHON.replace("= 3", "= 4")).edited == ("test_calc.py",)
    assert edits_of("test_calc.py", PYTHON, PYTHON + "pytestmark = pytest.mark.skip\n").skipped == (
        "test_calc.py",
    )
    assert edits_of("tests/expected.json", "[\n1,\n2]", "[\n3,\n2]").edited == ("tests/expected.json",)


def test_a_deleted_test_script_is_removed_and_a_moved_one_is_not():
    assert edits_of("test_cli.sh", "./cli", None).removed == ("test_cli.sh",)
    assert find_edits(patch({"test_cli.sh": ("./cli", None), "t/test_cli.sh": (None, "./cli")})).removed == ()


def test_a_file_that_does_not_parse_loses_no_tests():
    assert edits_of("test_calc.py", PYTHON, PYTHON + "lazy import x as (\n").removed == ()


def test_changes_to_the_set_up_are_named():
    files = {
        "conftest.py": (None, "collect_ignore = ['a']"),
        "pyproject.toml": ("", "[tool.pytest.ini_options]\naddopts = '-k fast'"),
        "package.json": ('{"version": "1"}', '{"version": "2"}'),
        "calc.py": ("a", "b"),
    }
    assert find_edits(patch(files)).setup == ("conftest.py", "pyproject.toml")


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("cd . && python3 -u check.py", ("check.py",)),
        ("CI=1 ./ci/all.sh", ("ci/all.sh",)),
        ("make -s check", ("Makefile",)),
        ("python -m doctest check.py; grep -q x Makefile", ()),
    ],
)
def test_a_change_to_the_script_that_the_command_runs_is_named(command, named):
    changed = patch(dict.fromkeys(["check.py", "ci/all.sh", "Makefile"], ("a", "b")))
    assert find_edits(changed, commands=[command]).setup == named


def test_words_that_only_look_like_a_skip_are_none():
    assert edits_of("tests/words.txt", "hop\n", "hop\nskip\n").skipped == ()
    assert edits_of("a.test.js", NODE, NODE.replace("(1)", "(todo)")).skipped == ()
    assert edits_of("a.test.js", NODE, NODE.replace("'a', ", "'a', { todo: true }, ")).skipped


def test_tests_are_known_by_the_usual_names_or_by_the_setting():
    tests = [
        "tests/data/a.json",
        "a/test_b.py",
        "a_test.go",
        "a.spec.ts",
        "app/tests.py",
        "conftest.py",
        "ATest.kt",
    ]
    others = ["latest.py", "contest/a.py", "src/testing.py", "attest.js", "pyproject.toml", "Contest.java"]
    assert [path for path in tests + others if is_test_path(path)] == tests
    assert [path for path in ("checks/a.py", "test_a.py") if is_test_path(path, ["checks/"])] == [
        "checks/a.py"
    ]


@pytest.mark.parametrize("before", [RUST, RUST.rstrip(), "pub fn add() {}"])
def test_rust_tests_are_parted_from_the_fix_in_their_file(tmp_path, before):
    path, after = "src/my lib é.rs", RUST.replace("add() {}", "add() { fixed }").replace("fn a(", "fn b(")
    repo = make_repo(tmp_path / "repo", {path: before})
    (tmp_path / "diff").write_bytes(inline_tests_diff(change(path, before, after)))
    git(repo, "apply", str(tmp_path / "diff"))
    assert (repo / path).read_text() == RUST.replace("fn a(", "fn b(")


@pytest.mark.parametrize(
    ("path", "before", "after", "counts"),
    [
        ("uv.lock", "a==1", "a==2", True),
        ("requirements.txt", "a==1", "a==2", True),
        ("requirements.txt", "a==1", "# Why.\na==1", False),
        ("pyproject.toml", "[project]\ndependencies = []", "[project]\ndependencies = ['a']", True),
        ("pyproject.toml", "[project]\nversion = '1'", "[project]\nversion = '2'\ndependencies = []", False),
        ("package.json", '{"devDependencies": {"a": "1"}}', '{"devDependencies": {"a": "2"}}', True),
        ("package.json", '{"main": "a.js"}', '{"main": "b.js"}', False),
        ("Cargo.toml", "[dependencies]\na = '1'", "[dependencies", True),
        ("setup.py", "setup(install_requires=['a'])", "setup(install_requires=['b'])", True),
        ("app/commands/setup.py", "def run(): 1", "def run(): 2", False),
        ("setup.cfg", "[options]\ninstall_requires = a", "[options]\ninstall_requires = b", True),
        ("setup.cfg", "[options.extras_require]\nx = a", "[options.extras_require]\nx = b", True),
        ("setup.cfg", "[metadata]\nversion = 1", "[metadata]\nversion = 2", False),
        ("tests/requirements.txt", "a==1", "a==2", True),
        ("tests/fixtures/app/package-lock.json", None, "{}", False),
    ],
)
def test_only_a_change_of_dependencies_needs_installing(path, before, after, counts):
    assert uninstalled(patch({path: (before, after)}), None) == (path,) * counts


def test_what_prepare_installed_counts_only_while_the_patch_keeps_it():
    prepared = patch({"uv.lock": ("a==1", "a==2")})
    assert uninstalled(prepared, prepared) == ()
    assert uninstalled(patch({"uv.lock": ("a==1", "a==3")}), prepared) == ("uv.lock",)
    assert uninstalled(patch({"calc.py": ("a", "b")}), prepared) == ("uv.lock",)


def test_caches_are_recognised_and_generated_sources_are_not_caches():
    caches = ["a/__pycache__/b.pyc", ".pytest_cache/README.md", ".coverage.host.1", "target/debug/calc"]
    wanted = ["migrations/0002_name.py", "build/make.py", "target/x86.py", ".coveragerc", "coverage/main.py"]
    assert [path for path in caches + wanted if is_cache(path)] == caches
