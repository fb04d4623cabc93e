import pytest

from bot.proof.runners import declared_tests, declares_tests, is_runner_config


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
        ("a.rb", "class A\n  def test_a\n  end", "  def test_user(name)"),
        ("a.rb", "class A\n  test 'sums' do\n  end", "  group 'test' do"),
        ("a.feature", "Feature: a\n  Scenario: sums", "  Examples:"),
        ("a.bats", '@test "sums" {', "setup() {"),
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


@pytest.mark.parametrize(("path", "test"), [("a.js", "test('@', () => {})"), ("a.rs", "#[test]\nfn @() {}")])
def test_a_declaration_is_known_by_its_name(path, test):
    one, other = (declared_tests(path, test.replace("@", name)) for name in ("adds", "negates"))
    assert one - other == one
    assert one == declared_tests(path, "\n" + test.replace("@", "adds").replace("{}", "{ more }"))
