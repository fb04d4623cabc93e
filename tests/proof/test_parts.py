"""Dividing a patch into tests, code and data."""

from dataclasses import replace

import pytest

from bot.guard.kinds import changes_only_checks
from bot.proof.observed import Observed
from bot.proof.parts import Layout, divide
from bot.proof.parts.comments import same_program
from bot.proof.parts.split import split, with_tests_of
from bot.proof.runners import is_check
from bot.proof.runs import Case, Run
from tests.proof.patches import change, patch

TEST = "def test_a():\n    pass\n"
GO_IMPORT = 'import (\n\tm "a.test/in/mocks"\n)\n'
C_TESTS = "#ifdef TEST\nint main() { assert(1); }\n#endif\n"
FACTORY = "from a.factories import make"
BASE = {
    "tests/unit/test_a.py": TEST + "load('pkg/table.csv')  # and not rates.csv\n",
    "pkg/__init__.py": "RATES, TABLE, WORDS = 'rates.csv', 'table.csv', f'locale/{lang}.po'",
    "web/app.test.js": "",
}


def parts_of(
    files,
    base=BASE,
    reported=("tests/unit/test_a.py", "web/app.test.js"),
    command="pytest",
    globs=(),
    seen=None,
    more=(),
):
    texts = base | {path: before if after is None else after for path, (before, after) in files.items()}
    cases = {path: Case("passed", file=path, inline=path.endswith(".rs")) for path in reported}
    runs = {command: [Run(0, cases, observed=seen or Observed())], **{line: [Run(0)] for line in more}}
    layout = Layout(texts, lambda paths: {path: texts[path] for path in paths if path in texts}, runs, globs)
    return divide(patch(files), layout)


def part_of(path, **how):
    parts = parts_of({path: ("a = 1\n", "a = 2\n")}, **how)
    if parts.code:
        return "code"
    if parts.support:
        return "helper or data"
    return "tests" if parts.tests else "document"


@pytest.mark.parametrize(
    ("part", "path"),
    [
        (part, path)
        for part, paths in {
            "tests": "tests/unit/test_a.py",
            "helper or data": "tests/helpers.py tests/data/in.md conftest.py "
            "sitecustomize.py jest.config.js cases.json "
            "snapshots/neg.json examples/sum.txt pkg/testdata/in.go web/__snapshots__/a.snap pkg/a_test.go "
            "pkg/expected.json pkg/table.csv golden/out.md web/fixtures/input.js "
            "pkg/test_utils.py internal/testutil/same.go src/TestHelper.java "
            "pkg/unused.json eslint.config.js a/.cargo/config.toml "
            "conf/settings/test.py conf/test_settings.py conf/settings_ci.py config/environments/test.rb",
            "code": "calc.py api/spec/calc.py pkg/testing/tools.py pkg/test_plan.py "
            "src/main/resources/a.properties "
            "pkg/rates.csv pkg/locale/de.po templates/mail.txt db/migrations/1.sql "
            "uv.lock Makefile pkg/snapshots/store.py conf/settings.py conf/settings/base.py",
            "document": "README.md docs/usage.rst pkg/README.md CHANGELOG .github/workflows/ci.yml",
        }.items()
        for path in paths.split()
    ],
)
def test_the_part_that_a_file_belongs_to(part, path):
    assert part_of(path) == part


def test_test_paths_replace_what_the_runner_reports_but_not_its_configuration():
    found = [
        part_of(path, globs=("checks/",)) for path in ("checks/a.py", "tests/unit/test_a.py", "conftest.py")
    ]
    assert found == ["helper or data", "code", "helper or data"]


def test_names_decide_only_where_the_runner_reports_no_files():
    found = [part_of(path, reported=()) for path in ("tests/add.c", "selftest.c", "calc.c")]
    assert found == ["helper or data", "helper or data", "code"]


@pytest.mark.parametrize("command", ["sh run.sh", "cd . && ./run.sh -v", "A=1 bash -e run.sh"])
def test_a_script_that_the_command_runs_configures_the_tests(command):
    assert parts_of({"run.sh": ("a", "b")}, command=command).setup == ("run.sh",)


def test_a_test_file_that_another_imports_is_a_helper():
    base, reported = {"test_b.py": "from test_a import Base"}, ("test_a.py", "test_b.py")
    assert [part_of(path, base=base, reported=reported) for path in reported] == ["helper or data", "tests"]


@pytest.mark.parametrize(
    ("path", "command", "found"),
    [
        ("tests/unit/regression.py", "pytest", True),
        ("tests/unit/more/regression.py", "pytest tests/unit", True),
        ("tests/slow/test_b.py", "pytest tests/unit", False),
        ("examples/test_new.py", "pytest", False),
        ("tests/fixtures/test_sample.py", "pytest", False),
    ],
)
def test_a_new_file_is_uncollected_only_where_the_command_looks(path, command, found):
    parts = parts_of({path: (None, TEST)}, base=BASE | {"examples/test_old.py": TEST}, command=command)
    assert parts.uncollected == (path,) * found


@pytest.mark.parametrize(
    ("path", "one", "other", "same"),
    [
        (
            "a.py",
            "def f():\n    return 1\n",
            "# Why.\ndef f():  \n    'Says.'\n\n    return 1  # one\n",
            True,
        ),
        ("a.py", "if a:\n    b()\nc()\n", "if a:\n    b()\n    c()\n", False),
        ("a.py", 'f(\n    """a"""\n)\n', 'f(\n    """b"""\n)\n', False),
        ("a.py", 'x = """a\n"""\n', 'x = """a \n"""\n', False),
        ("a.py", "type A = int\n", "type A = int  # new syntax\n", True),
        ("a.py", "x = (\n", "x = (  # broken\n", False),
        ("a.c", "int a;\r\n", "/* Why.\r\n */\r\nint a; // one\r\n", True),
        ("a.c", "#include <a.h>\n", "#include <b.h>\n", False),
        ("a.c", "#define A 1\n", "#define A 2\n", False),
        ("a.go", "package a\n", "// Package a.\npackage a\n", True),
        ("a.go", "package a\n", "//go:build linux\npackage a\n", False),
        ("a.go", "var s = `a\n`\n", "var s = `a\n\n`\n", False),
        ("a.rs", "fn f() {}\n", "/// Says.\nfn f() {}\n", True),
        ("a.rs", "fn f() {}\n", "#[inline]\nfn f() {}\n", False),
        ("a.js", "u = 'http://a';\n", "u = 'http://b';\n", False),
        ("a.rb", "x = 1\n", "# frozen_string_literal: true\nx = 1\n", False),
        ("a.sh", "#!/bin/sh\nls\n", "#!/bin/bash\nls\n", False),
    ],
)
def test_comments_are_not_code_and_directives_are(path, one, other, same):
    assert same_program(path, one, other) == same


RUST = """\
use a::{{b, c}};

/// ```
/// assert_eq!(c::add(1, 1), {doc});
/// ```
pub fn add(a: i32, b: i32) -> i32 {{
    let _ = ('}}', "{{", r#"}}"#); // }}
    a {sign} b
}}

mod inner {{
    #[cfg(all(unix, test))]
    const WANT: Sum = Sum {{ value: {unit} }}.checked();
}}

#[cfg(not(test))]
fn real() {{ "{sign}" }}

#[cfg(test)]
#[allow(unused)]
mod tests {{
    #[test]
    fn sum() {{ assert_eq!(super::add(1, 2), {unit}); }}
}}
"""
PYTHON = '''\
class Calc:
    def add(self, a, b):
        """
        >>> Calc().add(1, 1)
        {doc}
        """
        return a {sign} b
'''
CMAKE = "add_library(calc {sign}.c)\nif(BUILD_TESTING)\n  add_test(NAME t{unit} COMMAND t)\nendif()\n"
MAKE = "calc: calc.c\n\tcc -D{sign} calc.c\n\ncheck: calc\n\t./calc {unit}\n"
TOML = '[project]\nversion = "{sign}"\n\n[tool.pytest.ini_options]\naddopts = "{unit}"\n'
JSON = '{{\n  "main": "{sign}",\n  "scripts": {{\n    "test": "jest {unit}"\n  }}\n}}\n'


@pytest.mark.parametrize(
    ("path", "template"),
    [
        ("lib.rs", RUST),
        ("calc.py", PYTHON),
        ("calc.py", PYTHON.replace("\n", "\r\n")),
        ("CMakeLists.txt", CMAKE),
        ("Makefile", MAKE),
        ("pyproject.toml", TOML),
        ("package.json", JSON),
        ("calc.py", "A = {sign}1\n__test__ = {{\n    'a': '>>> {unit}',\n}}\n"),
        (
            "a.c",
            "#ifdef TEST\n#if A\n#else\n#endif\nint b = {unit};\n#else\nint b = {sign}2;\n#endif\n",
        ),
        ("CMakeLists.txt", "set(A {sign})\nset(EXPECTED_OUTPUT {unit})\n"),
        ("CMakeLists.txt", "f({sign})\nfunction(expect a)\n  add_test(a)\nendfunction()\nexpect({unit})\n"),
        ("Makefile", "A = {sign}\nCASES = {unit}\n"),
        ("Rakefile", "A = {sign}1\nRSpec::Core::RakeTask.new(:spec) do |t|\n  ENV['A'] = '{unit}'\nend\n"),
        ("Rakefile", "A = {sign}1\nENV['A'] = '{unit}'\ntask :spec do\n  ruby '{unit}'\nend\n"),
        ("pom.xml", "<project><a>{sign}</a><properties><argLine>{unit}</argLine></properties></project>"),
        ("Cargo.toml", '[package]\nversion = "{sign}"\n\n[profile.dev]\nopt-level = {unit}\n'),
        (
            "config.py",
            "class Config:\n    A = {sign}1\n\nclass TestingConfig(Config):\n    B = 1\n\n    A = {unit}\n",
        ),
        (
            "a.rs",
            "fn a() {{ {sign}1 }}\nmacro_rules! c {{ () => {{ #[test] fn b() {{}} }} }}\nc!(a{unit});\n",
        ),
        ("a.rs", "fn a() {{ {sign}1 }}\nproptest! {{ #[test] fn b() {{ {unit} }} }}\n"),
        ("a.rs", "fn a() {{ {sign}1 }}\nutil::parse_test!(a, {unit});\n"),
        ("a.rs", 'fn a() {{ {sign}1 }}\n#[cfg(any(test, feature = "test-utils"))]\npub mod b {{ {unit} }}\n'),
    ],
    ids=lambda value: value[:14],
)
def test_a_file_that_holds_both_is_split_into_its_code_and_its_tests(path, template):
    def version(sign, tests):
        return template.format(sign=sign, doc=tests, unit=tests)

    halves = split(change(path, version("-", 0), version("+", 2)))
    assert halves.only_code.decode() == version("+", 0)
    assert halves.less_code.decode() == version("-", 2)
    assert not split(change(path, version("-", 0), version("-", 2))).has_code


@pytest.mark.parametrize(
    ("path", "template"),
    [
        ("a.c", "#ifndef TEST\nint a = @;\n#endif\n#ifdef HAVE_TEST_AND_SET\nint b;\n#endif\n"),
        ("a.c", "#ifdef HAVE_TEST_AND_SET\nint b = @;\n#endif\n"),
        ("runner.py", "class TestConfig:\n    A = @\n"),
        ("a.rs", "macro_rules! both { () => { impl A { @ } #[test] fn a() {} } }\n"),
        ("a.rs", "macro_rules! both { () => { fn b() { @ } #[test] fn a() {} } }\n"),
        ("a.rs", "#[macro_export]\nmacro_rules! case { () => { #[test] fn a() { @ } } }\n"),
        ("a.rs", "latest!(@);\nimpl_hit_test!(@);\n"),
        ("a.rs", "macro_rules! test_bit { () => { pub fn a() {} } }\ntest_bit!(@);\n"),
        ("Makefile", "CFLAGS = -DNDEBUG -DA=@\ntest:\n\tcc $(CFLAGS) t.c\n"),
        ("Makefile", "SRCS = a@.c\ntest:\n\tcc $(SRCS) t.c\n"),
        ("CMakeLists.txt", "if(CMAKE_BUILD_TYPE STREQUAL Debug)\n  add_definitions(-DA=@)\nendif()\n"),
        ("CMakeLists.txt", "function(part a)\n  add_library(a)\n  add_test(a)\nendfunction()\npart(@)\n"),
        ("a.rs", "test_only! { pub fn a() { @ } }\n"),
        ("a.rs", "cfg_if! { if #[cfg(test)] { const A: u8 = 0; } else { const A: u8 = @; } }\n"),
        ("a.rs", '#[cfg(any(test, feature = "latest"))]\nfn a() { @ }\n'),
    ],
)
def test_what_only_looks_like_a_part_of_the_tests_is_code(path, template):
    assert split(change(path, template.replace("@", "1"), template.replace("@", "2"))).has_code


@pytest.mark.parametrize(
    ("path", "text", "importer", "is_code"),
    [
        ("in/mocks2/a.go", 'import (\n\t"testing"\n)\n', 'import "a.test/in/mocks2"', False),
        ("in/mocks2/check.go", 'import "testing"\n', 'import "a.test/in/mocks2"', False),
        ("in/mocks2/a.go", 'import "fmt"\n', 'import "a.test/in/mocks2"', True),
        ("made.py", "class A(factory.Factory): ...\n", "import made", False),
        ("made.py", "from factory import create_app\n", "import made", True),
    ],
)
def test_a_file_that_only_tests_import_is_theirs_if_it_uses_a_test_framework(path, text, importer, is_code):
    test = f"b_test{path[-3:]}"
    parts = parts_of({path: (f"{text}a = 1", f"{text}a = 2")}, base={test: importer}, reported=[test])
    assert bool(parts.code) is is_code


def test_settings_and_c_blocks_inside_a_source_file_serve_every_test():
    text = "class TestConfig:\n    A = @\n"
    parts = parts_of({"config.py": (text.replace("@", "1"), text.replace("@", "2"))})
    assert (parts.code, parts.support, parts.shipped) == ((), ("config.py",), ("config.py",))
    assert parts_of({"a.c": (C_TESTS, C_TESTS.replace("1", "2"))}).support == ("a.c",)
    assert parts_of({"config/ci.py": ("A = 1", "A = 2")}).shipped == ("config/ci.py",)


@pytest.mark.parametrize(
    ("path", "old", "new", "only_code"),
    [
        ("Makefile", "A = -DNDEBUG -O1\n", "A = -DNDEBUG -O2\n", "A = -DNDEBUG -O2\n"),
        ("Makefile", "", "NDEBUG ?= 0\nA += -DNDEBUG\n", "NDEBUG ?= 0\nA +=\n"),
        ("Makefile", "CFLAGS = -DA=1\n", "CFLAGS = -DNDEBUG -DA=2\n", "CFLAGS = -DA=2\n"),
        ("CMakeLists.txt", "f(1)\n", "set(CMAKE_BUILD_TYPE Release)\nf(2)\n", "f(2)\n"),
        (
            "a.c",
            C_TESTS,
            f"#ifdef TEST\n#endif\n{C_TESTS.replace('1', '2')}",
            f"#ifdef TEST\n#endif\n{C_TESTS}",
        ),
    ],
)
def test_the_old_tests_keep_their_assertions(path, old, new, only_code):
    assert with_tests_of(path, new, old) == only_code


def test_a_rust_macro_of_the_tests_stays_before_its_calls():
    old = "macro_rules! c { () => { #[test] fn a() {} } }\nc!(1);\n"
    new = f"{old.replace('{}', '{ b() }')}c!(2);\n"
    assert (with_tests_of("a.rs", new, old), with_tests_of("a.rs", old, new)) == (old, new)


def test_a_first_doctest_goes_into_the_old_function_and_out_of_the_new():
    old, new = "def add(a, b):\n    return a - b\n", 'def add(a, b):\n    """>>> 1"""\n    return a + b\n'
    assert with_tests_of("a.py", old, new) == new.replace("+", "-")
    assert with_tests_of("a.py", new, old) == 'def add(a, b):\n    ""\n    return a + b\n'


def test_a_rust_module_that_only_tests_compile_is_tests_whole():
    base = {"src/lib.rs": "#[cfg(test)]\nmod checks;\nmod calc;\n"}
    files = dict.fromkeys(("src/checks/util.rs", "src/calc.rs"), ("use a;\n", "use b;\n"))
    assert parts_of(files, base=base, reported=("src/lib.rs",)).code == ("src/calc.rs",)


@pytest.mark.parametrize(
    ("part", "path", "reported", "base"),
    [
        ("code", "api/spec/calc.go", ["api/spec/calc_test.go"], {}),
        ("code", "src/testing/calc.js", ["src/testing/calc.test.js"], {}),
        ("helper or data", "spec/support.rb", ["spec/calc_spec.rb"], {}),
        ("code", "pkg/snapshots/store.go", ["pkg/a_test.go", "pkg/snapshots/store_test.go"], {}),
        ("helper or data", "src/__mocks__/calc.js", ["src/calc.test.js"], {}),
        ("code", "units.txt", ["calc_test.go"], {"calc.go": "//go:embed units.txt"}),
        ("helper or data", "cases.txt", ["calc_test.go"], {"calc.go": "", "calc_test.go": '"cases.txt"'}),
        ("helper or data", "pkg/a.csv", ["test_a.py"], {"pkg/b.py": "", "conftest.py": "'pkg/a.csv'"}),
        ("helper or data", "src/a.txt", ["src/lib.rs"], {"src/lib.rs": '#[test]\nfn t() { r!("a.txt") }'}),
        ("helper or data", "src/a.txt", ["t.py"], {"a.c": C_TESTS.replace("1", '"a.txt"')}),
        ("code", "src/a.txt", ["src/lib.rs"], {"src/lib.rs": 'fn f() { r!("a.txt") }'}),
        ("helper or data", "README.md", ["src/lib.rs"], {"src/lib.rs": '#![doc = r!("../README.md")]'}),
        ("helper or data", "a/factories.py", ["t.py"], {"t.py": FACTORY, "b/factories.py": FACTORY}),
        ("helper or data", "in/mocks/db.go", ["db_test.go"], {"db_test.go": GO_IMPORT}),
        ("code", "in/mocks/db.go", ["a_test.go", "in/mocks/b_test.go"], {"a_test.go": GO_IMPORT}),
        ("code", "in/mocks/db.go", ["a_test.go"], {"a_test.go": GO_IMPORT, "a.go": GO_IMPORT}),
        ("helper or data", "mocks/db.py", ["test_db.py"], {"test_db.py": "from mocks import db"}),
        ("helper or data", "db.mock.js", ["a.test.js"], {"a.test.js": "require('./db.mock')"}),
        ("helper or data", "config/test.json", ["a.test.js"], {"a.js": "load('config/test.json')"}),
        ("code", "a/factories.py", ["t.py"], {"t.py": FACTORY, "a/views.py": FACTORY}),
        ("helper or data", "a.test.js", ["a.test.js", "b.test.js"], {"b.test.js": "require('./a.test')"}),
    ],
)
def test_the_part_that_a_file_belongs_to_by_what_is_around_it(part, path, reported, base):
    assert part_of(path, reported=reported, base=base) == part


def test_a_source_package_that_discovery_failed_to_import_is_no_test_file():
    cases = {path: Case("error", file=path, group=True) for path in ("pkg/__init__.py", "test_a.py")}
    layout = Layout(cases, lambda paths: {}, {"python -m unittest": [Run(1, cases)]}, ())
    assert layout.test_files == {"test_a.py"}


@pytest.mark.parametrize(
    ("command", "base", "part"),
    [
        ("make check", {"Makefile": "check: all\n\t@sh ci/verify.sh ./calc\n"}, "helper or data"),
        ("make check", {"Makefile": "check:\n\tci/verify.sh 1 2 | diff - out\n"}, "code"),
        ("make test", {"Makefile": "test::\n# first\n\tci/verify.sh\ntest::\n\ttrue\n"}, "helper or data"),
        ("make check", {"Makefile": "all:\n\tci/verify.sh\n"}, "code"),
        ("npm test", {"package.json": '{"scripts": {"test": "mocha && ci/verify.sh"}}'}, "helper or data"),
        ("npm test", {"package.json": "[]"}, "code"),
        ("cd ci && timeout 9 sh verify.sh", {}, "helper or data"),
        ("sh ci/verify.sh | tee log", {}, "helper or data"),
    ],
)
def test_a_script_behind_make_or_npm_configures_the_tests_unless_they_test_it(command, base, part):
    assert part_of("ci/verify.sh", command=command, base=base, reported=()) == part


@pytest.mark.parametrize(
    ("command", "script", "path", "part"),
    [
        (". env.sh && pytest", "", "env.sh", "helper or data"),
        (". ./lib.sh && . ./test.sh", "", "lib.sh", "code"),
        ("./run.sh", "python prepare_data.py | grep 3", "prepare_data.py", "code"),
        ("./run.sh", "python scripts/prepare_db.py", "scripts/prepare_db.py", "helper or data"),
        ("sh run.sh > got && diff got want", "", "run.sh", "helper or data"),
        ("make test > got && diff got want", "", "each.sh", "helper or data"),
        ("cp ci/local.py . && pytest", "", "ci/local.py", "helper or data"),
        ("cp calc.py build && pytest", "", "calc.py", "code"),
        ("./run.sh", "for each in t/*.sh; do sh $each; done", "t/one.sh", "helper or data"),
        ("./run.sh", "python smoke.py", "smoke.py", "helper or data"),
        ("./run.sh", "python calc.py 1 2", "calc.py", "code"),
        ("./run.sh", "true", "t/one.sh", "code"),
        ("python calc.py | diff - out.txt", "", "calc.py", "code"),
        ("python calc.py > got && cmp got want", "", "calc.py", "code"),
        ("python -m doctest docs/*.rst", "", "docs/usage.rst", "helper or data"),
        ("python -m doctest README.md", "", "docs/usage.rst", "document"),
    ],
)
def test_the_part_of_a_file_that_the_command_or_its_script_names(command, script, path, part):
    assert (
        part_of(
            path, command=command, base={"run.sh": script, "Makefile": "test:\n\tsh each.sh\n"}, reported=()
        )
        == part
    )


def test_a_word_in_an_unchanged_test_does_not_excuse_an_uncollected_file():
    base = BASE | {"tests/unit/test_a.py": "# a regression"}
    new = {"tests/unit/regression.py": (None, TEST)}
    assert parts_of(new, base=base).uncollected == tuple(new)
    assert not parts_of(new | {"tests/unit/test_a.py": ("", "import regression")}).uncollected


MODULE = "fn f() {{ {code} }}\n\n#[cfg(test)]\nmod tests {{ {tests} }}\n"


def test_rust_test_items_keep_their_places_and_their_spacing():
    top = "//! Sums.\n\n#[cfg(test)]\n#[macro_use]\nmod macros;\nmod calc;\n\n"
    old, new = (top + MODULE.format(code=value, tests=value) for value in "01")
    assert with_tests_of("a.rs", new, old) == top + MODULE.format(code=1, tests=0)
    assert with_tests_of("a.rs", MODULE.format(code=1, tests=1), "fn f() { 0 }\n") == "fn f() { 1 }\n"
    assert with_tests_of("a.rs", "fn f() { 0 }\n", MODULE.format(code=1, tests=1)) == MODULE.format(
        code=0, tests=1
    )


@pytest.mark.parametrize(("declared", "is_helper"), [("mod tests", False), ("pub mod util", True)])
def test_a_rust_test_item_that_other_files_can_use_is_a_helper(declared, is_helper):
    texts = [MODULE.format(code=0, tests=value).replace("mod tests", declared) for value in "01"]
    assert bool(parts_of({"src/lib.rs": texts}, reported=["src/lib.rs"]).support) == is_helper


@pytest.mark.parametrize(
    ("text", "has_tests", "is_helper"),
    [
        ("#[test]\nfn a() {}\n", True, False),
        ("pub fn check() {}\n#[test]\nfn a() {}\n", True, True),
        ("#[test]\nfn a() {}\n", False, True),  # its tests are reported under the file that includes it
    ],
)
def test_a_rust_test_file_that_serves_others_is_a_helper(text, has_tests, is_helper):
    base, reported = {"src/lib.rs": "#[cfg(test)]\nmod util;\n"}, ["src/lib.rs", *["src/util.rs"] * has_tests]
    parts = parts_of({"src/util.rs": (text, text + "\n")}, base=base, reported=reported)
    assert bool(parts.support) == is_helper


def test_a_rust_module_that_moves_into_a_folder_is_still_split():
    old, new = (MODULE.format(code=value, tests=value) for value in "01")
    parts = parts_of({"src/a.rs": (old, None), "src/a/mod.rs": (None, new)})
    assert parts.only_code["src/a/mod.rs"].decode() == MODULE.format(code=1, tests=0)
    assert parts.less_code["src/a.rs"].decode() == MODULE.format(code=0, tests=1)


@pytest.mark.parametrize(
    ("start", "mode"), [(b"\xef\xbb\xbf", "100644"), (b"#\xe9\n", "100644"), (b"", "100755")]
)
def test_a_doctest_is_found_whatever_the_encoding_or_the_mode(start, mode):
    def version(doc, value):
        return start + f'""">>> a\n{doc}"""\na = {value}\n'.encode()

    edit = replace(change("a.py", "", ""), before=version(0, 0), content=version(1, 1), mode=mode)
    assert split(edit).only_code == version(0, 1)


def test_a_new_test_program_goes_whole_with_the_tests():
    old = "add_library(calc calc.c)\n"
    new = old + "add_executable(bug bug.c)\ntarget_link_libraries(bug calc)\nadd_test(bug bug)\n"
    assert not split(change("CMakeLists.txt", old, new)).has_code


def test_hunks_are_of_code_alone_and_know_their_lines():
    old = "a = 1\n\n\n\nb = 1\n\n\n\nc = 1\nd = 1\n\n\n\n"
    new = "a = 2\n\n\n\nb = 1  # why\n\n\n\nc = 2\nd = 2\n\n\n\n"
    hunks = list(
        parts_of({"calc.py": (old, new), "new.py": (None, "x = 1\n"), "uv.lock": ("1", "2")}).hunks()
    )
    assert [(hunk.path, hunk.first, hunk.last) for hunk in hunks] == [
        ("calc.py", 1, 1),
        ("calc.py", 9, 10),
        ("new.py", 1, 1),
    ]
    assert hunks[0].undone.decode() == new.replace("a = 2", "a = 1")


def test_a_rust_doctest_stays_with_its_method_when_the_type_gains_a_parameter():
    source = "impl{0} Name{0} {{\n    /// ```\n    /// assert!({1});\n    /// ```\n    fn f() {{}}\n}}\n"
    old, new = source.format("<T>", "old"), source.format("<'a, T: Fn() -> u8>", "new")
    assert "assert!(old)" in with_tests_of("lib.rs", new, old)


TESTS, CODE = ["tests/unit/test_a.py"], ["pkg/__init__.py"]


@pytest.mark.parametrize(
    ("part", "path", "seen"),
    [
        ("code", "config/tax.json", Observed(True, {"config/tax.json": CODE})),
        ("helper or data", "config/tax.json", Observed(True, {"config/tax.json": CODE + TESTS})),
        ("helper or data", "config/tax.json", Observed(True, {"config/tax.json": CODE}, {"config": TESTS})),
        ("code", "config/tax.json", Observed(True, {"config/tax.json": CODE}, {"config": CODE})),
        ("helper or data", "pkg/table.csv", Observed(True, {"pkg/table.csv": CODE})),  # a test names it
        ("helper or data", "pkg/rates.csv", Observed(True)),  # code names it, and was not seen to open it
        ("helper or data", "pkg/page.html", Observed(True, {"pkg/page.html": ["<doctest>"]})),
        ("code", "pkg/page.html", Observed(True, {"pkg/page.html": CODE})),
        ("helper or data", "pkg/page.html", Observed(True)),
        ("helper or data", "docs/usage.md", Observed(True, {"docs/usage.md": TESTS})),
    ],
)
def test_a_data_file_belongs_to_who_uses_it(part, path, seen):
    assert part_of(path, seen=seen) == part


def test_a_test_that_hands_a_folder_to_the_code_keeps_its_files_unless_test_paths_say_otherwise():
    how = {
        "base": BASE | {TESTS[0]: TEST + "run_all('pkg/sums')\n"},
        "seen": Observed(True, {"pkg/sums/a.txt": CODE}, {"pkg/sums": CODE}),
    }
    assert parts_of({"pkg/sums/a.txt": ("1", "2")}, **how).reasons == {
        "pkg/sums/a.txt": "data of the tests, since `tests/unit/test_a.py` names it or its folder"
    }
    assert part_of("pkg/sums/a.txt", globs=("tests/",), **how) == "code"


@pytest.mark.parametrize(
    ("part", "path", "test", "line", "script"),
    [
        ("code", "checks.py", "import checks", "sh smoke.sh", "./run"),
        ("helper or data", "checks.py", "# import checks", "sh smoke.sh", "./run"),
        ("helper or data", "checks.py", "import checks", "sh smoke.sh", "python checks.py"),
        ("code", "calc.py", "from calc import add", "python calc.py --help", ""),
        ("helper or data", "verify.py", "", "python verify.py", ""),
    ],
)
def test_another_line_makes_no_test_of_what_the_tests_import(part, path, test, line, script):
    base = BASE | {TESTS[0]: f"{test}\n{TEST}", "smoke.sh": script}
    assert part_of(path, base=base, more=[line]) == part


@pytest.mark.parametrize(
    ("command", "files", "check"),
    [
        ("sh tests/types.sh", {"tests/types.sh": "[ $(./sum 2 3) = 5 ]"}, False),
        ("sh ci/verify.sh", {"ci/verify.sh": "set -e\nruff check\nmypy"}, True),
        ("./lint.sh", {"lint.sh": "mkdir -p cache\nflake8"}, True),
        ("npm run types", {"package.json": '{"scripts": {"types": "node types.js"}}'}, False),
        ("npm run ci", {"package.json": '{"scripts": {"ci": "npm run a", "a": "eslint ."}}'}, True),
        ("make style", {"Makefile": "style:\n\t./calc style.cases\n"}, False),
        ("tox -e lint", {}, True),
        ("FILES=src && ruff check $FILES", {}, True),
        ("tox -e lint", {"tox.ini": "[testenv:lint]\ncommands = unheard-of"}, True),
        ("python -m tox -e pep8", {"tox.ini": "[testenv:pep8]\ncommands = flake8"}, True),
        ("tox -e pep8,py", {"tox.ini": "[testenv:pep8]\ncommands = flake8"}, False),
        ("uv run poe qa", {"pyproject.toml": '[tool.poe.tasks]\nqa = ["a"]\na = "mypy"'}, True),
        ("make qa", {"Makefile": "qa: a\na:\n\t$(RUFF) check\n"}, True),
        ("make qa", {"Makefile": "qa: a b\na:\n\t./verify\nb:\n\truff check\n"}, False),
        ("make check", {"Makefile": "check: deps\n\truff check\ndeps:\n\tpip install .\n"}, True),
        ("make check", {"Makefile": "check: clean a\na:\n\tmypy\nclean:\n\trm -r build\n"}, True),
        ("make -C sub lint", {"sub/Makefile": "lint:\n\tunheard-of\n"}, True),
        ("npm run lint", {"package.json": '{"scripts": {"lint": "next lint"}}'}, True),
        ("dash check", {"check": "ruff check"}, True),
        (
            "cd web && make check",
            {"Makefile": "check:\n\truff check\n", "web/Makefile": "check:\n\t./a\n"},
            False,
        ),
        ("cd web && make check", {"web/Makefile": "check:\n\teslint .\n"}, True),
    ],
)
def test_a_line_is_a_check_by_the_program_that_it_runs(command, files, check):
    assert is_check(command, lambda path: files.get(path, "")) == check


def test_a_linters_section_of_a_manifest_configures_the_tests_and_needs_no_close_look():
    old = '[project]\nname = "a"\n\n[tool.ruff]\nline-length = 80\n'
    parts = parts_of({"pyproject.toml": (old, old.replace("80", "99"))})
    assert (parts.setup, parts.code) == (("pyproject.toml",), ())
    assert changes_only_checks(parts.changes["pyproject.toml"])
    more = parts_of({"pyproject.toml": (old, old.replace("80", "99").replace('"a"', '"b"'))})
    assert not changes_only_checks(more.changes["pyproject.toml"])


@pytest.mark.parametrize(("item", "yields"), [("ruff", False), ("test_a", True)])
def test_a_file_that_a_plugin_only_lints_yields_no_tests(item, yields):
    run = Run(0, {f"check_a.py::{item}": Case("passed", file="check_a.py")})
    assert (
        Layout({"check_a.py"}, lambda paths: {}, {"pytest": [run]}, ()).yields_tests("check_a.py") == yields
    )


@pytest.mark.parametrize(
    ("path", "framework", "base", "is_code"),
    [
        ("pkg/made.py", "pytest", {"conftest.py": "pytest_plugins = [\n  'pkg.made',\n]"}, False),
        ("pkg/made.py", "pytest", {"pytest.ini": "addopts = -p pkg.made"}, False),
        ("pkg/made.py", "pytest", {"conftest.py": "from pkg.made import *"}, False),
        ("pkg/made.py", "hypothesis", {"test_a.py": "from pkg import (\n    made,\n)"}, False),
        ("pkg/made/__init__.py", "pytest_bdd", {"test_a.py": "from pkg.made import a"}, False),
        ("pkg/__init__.py", "pytest", {"test_a.py": "from pkg import a"}, True),
        ("pkg/made.py", "os", {"conftest.py": "from pkg.made import *"}, True),
        ("pkg/made.py", "pytest", {"pytest.ini": "addopts = -p pkg.made", "setup.cfg": "pytest11 ="}, True),
        ("pkg/made.py", "pytest", {"conftest.py": "pytest_plugins = ['pkg.made_2']"}, True),
    ],
)
def test_a_module_of_fixtures_is_the_tests_however_they_load_it(path, framework, base, is_code):
    files = {path: (f"import {framework}\na = 1", f"import {framework}\na = 2")}
    parts = parts_of(files, base={"pkg/__init__.py": "", "test_a.py": "", **base}, reported=["test_a.py"])
    assert bool(parts.code) is is_code


@pytest.mark.parametrize(
    ("path", "part"),
    [
        ("steps/more.py", "helper or data"),
        ("environment.py", "helper or data"),
        ("accept/support/env.rb", "helper or data"),
        ("pkg/support/sums.py", "code"),
        ("pkg/steps/more.py", "code"),
    ],
)
def test_the_steps_of_scenarios_are_the_tests(path, part):
    steps = {
        "steps/sums.py": "@step('the sum is {c}')\ndef check(context, c): ...",
        "accept/step_definitions/sums.rb": "Then(/the sum is (.*)/) do",
        "pkg/steps/clean.py": "@step(retries=2)\ndef clean(): ...\nSQL = '''\nWHEN 'a' THEN 1'''",
    }
    assert part_of(path, base=BASE | steps | {"a.feature": ""}) == part
    assert part_of(path, base=BASE | steps) == "code"


def test_a_new_task_of_rake_goes_with_its_end():
    assert with_tests_of("Rakefile", "A = 2\ntask :test do\n  run\nend\n", "A = 1\n") == "A = 2\n"


def test_a_pom_keeps_its_dependencies_apart_from_a_new_runners_settings():
    def pom(version, more=""):
        start = '<?xml version="1.0" encoding="GBK"?>\n<project xmlns="a:b">'
        return f"{start}\n  <dependencies><a>{version}</a></dependencies>\n{more}</project>"

    runner = (
        "<build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId></plugin></plugins></build>"
    )
    assert not split(change("pom.xml", pom(1), pom(1, runner))).has_code
    halves = split(change("pom.xml", pom(1), pom(2, runner)))
    assert (b"<a>2<" in halves.only_code, b"surefire" in halves.only_code) == (True, False)
    assert (b"<a>1<" in halves.less_code, runner.encode() in halves.less_code) == (True, True)
    assert split(change("pom.xml", pom(1), pom(1, runner.replace("surefire", "compiler")))).has_code
    assert split(change("pom.xml", pom(1), "<project>")).has_code


@pytest.mark.parametrize(
    ("files", "is_code"),
    [
        ({"jest.config.js": "setupFilesAfterEnv: ['other', '<rootDir>/conf/start.js']"}, False),
        ({".mocharc.yml": "require:\n  - other\n  - ./conf/start\n"}, False),
        ({"package.json": '{"scripts": {"test": "mocha --require conf/start.js"}}'}, False),
        ({"package.json": '{"exports": {"require": "./conf/start.js"}}'}, True),
        ({"jest.config.js": "rootDir: 'conf', setupFiles: ['<rootDir>/start.js']"}, False),
        ({"jest.config.js": "testEnvironment: 'start'"}, True),
        ({"jest.config.js": "setupFiles: ['./start']"}, True),
        ({"jest.config.js": "setupFiles: ['./conf/a']", "conf/a.js": "require('./start')"}, False),
        ({"jest.config.js": "setupFiles: ['./a']", "a.js": "require('./conf/start')"}, True),
        ({"jest.config.js": "collectCoverageFrom: ['conf/start.js']"}, True),
        ({"jest.config.js": "setupFiles: ['other/start.js']"}, True),
        ({"jest.config.js": "setupFiles: ['conf/start.js']", "app.js": "require('./conf/start')"}, True),
    ],
)
def test_a_set_up_file_that_only_a_runner_loads_is_the_tests(files, is_code):
    assert (part_of("conf/start.js", base=BASE | files) == "code") is is_code


@pytest.mark.parametrize(
    ("path", "first", "more"),
    [
        ("web/app.js", "./web/app", {}),
        ("dotenv.js", "dotenv", {}),
        ("src/b.js", "./src/a", {"src/a.js": "require('./b')"}),
        ("conf/b.js", "./conf/a", {"conf/a.js": "require('./b')", "main.js": "require('./conf/b')"}),
    ],
)
def test_the_code_stays_code_though_a_runner_loads_it_first(path, first, more):
    assert part_of(path, base=BASE | more | {"jest.config.js": f"setupFiles: ['{first}']"}) == "code"
