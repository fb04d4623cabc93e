"""Results from a real `cargo test` and `cargo nextest`."""

import pytest

from bot.proof.runners import cargo
from bot.proof.runners.runner import Written
from bot.proof.runners.sources import Sources
from tests.proof.runners.results import lacking, states
from tests.support.needs import program

LIBRARY = """
/// ```
/// assert_eq!(calc::add(1, 2), 3);
/// ```
///
/// ```standalone_crate
/// calc::absent();
/// ```
pub fn add(a: i32, b: i32) -> i32 { a - b }
mod inner;
#[cfg(test)]
mod checks;
"""
INNER = """
#[cfg(test)]
mod tests {
    #[test] fn sum() { println!("test fake ... ok"); assert_eq!(crate::add(1, 2), 3); }
    #[test] #[should_panic] fn sum_panics() { panic!() }
    #[test] #[ignore] fn slow() {}
}
"""
FILES = {
    "Cargo.toml": '[workspace]\nmembers = ["calc", "other"]\nresolver = "2"\n',
    "calc/Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2024"\n',
    "calc/src/lib.rs": LIBRARY,
    "calc/src/inner.rs": INNER,
    "calc/src/checks.rs": "#[test] fn apart() {}\n",
    "calc/tests/api.rs": "#[test] fn first() {}\n",
    "other/Cargo.toml": '[package]\nname = "other"\nversion = "0.1.0"\nedition = "2021"\n',
    "other/tests/api.rs": "#[test] fn second() {}\n",
}
SUM = "calc/src/lib.rs::inner::tests::sum"
STATES = {
    SUM: "failed",
    f"{SUM}_panics": "passed",
    "calc/src/lib.rs::inner::tests::slow": "skipped",
    "calc/src/lib.rs::checks::apart": "passed",
    "calc/tests/api.rs::first": "passed",
    "other/tests/api.rs::second": "passed",
}
DOCTESTS = {"calc/src/lib.rs::add (doctest 1)": "failed", "calc/src/lib.rs::add (doctest 2)": "failed"}


@pytest.mark.parametrize(
    ("command", "doctests"),
    [("cargo -q test -- --nocapture", DOCTESTS), ("cargo nextest run --fail-fast", {})],
)
def test_every_binary_is_reported_and_a_selection_builds_only_its_own(run, command, doctests):
    program("cargo-nextest")
    found = run(command, FILES)
    assert states(found) == STATES | doctests
    assert lacking(found) == set(list(doctests)[1:])
    places = {case.file: case.inline for case in found.tests.values() if case.file != "calc/src/lib.rs"}
    assert places == {
        "calc/src/inner.rs": True,
        "calc/src/checks.rs": False,
        "calc/tests/api.rs": False,
        "other/tests/api.rs": False,
    }
    assert found.tests[SUM].gist.splitlines()[1] == "assertion `left == right` failed"

    broken = run(command, {"calc/tests/new.rs": "#[test] fn new() { calc::absent(); }\n"})
    assert (broken.build_failed, broken.lacks_name) == (True, True)
    assert "absent" in broken.find("calc/tests/new.rs::new").gist
    alone = run(command, select=[found.tests[SUM]])
    assert (states(alone), alone.narrowed) == ({SUM: "failed"}, True)
    if doctests:
        assert states(run(command, select=[found.tests[name] for name in doctests])) == doctests


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "is_there"), [("$(rustup default | cut -d' ' -f1)", True), ("1.1.0", False)]
)
def test_with_no_network_a_script_may_install_a_toolchain_that_is_there(run, tmp_path, name, is_there):
    program("rustup")
    env = {"CARGO_NET_OFFLINE": "true", "RUSTUP_DIST_SERVER": (tmp_path / "no-server").as_uri()}
    assert (
        run(f"rustup toolchain install --no-self-update {name}", {"README": ""}, env=env).status == 0
    ) is is_there


def test_calls_keep_their_order_and_their_packages(run):
    program("cargo")
    test = '#[test] fn same() { assert!(std::env::var("RED").is_err()) }\n'
    files = {"Cargo.toml": FILES["Cargo.toml"]}
    for name in ("calc", "other"):
        files |= {f"{name}/Cargo.toml": FILES[f"{name}/Cargo.toml"], f"{name}/tests/api.rs": test}
    calls = [
        "cargo test -p other",
        "(cd other; RED=1 cargo test)",
        "cargo test --manifest-path other/Cargo.toml",
    ]
    found = run("; ".join([*calls, "RED=1 cargo test --all --exclude calc", "cargo test -p calc"]), files)
    other = [case.state for name, case in found.tests.items() if name.startswith("other/")]
    assert other == ["passed", "failed", "passed", "failed"]
    assert "glovebox:" not in found.output


def test_doctests_that_a_macro_gives_one_name_are_each_counted(tmp_path):
    line = "test src/lib.rs - Value (line 7) ... {}\n"
    progress = "".join(map(line.format, ("ok", "FAILED", "ok")))
    failures = "\nfailures:\n\nfailures:\n    src/lib.rs - Value (line 7)\n"
    summary = "test result: FAILED. 2 passed; 1 failed; 0 ignored;"
    log = f"   Doc-tests a\nrunning 3 tests\n{progress}{failures}\n{summary}"
    (call,) = cargo.read(Written("", {"cargo-1": log.encode()}, {}, Sources(tmp_path, "/w")))
    assert (call.finished, [case.state for _, case in call.entries]) == (True, ["failed", "passed", "passed"])
    assert len(dict(call.entries)) == 3
