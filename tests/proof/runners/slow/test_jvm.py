"""Results from real Maven and Gradle, with Debian's JUnit."""

import os
import subprocess

import pytest

from bot.proof.runs import Case
from tests.proof.runners.results import states
from tests.support.needs import ROOT

PLUGINS = {"resources": "3.3.0", "compiler": "3.10.1", "surefire": "2.22.3"}
POM = """<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>{}</artifactId>
<version>1</version>{}</project>"""
MODULE = (
    "<properties><maven.compiler.source>11</maven.compiler.source>"
    "<maven.compiler.target>11</maven.compiler.target></properties>"
    "<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version>"
    "</dependency></dependencies><build><plugins>"
    + "".join(
        f"<plugin><artifactId>maven-{name}-plugin</artifactId><version>{version}</version></plugin>"
        for name, version in PLUGINS.items()
    )
    + "</plugins></build>"
)
MAVEN = {
    "pom.xml": POM.format(
        "all", "<packaging>pom</packaging><modules><module>a</module><module>b</module></modules>"
    ),
    **{f"{name}/pom.xml": POM.format(name, MODULE) for name in "ab"},
}
BUILD = """
plugins { id 'java' }
dependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }
test { failFast = true }
"""
GRADLE = {"settings.gradle": "include 'a', 'b'\n", "a/build.gradle": BUILD, "b/build.gradle": BUILD}
FILE = "{}/src/test/java/shop/{}.java"
SOURCE = "package shop;\nimport org.junit.*;\npublic class {} {{\n{}\n}}\n"
SUMS = """
@Test public void red() { Assert.assertEquals(3, -1); }
@Test public void green() {}
@Ignore @Test public void later() {}
"""


@pytest.mark.parametrize("tool", ["maven", "gradle"])
def test_every_module_is_reported_and_tests_can_be_selected(run, tmp_path, tool):
    command, files, env = (
        "gradle --offline --no-daemon test",
        GRADLE,
        {"GRADLE_USER_HOME": str(tmp_path / "g")},
    )
    if tool == "maven":
        subprocess.run(["cp", "-rL", "/usr/share/maven-repo", tmp_path / "m2"], capture_output=True)
        command, files = f"mvn --offline -q -Dmaven.repo.local={tmp_path}/m2 test", MAVEN
    else:
        env["PATH"] = os.pathsep.join([str(ROOT / ".tools/gradle/bin"), os.environ["PATH"]])
    tests = {
        FILE.format("a", "SumTest"): SOURCE.format("SumTest", SUMS),
        FILE.format("b", "LastTest"): SOURCE.format("LastTest", "@Test public void last() {}"),
    }
    found = run(command, files | tests, env=env)
    assert states(found) == {
        "shop.SumTest::red": "failed",
        "shop.SumTest::green": "passed",
        "shop.SumTest::later": "skipped",
        "shop.LastTest::last": "passed",
    }
    red = found.tests["shop.SumTest::red"]
    assert (red.file, red.gist) == (
        FILE.format("a", "SumTest"),
        "java.lang.AssertionError: expected:<3> but was:<-1>",
    )
    alone = run(command, select=[found.tests["shop.SumTest::green"]], env=env)
    assert (states(alone), alone.narrowed, alone.green) == ({"shop.SumTest::green": "passed"}, True, True)

    new = {FILE.format("a", "NewTest"): SOURCE.format("NewTest", "@Test public void it() { absent(); }")}
    unbuilt = run(command, new, env=env).find("shop.NewTest::it")
    assert unbuilt.lacks_name
    assert "cannot find symbol" in unbuilt.gist


JUPITER = """package shop;
import org.junit.jupiter.api.*;
import org.junit.jupiter.params.*;
import org.junit.jupiter.params.provider.*;
@DisplayName("The calculator") class CalcTest {
  @ParameterizedTest @ValueSource(ints = 2) void doubles(int a) { Assertions.assertEquals(4, a + a); }
  @ParameterizedTest @ValueSource(ints = 2) void halves(int a) { Assertions.assertEquals(0, a / 2); }
  @Test @DisplayName("add() carries") void carries() {}
  @Nested class Inner { @Test void deep() {} }
}
"""


@pytest.mark.parametrize("flag", ["", "--configuration-cache"])
def test_gradle_names_the_rows_and_display_names_of_junit_5_by_their_methods(run, tmp_path, flag):
    jars = "'junit-jupiter-*', 'junit-platform-{0}', 'opentest4j.jar', 'apiguardian-api.jar', 'univocity*'"
    jars = jars.replace("{0}", "commons.jar', 'junit-platform-engine.jar', 'junit-platform-launcher.jar")
    build = (
        "plugins { id 'java' }\ntest { useJUnitPlatform() }\n"
        f"dependencies {{ testImplementation fileTree('/usr/share/java') {{ include {jars} }} }}\n"
    )
    env = {
        "GRADLE_USER_HOME": str(tmp_path / "g"),
        "PATH": os.pathsep.join([str(ROOT / ".tools/gradle/bin"), os.environ["PATH"]]),
    }
    command = f"gradle --offline --no-daemon {flag} test"
    found = run(command, {"build.gradle": build, "src/test/java/shop/CalcTest.java": JUPITER}, env=env)
    assert states(found) == {
        "shop.CalcTest::doubles(int)[1]": "passed",
        "shop.CalcTest::halves(int)[1]": "failed",
        "shop.CalcTest::carries": "passed",
        "shop.CalcTest$Inner::deep": "passed",
    }
    for name in ("shop.CalcTest::carries", "shop.CalcTest::doubles(int)[1]"):
        assert states(run(command, select=[found.tests[name]], env=env)) == {name: "passed"}


def test_maven_selects_a_nested_class(run, tmp_path):
    subprocess.run(["cp", "-rL", "/usr/share/maven-repo", tmp_path / "m2"], capture_output=True)
    nested = "@Test public void outer() {}\npublic static class Inner { @Test public void deep() {} }"
    files = {
        "pom.xml": POM.format("a", MODULE),
        FILE.format(".", "SumTest"): SOURCE.format("SumTest", nested),
    }
    wanted = Case("passed", runner="maven", selector="shop.SumTest$Inner#deep")
    found = run(f"mvn --offline -q -Dmaven.repo.local={tmp_path}/m2 test", files, select=[wanted])
    assert states(found) == {"shop.SumTest$Inner::deep": "passed"}
