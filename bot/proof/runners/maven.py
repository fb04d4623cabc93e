"""Maven. Surefire writes reports unasked; properties in MAVEN_OPTS select tests and go on after a failure."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.proof.runners import jvm
from bot.proof.runners.runner import Call, Runner, Written

# A selection holds only Java names, so it is one word. MAVEN_ARGS would need Maven 3.9.
_SETUP = """
export MAVEN_OPTS="${MAVEN_OPTS:-} -Dmaven.test.failure.ignore=true -Dsurefire.skipAfterFailureCount=0"
if [ -e "$GLOVEBOX_RESULTS/maven.select" ]; then
  MAVEN_OPTS="$MAVEN_OPTS -Dtest=$(cat "$GLOVEBOX_RESULTS/maven.select") -DfailIfNoTests=false"
  MAVEN_OPTS="$MAVEN_OPTS -Dsurefire.failIfNoSpecifiedTests=false"
fi
"""
_CRASHES = ("The forked VM terminated without properly saying goodbye", "There was a timeout")


def read(written: Written) -> Iterator[Call]:
    output = written.output
    unbuilt = "[ERROR] Failed to execute goal" in output and "Compilation failure" in output
    # Failsafe's tests have another property, and would run outside their phase under -Dtest.
    failsafe = {path: data for path, data in written.reports.items() if "/failsafe-reports/" in path}
    surefire = {path: data for path, data in written.reports.items() if path not in failsafe}
    calls = list(jvm.read_reports(replace(written, reports=surefire), unbuilt, bool(written.selected)))
    for call in jvm.read_reports(replace(written, reports=failsafe), build_failed=False, narrowed=False):
        calls.append(Call([(name, replace(case, selector="")) for name, case in call.entries]))
    if "[ERROR]" in output and any(sign in output for sign in _CRASHES):
        calls.append(Call(finished=False))  # the property that ignores failures ignores this too
    elif not calls and "[INFO] BUILD SUCCESS" in output and "surefire" in output:
        calls.append(Call(narrowed=bool(written.selected)))
    yield from calls


def selection(selectors: Sequence[str]) -> str:
    """Write `Class#one+two,Other`. Old versions of Surefire cannot take a class twice.

    Maven 4 passes this through `eval`, so the wildcard `?` stands for the `$` of a nested class.
    """
    methods: dict[str, list[str]] = {}
    for selector in selectors:
        owner, _, method = selector.replace("$", "?").partition("#")
        methods.setdefault(owner, []).append(method)
    return ",".join(f"{owner}#{'+'.join(own)}" if all(own) else owner for owner, own in methods.items())


RUNNER = Runner(
    "maven",
    read,
    suffixes=jvm.SUFFIXES,
    declaration=jvm.DECLARATION,
    config=("junit-platform.properties", "testng.xml"),
    setup=_SETUP,
    reports=("**/target/{surefire,failsafe}-reports/TEST-*.xml",),
    projects=("pom.xml",),
    selection=selection,
    locate=jvm.locate,
)
