"""A test file is cut down to one test."""

from bot.reproduce.pruning import prune

PYTHON = """\
import plugin
import os, sys
from calc import (
    add,  # é
    later,
)
from calc.newer import Thing

ROWS = [1]
OTHER = later()

@pytest.fixture(autouse=True)
def clean(): os.chdir("/")

@pytest.fixture
def table(): return ROWS

class TestSum:
    def setup_method(self): pass

    @pytest.mark.usefixtures("table")
    def test_add(self):
        assert add(1, 2) == 3

    def test_later(self):
        assert later(sys)

def test_thing():
    assert Thing(OTHER)
"""
GO = """\
package calc

import (
	"encoding/json"
	"testing"
	"gopkg.in/yaml.v2"
)

var (
	rows = []int{1}
)

var _ = Later

type box struct{}

func (b *box) put() {}

func TestAdd(t *testing.T) {
	json, _ := box{}, 1
	check(t, Add(1, 2), json, rows)
}

func TestLater(t *testing.T) { Later(json.Valid, yaml.Marshal) }
"""
GO_HELPERS = 'package calc\n\nimport "fmt"\n\nfunc check() {}\n\nfunc setUpNewer() { fmt.Print(Later) }\n'
RUST = """\
pub fn add() {}
fn later() {}

#[cfg(test)]
mod tests {
    use super::{add, later, Sum, Trait};
    use crate::Newer;

    fn helper() { Sum::<u8>::of(add()) }

    #[test]
    fn adds() { assert_eq!(helper(), ()); }

    /// Not yet.
    #[test]
    pub fn uses_later() { later(Newer, Mock, Sum) }

    struct Mock<T>(T);
    impl<T> Later for Mock<T> {}
}
"""


def words(text):
    return " ".join(text.split())


def test_python_keeps_what_the_test_or_the_runner_uses_on_the_same_lines():
    pruned = prune({"test_a.py": PYTHON}, ["TestSum", "test_add"])
    cut = pruned.texts["test_a.py"]
    compile(cut, "test_a.py", "exec")
    assert not [name for name in ("later", "Thing", "OTHER", "sys") if name in cut]
    assert all(name in cut for name in ("plugin", "import os", "ROWS = ", "clean", "setup_method"))
    assert cut.split("\n")[22] == PYTHON.split("\n")[22] == "        assert add(1, 2) == 3"
    assert pruned.test.startswith("    @pytest.mark.usefixtures")


def test_windows_line_ends_stay():
    cut = prune({"test_a.py": PYTHON.replace("\n", "\r\n")}, ["test_thing"]).texts["test_a.py"]
    compile(cut, "test_a.py", "exec")
    assert cut.count("\r\n") == PYTHON.count("\n")


def test_a_go_package_is_cut_as_one_and_keeps_no_unused_import():
    cut = prune({"a_test.go": GO, "b_test.go": GO_HELPERS}, ["TestAdd"]).texts
    assert words(cut["b_test.go"]) == "package calc func check() {}"
    assert words(cut["a_test.go"]).startswith('package calc import ( "testing" ) var ( rows')
    assert ("put()" in cut["a_test.go"], "Later" in cut["a_test.go"]) == (True, False)


def test_rust_keeps_all_code_and_any_trait():
    cut = prune({"src/lib.rs": RUST}, ["tests", "adds"], inline=True).texts["src/lib.rs"]
    assert words(cut) == (
        "pub fn add() {} fn later() {} #[cfg(test)] mod tests { use super::{add, Sum, Trait}; "
        "fn helper() { Sum::<u8>::of(add()) } #[test] fn adds() { assert_eq!(helper(), ()); } }"
    )


def test_another_language_stays_whole():
    texts = {"a.test.js": "it('adds', () => {})"}
    assert prune(texts, ["adds"]).texts == texts
