"""Gradle. It writes reports unasked; hooks/init.gradle selects tests and goes on after a failure."""

import re
from collections import deque
from collections.abc import Iterator

from bot.proof.runners import jvm
from bot.proof.runners.runner import Call, Runner, Written, as_lines

# The home folder is the sandbox's own. An init script there also reaches `./gradlew`.
_SETUP = """
for glovebox_file in *.gradle *.gradle.kts */*.gradle */*.gradle.kts; do
  [ -e "$glovebox_file" ] || continue
  mkdir -p "${GRADLE_USER_HOME:-$HOME/.gradle}/init.d"
  cat "$GLOVEBOX_HOOKS/init.gradle" >"${GRADLE_USER_HOME:-$HOME/.gradle}/init.d/glovebox.gradle"
  break
done
"""
_UNBUILT = re.compile(r"^Execution failed for task '\S*:compile\w*'", re.MULTILINE)
_TABS = 3
_CRASH = re.compile(r"Process 'Gradle Test Executor \d+' finished with non-zero exit value")


def read(written: Written) -> Iterator[Call]:
    narrowed = bool(written.selected and written.results)  # the init script leaves a file if it ran
    calls = list(
        jvm.read_reports(written, bool(_UNBUILT.search(written.output)), narrowed, _own_names(written))
    )
    if _CRASH.search(written.output):
        calls.append(Call(finished=False))
    elif not calls and written.results and "BUILD SUCCESSFUL" in written.output and narrowed:
        calls.append(Call(narrowed=True))
    yield from calls


def _own_names(written: Written) -> jvm.OwnNames:
    own: jvm.OwnNames = {}
    for line in written.results.get("gradle-names", b"").decode(errors="replace").split("\n"):
        if line.count("\t") == _TABS:
            owner, name, shown_owner, shown = line.split("\t")
            for each in {owner, shown_owner}:  # versions differ in which one the report has
                own.setdefault((each.strip(), shown.strip()), deque()).append((owner, name))
    return own


RUNNER = Runner(
    "gradle",
    read,
    suffixes=jvm.SUFFIXES,
    declaration=jvm.DECLARATION,
    setup=_SETUP,
    reports=("**/build/test-results/**/TEST-*.xml",),
    projects=("*.gradle", "*.gradle.kts"),
    selection=lambda selectors: as_lines([selector.replace("#", ".") for selector in selectors]),
    locate=jvm.locate,
)
