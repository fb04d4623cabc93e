"""What the name of a workflow, a job or a leg says of the tests that it runs."""

import re

# A job with other words in its id or its file's name is more likely to be about one special thing.
_ORDINARY = {
    *("yml", "yaml", "ci", "cd", "cicd", "main", "test", "tests", "testing", "unit", "build", "check"),
    *("and", "run", "suite", "linux", "ubuntu", "unix", "stable", "latest", "default", "matrix", "package"),
    *("python", "pytest", "tox", "rust", "cargo", "c", "cpp", "gcc", "cmake", "make", "meson", "node", "go"),
    *("checks", "unittest", "unittests", "sqlite", "full"),
}
# Words that mark a special case, which may still run the whole suite.
_VARIANT = re.compile(
    r"(?<![a-z])(nightly|beta|alpha|rc|dev|head|main|master|canary|pre|prereleases?|experimental|unstable|tip"
    r"|msrv|min|minimal|minimum|lowest|oldest|old|legacy|pinned|cov|coverage|codecov"
    r"|publish|deploy|wheels?|release)(?![a-z])|\d\.\d+t\b"
)
# Words that mark other tests, or a platform or a server that a terminal is unlikely to have.
_APART = re.compile(
    r"(?<![a-z])(pypy|graal[a-z]*|jruby|truffleruby|pyodide|miri|valgrind|[atm]san|ubsan|saniti[sz][a-z]*"
    r"|cross|qemu|musl|alpine|wasm[a-z]*|wasi|emscripten|android|ios|mingw|[a-z]*bsd|no.?std|thumb[a-z]*"
    r"|arm[a-z]*|aarch|i[3-6]86|x86(?!.64)|m32|32.?bit|s390x|ppc[a-z]*|powerpc|riscv|mips[a-z]*"
    r"|postgres[a-z]*|mysql|mariadb|mssql|oracle|cockroach[a-z]*|mongo(db)?"
    r"|playwright|cypress|selenium|browsers?|functional"
    r"|(?<!continuous.)integ(ration)?|e2e|end.to.end|downstream|external|examples?|fuzz[a-z]*|bench[a-z]*|perf"
    r"|docs?|notebooks?|lint[a-z]*|typing|mypy|style|format)(?![a-z])"
)
# The tests and more, as in `tests-and-docs`, `lint-test` and `unit-integration`.
_BOTH = re.compile(r"(?<![a-z])(unit|tests?[-_ ](and|lint)|(and|lint)[-_ ]tests?)(?![a-z])")
# What an expression of pytest's markers leaves out, and the options that only measure the same tests.
_IGNORED = re.compile(r"\bnot (\([^()]*\)|\w+)|--cov\S*")
APART_WEIGHT = 4  # more than the words of any one variant


def says_test(name: str) -> bool:
    return bool(re.search(r"(?<!la)test|(?<![a-z])unit(?![a-z])", name.lower()))


def says_test_or_ci(name: str) -> bool:
    return says_test(name) or bool(re.search(r"\bci\b", name.lower()))


def own_words(name: str) -> set[str]:
    """Return the words that an everyday test job would not have in its name."""
    return set(re.findall("[a-z]+", name.lower())) - _ORDINARY


def oddness(name: str) -> int:
    """Return how far from the everyday test run the name says that it is, from 0."""
    name = _IGNORED.sub("", name.lower())
    variant, apart = ({found[0] for found in each.finditer(name)} for each in (_VARIANT, _APART))
    return len(variant) + len(apart) * (1 if _BOTH.search(name) else APART_WEIGHT)
