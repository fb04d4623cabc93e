import pytest

from bot.proof.runners import declares_tests, is_check, is_runner_config


@pytest.mark.parametrize(
    ("path", "test", "other"),
    [
        ("a.py", "class A:\n    async def test_a(self): pass", "def contest(): pass"),
        ("a_test.go", "func TestA(t *testing.T) {}", "func TestMain(m *testing.M) {}"),
        ("a.rs", "#[tokio::test]\nasync fn a() {}", "#[cfg(test)]\nfn helper() {}"),
        ("a.ts", "it.each([1])('a', () => {})", "pattern.test('a')"),
        ("a.cc", "TEST_F(Sums, Zero) {}", "#define TEST(a, b)"),
        ("A.java", "  @ParameterizedTest\n  void a() {}", "@TestOnly void a() {}"),
        ("a.rb", "RSpec.describe Calc do", "def describe(item)"),
        ("A.php", "    public function testA() {}", "function latest() {}"),
        ("A.cs", "    [Fact]\n    public void A() {}", "[TestHelper] class A {}"),
    ],
)
def test_a_declared_test_is_found_only_in_its_language(path, test, other):
    assert declares_tests(path, test)
    assert not declares_tests(path, other)
    assert not declares_tests("notes.md", test)


def test_a_runners_configuration_is_known_by_its_whole_name():
    assert all(
        map(is_runner_config, ["a/conftest.py", "jest.config.ts", ".mocharc.yml", ".config/nextest.toml"])
    )
    assert not any(map(is_runner_config, ["my_conftest.py", "pyproject.toml", "jest.config.d/a.js"]))


@pytest.mark.parametrize(
    "command",
    [
        "ruff check src tests && .venv/bin/mypy 2>&1",
        "cd web && npm run test:types",
        "uv run --group dev python3.12 -m flake8",
        "cargo +nightly check --tests",
        "make -C api lint typecheck",
        "./gradlew spotlessCheck",
        "tox -e lint,type",
        'test -z "$(gofmt -l .)"',
        "uv run --python 3.12 mypy src",
        "uv --directory backend run --only-group dev mypy",
        "poetry -C api run basedpyright",
        "uvx ruff@0.15 check",
        "pixi run -e dev ruff check",
        "timeout 60 python -W error -m mypy",
        "npx --package typescript tsc",
        "pnpm dlx eslint",
        "yarn workspace web lint",
        "php vendor/bin/phpstan",
        "rustup run nightly cargo fmt --check",
        "cargo hack clippy",
        "go run honnef.co/go/tools/cmd/staticcheck@latest ./...",
        "just lint src",
        "tox -f lint",
        "ruff check $(git ls-files | grep '.py$')",
        "git ls-files '*.sh' | xargs -n 9 shellcheck | tee log",
        "find . -name '*.sh' -exec shellcheck {} +",
        "TOXENV=typing tox",
        "export TOXENV=typing && tox",
    ],
)
def test_a_check_is_recognised(command):
    assert is_check(command)


@pytest.mark.parametrize(
    "command",
    [
        "ruff check && pytest",
        "make lint test",
        "make check",
        "pytest -k mypy",
        "ls tests/*.py | xargs pytest",
        "mypy && grep -q done log",
        "uv run --only-group lint pytest",
        "uv run nox -s lint tests",
        "uv run make lint test",
        "mvn spotless:check test",
        "cargo -p lint test",
        "export TOXENV=lint && export TOXENV=py && tox",
        "python test_format.py",
        "'",
        "",
    ],
)
def test_a_command_that_may_run_tests_is_not_a_check(command):
    assert not is_check(command)


@pytest.mark.parametrize("table", ["", "feature.a.tasks", "target.linux-64.tasks"])
def test_a_task_of_pixi_is_a_linter_only_if_every_definition_is(table):
    files = {"pixi.toml": "[tasks]\nqa = 'mypy'\n" + (table and f"[{table}]\nqa = 'pytest'")}
    assert is_check("pixi run -e a qa", lambda path: files.get(path, "")) is not bool(table)


def test_a_word_after_an_environment_of_tox_is_its_argument():
    files = {"tox.ini": "[testenv]\ncommands = pytest\n[testenv:qa]\ncommands = mypy {posargs}"}
    assert is_check("tox -e qa src", lambda path: files.get(path, ""))
    assert not is_check("tox -e qa,py", lambda path: files.get(path, ""))
