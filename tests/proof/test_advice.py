"""Reach and small faults in each language, from its plain test command, in a real sandbox."""

import json
from pathlib import Path

import pytest

from tests.proof.test_cases import judged
from tests.support.needs import program

C_MAKE = "test:\n\t{} -Wall -Wextra -Wunused-macros -Werror -pedantic calc.{} tests/test.{} -o t && ./t\n"
C_CODE = """int fee(int age) {
    int price = 10;
    if (age < 18) price = 5;
    if (age > 200) {
        int none = 0;
        return none;
    }
    return price;
}
"""
C_TEST = "int fee(int age);\nint main(void) { return fee(5) != 5 || fee(30) != 10; }\n"
JS_CODE = """fee = (age) => {
  let price = 10
  if (age < 18) price = 5
  if (age > 200) {
    const none = 0
    return none
  }
  return price
}
"""
JS_CHECK = "if (fee(5) !== 5 || fee(30) !== 10) throw new Error('wrong')"

# Each has the command, the file that changes, its new text, and the other files. The lines match in all.
PROJECTS = {
    "python": (
        "python -m pytest -q",
        "calc.py",
        "def fee(age):\n    price = 10\n    if age < 18: price = 5\n    if age > 200:\n"
        "        none = 0\n        return none\n    return price\n",
        {"test_calc.py": "from calc import fee\ndef test_fee():\n    assert (fee(5), fee(30)) == (5, 10)\n"},
    ),
    "go": (
        "go test ./...",
        "calc.go",
        "package calc; func Fee(age int) int {\n\tprice := 10\n\tif age < 18 { price = 5 }\n"
        "\tif age > 200 {\n\t\tnone := 0\n\t\treturn none\n\t}\n\treturn price\n}\n",
        {
            "go.mod": "module calc\ngo 1.19\n",
            "calc_test.go": 'package calc\nimport "testing"\n'
            "func TestFee(t *testing.T) { if Fee(5) != 5 || Fee(30) != 10 { t.Fail() } }\n",
        },
    ),
    "rust": (
        "cargo test --offline",
        "src/lib.rs",
        "#![no_std] #![deny(warnings)] pub fn fee(age: u32) -> u32 {\n    let mut price = 10;\n"
        "    if age < 18 { price = 5; }\n    if age > 200 {\n        let none = 0;\n        return none;\n"
        "    }\n    price\n}\n",
        {
            ".gitignore": "target\nCargo.lock\n",
            "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\n[lib]\ndoctest = false\n',
            "tests/fee.rs": "extern crate calc;\n"
            "#[test]\nfn fee() { assert_eq!((calc::fee(5), calc::fee(30)), (5, 10)); }\n",
        },
    ),
    "node": (
        "node --test",
        "calc.mjs",
        f"export const {JS_CODE}",
        {
            "calc.test.mjs": "import test from 'node:test'; import { fee } from './calc.mjs'\n"
            f"test('fee', () => {{ {JS_CHECK} }})\n"
        },
    ),
    "jest": (
        "jest",
        "calc.js",
        f"exports.fee = {JS_CODE}",
        {
            "package.json": '{"jest": {"transform": {}}}',
            "calc.test.js": f"const {{ fee }} = require('./calc'); test('fee', () => {{ {JS_CHECK} }})\n",
        },
    ),
    "tsc": (
        "tsc --strict --noUnusedLocals -t es2020 -m commonjs --outDir out test.ts && node out/test.js",
        "calc.ts",
        f"export const {JS_CODE.replace('(age)', '(age: number)')}",
        {"test.ts": f"import {{ fee }} from './calc'\n{JS_CHECK}\n"},
    ),
    "javac": (
        "javac -Xlint:all -Werror -d out Calc.java tests/Check.java && java -cp out Check",
        "Calc.java",
        f"public class Calc {{ static {C_CODE}}}\n",
        {
            "tests/Check.java": "class Check { public static void main(String[] none) {"
            " if (Calc.fee(5) != 5 || Calc.fee(30) != 10) throw new Error(); } }\n"
        },
    ),
    "cc": (
        "make test",
        "calc.c",
        C_CODE,
        {"Makefile": C_MAKE.format("cc -std=c89", "c", "c"), "tests/test.c": C_TEST},
    ),
    "c++": (
        "make test",
        "calc.cpp",
        C_CODE,
        {"Makefile": C_MAKE.format("c++", "cpp", "cpp"), "tests/test.cpp": C_TEST},
    ),
}
IN_MAKE_TEST = ("python", "cc")


@pytest.mark.parametrize(
    "tool", [pytest.param(tool, marks=() if tool in IN_MAKE_TEST else pytest.mark.slow) for tool in PROJECTS]
)
def test_a_refactor_is_told_what_the_old_tests_miss(tool, tmp_path):
    if tool not in ("python", "rust"):
        program(tool)
    command, path, code, files = PROJECTS[tool]
    old = code.replace("age", "years").replace("price", "cost").replace("none", "zero")
    old = old.replace("packyears", "package")
    calls = [{"tool": "write_file", "path": path, "content": code}]
    case = {"test-command": command, "flags": [], "right": "", "task": "", "calls": calls}
    result = judged(case | {"files": files | {path: old}}, tmp_path, advise=True)
    assert (result.outcome, result.ready) == ("tests_passed", True)
    assert result.headline == "The old tests pass, run 3 of 4 changed blocks, and notice 3 of 5 small faults."
    findings = result.verdict.evidence.findings
    assert [(each.id, each.line, each.last_line) for each in findings] == [
        ("unnoticed", 3, 3),
        ("unnoticed", 4, 4),
        ("unreached", 5, 6),
    ]
    assert findings[0].text == "No test fails if `age < 18` becomes `age <= 18`."


@pytest.mark.slow
@pytest.mark.parametrize(
    "case", json.loads(Path(__file__).with_name("advice.json").read_text()), ids=lambda case: case["name"]
)
def test_the_advice_when(case, tmp_path):
    evidence = judged(case, tmp_path, advise=True).verdict.evidence
    assert (evidence.advice, [each.line for each in evidence.findings]) == (case["advice"], case["lines"])


@pytest.mark.slow
def test_code_that_refuses_a_probe_is_run_again_unobserved(tmp_path):
    compiler = "def jit(f):\n    assert not f.__code__.co_names, f.__code__.co_names\n    return f\n"
    code = "from compiler import jit\n\n\n@jit\ndef add(a, b):\n    return a - b\n"
    test = "import calc\n\n\ndef test_add():\n    assert calc.add(2, 3) == 5\n"
    calls = [{"tool": "write_file", "path": "calc.py", "content": code.replace("a - b", "a + b")}]
    files = {"compiler.py": compiler, "calc.py": code, "test_calc.py": test}
    case = {"test-command": "python -m pytest -q", "flags": [], "right": "", "task": "", "calls": calls}
    result = judged(case | {"files": files}, tmp_path)
    assert (result.outcome, result.proof.tests("flaky")) == ("proven", ())
