"""A fix is proven in the default sandbox, with each runner whose other tests use a plain shell."""

import os
import subprocess

import pytest

from bot.cli import main
from tests.proof.runners.slow import test_dotnet as dotnet
from tests.proof.runners.slow import test_jvm as jvm
from tests.support.needs import ROOT
from tests.support.repos import make_repo, write
from tests.support.runs import PATH, Run, base_environ

TOOLS = (ROOT / ".tools").resolve()
CALC = "class Calc {\n  public static int add(int a, int b) { return a - b; }\n}\n"
JAVA = {"src/main/java/shop/Calc.java": f"package shop;\n{CALC}"}
JAVA_TEST = (
    jvm.FILE.format(".", "SumTest"),
    jvm.SOURCE.format("SumTest", "{}").replace("{\n", "{{\n").replace("\n}", "\n}}"),
    "@Test public void adds{b}() {{ Assert.assertEquals({sum}, Calc.add(1, {b})); }}",
)
# The command, the project with its bug first, and its test file: the path, the text around the tests, a test.
PROJECTS = {
    "jest": (
        "npm test",
        {"calc.js": "exports.add = function (a, b) {\n  return a - b;\n};\n"}
        | {"package.json": '{"scripts": {"test": "jest"}}', ".gitignore": "node_modules"},
        ("calc.test.js", "{}", "test('adds {b}', () => expect(require('./calc').add(1, {b})).toBe({sum}));"),
    ),
    "rspec": (
        "rspec",
        {"lib/calc.rb": "def add(a, b)\n  a - b\nend\n"},
        (
            "spec/calc_spec.rb",
            "require 'calc'\nRSpec.describe 'add' do\n{}\nend\n",
            "it('adds {b}') {{ expect(add(1, {b})).to eq {sum} }}",
        ),
    ),
    "maven": ("mvn -B test", JAVA | {"pom.xml": jvm.POM.format("a", jvm.MODULE)}, JAVA_TEST),
    "gradle": ("gradle --offline test", JAVA | {"build.gradle": jvm.BUILD}, JAVA_TEST),
    "dotnet": (
        "dotnet test",
        {"Calc.cs": CALC} | dotnet.FILES,
        (
            "SumTests.cs",
            "namespace Shop;\npublic class SumTests {{\n{}\n}}\n",
            "[Fact] public static void Adds{b}() {{ if (Calc.add(1, {b}) != {sum}) throw new Exception(); }}",
        ),
    ),
}


def installed(runner, repo, home):
    """The variables and flags of a machine on which the runner is installed."""
    if runner == "jest":  # as npm leaves it
        subprocess.run(["cp", "-a", TOOLS / "javascript/usr/share/nodejs", repo / "node_modules"], check=True)
        (repo / "node_modules/.bin").mkdir(exist_ok=True)
        (repo / "node_modules/.bin/jest").symlink_to("../jest/bin/jest.js")
    if runner == "maven":
        (home / ".m2").mkdir()
        subprocess.run(["cp", "-rL", "/usr/share/maven-repo", home / ".m2/repository"], capture_output=True)
    folders = {"gradle": "gradle/bin", "dotnet": "dotnet-sdk/lib/dotnet"}
    environ = {"HOME": str(home), "PATH": os.pathsep.join([str(TOOLS / folders.get(runner, "bin")), PATH])}
    if runner == "dotnet":  # conda's build has no ICU beside it
        environ["DOTNET_ROOT"] = str(TOOLS / folders[runner])
        return environ, ["--env=DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1"]
    return environ, []


@pytest.mark.parametrize("runner", PROJECTS)
def test_a_fix_is_proven(runner, tmp_path):
    command, files, (path, around, test) = PROJECTS[runner]
    old, new = (test.format(b=b, sum=1 + b) for b in (0, 2))
    repo = make_repo(tmp_path / "repo", files | {path: around.format(old)})
    source, text = next(iter(files.items()))
    write(repo, {source: text.replace("a - b", "a + b"), path: around.format(f"{old}\n{new}")})
    (tmp_path / "home").mkdir()
    environ, flags = installed(runner, repo, tmp_path / "home")
    flags += [f"--repo={repo}", f"--out={tmp_path}/out", f"--test-command={command}", "--proof-minutes=15"]
    run = Run(main(["prove", *flags], base_environ() | environ), tmp_path / "out")
    assert run.outcome == "proven", run.events("tests_ran")[0]["output"] + run.report
    assert all(len(event["tests"]) == 2 for event in run.events("tests_ran") if event["stage"] == "with_fix")
    assert any(event["selected"] for event in run.events("tests_ran"))
