import pytest

from bot.audit import events
from bot.audit.page.diff import split_diff
from bot.audit.page.table import tables_of
from bot.cli import main
from tests.audit.browser import open_browser
from tests.audit.bundles import V1, started, write_bundle
from tests.audit.hostile import bundle_saying

MARKUP = (
    """"'></pre></title></script><img src=x onerror="hacked=1"><script>hacked=1</script>{{ 7*7 }}[a](b)"""
)
OPEN_ALL = "document.querySelectorAll('details').forEach(it => { it.hidden = false; it.open = true })"
OVERFLOW = "document.documentElement.scrollWidth"


@pytest.fixture(scope="module")
def browser():
    with open_browser() as browser:
        yield browser


def page_of(bundle, folder):
    assert main(["audit", "show", str(bundle), "--html", str(folder / "page.html")], {}) == 0
    return folder / "page.html"


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    return page_of(V1, tmp_path_factory.mktemp("page"))


def test_the_page_tells_the_run_and_loads_nothing_else(browser, page):
    browser.visit(page)
    assert browser.seen("h1") == ["Proven"]
    assert browser.seen(".refused .line") == ["/proc/self/environ"]
    assert browser.seen(".tests td") == [
        "test_durations.ParseTest::test_parts_add_up",
        "–",
        "failed",
        "passed",
    ]
    assert "total += int(amount)" in browser.seen(".diff .added")[0]
    assert len(browser.seen("#cost rect")) == 9
    assert [sent["request"]["url"] for sent in browser.heard("Network.requestWillBeSent")] == [page.as_uri()]
    assert not browser.heard("Log.entryAdded") + browser.heard("Runtime.exceptionThrown")


def test_search_finds_output_and_what_the_model_was_told(browser, page):
    browser.visit(page)
    browser.type_into("#search", "assertionerror")
    assert browser.seen(".entry b") == ["run_tests", "tests"]
    assert any("1800 != 5400" in text for text in browser.seen("pre"))
    browser.type_into("#search", "half an hour")
    assert browser.seen(".entry b") == ["to model"]


def test_it_follows_the_readers_light_or_dark(browser, page):
    def brightness(selector, part):
        colour = browser.value(f"getComputedStyle(document.querySelector('{selector}')).{part}")
        return sum(map(int, colour[4:-1].split(","))) / 3

    for scheme, sign in (("light", 1), ("dark", -1)):
        browser.visit(page, scheme=scheme)
        for selector in ("body", ".diff .added", ".diff .removed", ".refused summary"):
            assert sign * (brightness(selector, "backgroundColor") - brightness(selector, "color")) > 150


def test_it_fits_a_phone_however_long_the_runs_words(browser, page, tmp_path):
    for path in (page, bundle_saying("w" * 400, tmp_path) / "report.html"):
        browser.visit(path, width=360)
        browser.value(OPEN_ALL)
        assert browser.value(OVERFLOW) == 360


def test_all_that_comes_from_the_run_stays_text(browser, tmp_path):
    def elements(text, name):
        browser.visit(bundle_saying(text, tmp_path / name) / "report.html")
        return browser.value(
            "[...document.querySelectorAll('*')].map(it => it.tagName + it.attributes.length)"
        )

    assert elements("plain", "plain") == elements(MARKUP + "\u202e", "markup")
    assert browser.seen(".reason") == [MARKUP + "\\u202e"]
    assert browser.value("typeof hacked") == "undefined"
    assert len(browser.heard("Network.requestWillBeSent")) == 1


def test_a_killed_run_has_a_page_too(browser, tmp_path):
    browser.visit(page_of(write_bundle(tmp_path / "killed", [started()]), tmp_path))
    assert browser.seen("h1") == ["Unfinished"]


def test_a_diff_is_read_by_its_hunks_not_by_how_a_line_looks():
    files, cut = split_diff(
        b'diff --git "a/\\303\\253 b/x" "b/\\303\\253 b/x"\n--- a\n+++ b\n'
        b"@@ -7,2 +9,2 @@\n--- SQL\n+++i\n \xff\n"
        b"diff --git a/y b/y\nnew file mode 100644\nGIT binary patch\nliteral 2\n+cmZQ\n"
    )
    assert ([file.path for file in files], cut) == (["ë b/x", "y"], False)
    assert [(line.kind, line.number) for line in files[0].lines[1:]] == [
        ("removed", 7),
        ("added", 9),
        ("same", 10),
    ]
    assert [line.text for line in files[1].lines] == ["new file mode 100644", "GIT binary patch"]
    assert split_diff(b"diff --git a/x b/x\n" + b"\n" * 20_000)[1]


def test_the_test_table_is_the_last_attempts_and_puts_changes_first():
    def ran(stage, **tests):
        return events.TestsRan(
            stage=stage, tree="", command="test", status=0, timed_out=False, tests=tests, output="", seconds=1
        )

    def taken(tree):
        return events.PatchTaken(base_commit="", tree=tree, files=[], left_out=[], findings=[])

    first = [taken("1"), ran("with_fix", kept="failed"), ran("before", kept="passed", gone="passed")]
    (table,) = tables_of([*first, taken("2"), ran("with_fix", kept="passed", new="passed")])
    assert {row.name: row.results for row in table.notable} == {"gone": ("passed", ""), "new": ("", "passed")}
    assert [row.name for row in table.steady] == ["kept"]
