"""Reading, writing and searching through the worker."""

import itertools
import threading

import pytest

from sandbox.box import FileFault
from sandbox.errors import SandboxDied
from tests.support.backends import prepare
from tests.support.boxes import LIMITS, WORKSPACE, eventually, output, owned_folder, start

pytestmark = pytest.mark.xdist_group("files")

PROJECT = {
    ".gitignore": "deps/\n*.log\n",
    "README.md": "A needle.\n",
    "deps/lib/index.js": "needle\n",
    "run.log": "needle\n",
    "kept.log": "needle\n",
    "src/a.py": "hay\nneedle = 1\n",
    "src/deep/b c.ts": "needle\r\nstraße\r\n",
    "src/blob.bin": "\0needle\n",
    "src/removed.py": "needle\n",
}


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    owned_folder(folder / "checkout", PROJECT)
    with start(prepare("docker"), folder) as started:
        output(started, "git init -q && git add . && git add -f kept.log && rm src/removed.py")
        output(started, "echo needle > src/new.py; git init -q nested; echo needle > nested/n.c")
        yield started


@pytest.fixture
def place(box):
    """An ignored folder, out of the searches' way."""
    return output(box, "mktemp -d deps/XXXXXX").strip()


def test_links_and_dots_are_resolved_inside(box, place):
    output(box, f"ln -s /usr/bin {place}/out; ln -s nowhere {place}/dangling; mkfifo {place}/pipe")
    assert (box.locate(f"{place}/out/..").path, box.locate(f"{place}/out").kind) == ("/usr", "folder")
    assert box.locate(f"{place}/dangling").path == f"{WORKSPACE}/{place}/nowhere"
    assert [box.locate(f"{place}/{name}").kind for name in ("dangling", "pipe")] == ["missing", "other"]
    assert (box.locate("README.md").kind, box.locate("README.md").size) == ("file", 10)


@pytest.mark.parametrize(
    ("path", "fault"),
    [
        ("absent", "not found"),
        ("src", "is a folder"),
        ("README.md", "too large"),
        ("README.md/x", "not a folder"),
        ("/dev/zero", "not a regular file"),
        ("a\0b", "null"),
        ("\ud800", "surrogate"),
    ],
)
def test_a_failed_read_says_why(box, path, fault):
    with pytest.raises(FileFault, match=fault):
        box.read(path, 9)


def test_a_named_pipe_hangs_nothing(box, place):
    output(box, f"mkfifo {place}/pipe")
    for attempt in (lambda path: box.read_lines(path, 1, 1), lambda path: box.write(path, b"")):
        with pytest.raises(FileFault, match="not a regular file"):
            attempt(f"{place}/pipe")
    assert box.grep("x", place, None, 30) == ""


def test_lines_keep_their_ends(box, place):
    box.write(f"{place}/f", b"a\r\nb\rc\n\nlast")
    assert box.read_lines(f"{place}/f", 1, 9) == ([b"a\r\n", b"b\rc\n", b"\n", b"last"], False)
    assert box.read_lines(f"{place}/f", 3, 1) == ([b"\n"], True)
    assert box.read_lines(f"{place}/f", 5, 1) == ([], False)


def test_lines_deep_in_a_large_file_and_after_a_huge_line_can_be_read(box, place):
    output(box, f"(head -c 3M /dev/zero; echo; seq 2 1000000) > {place}/f")
    assert box.read_lines(f"{place}/f", 999_999, 5) == ([b"999999\n", b"1000000\n"], False)
    (first, second), more = box.read_lines(f"{place}/f", 1, 2)
    assert (len(first) < 100_000, first.endswith(b"left out]\n"), second, more) == (True, True, b"2\n", True)


def test_a_write_keeps_the_mode_and_goes_through_a_link(box, place):
    output(box, f"cd {place}; touch script; chmod 750 script; ln -s script link")
    box.write(f"{place}/link", b"new")
    assert output(box, f"cd {place}; stat -c %a script; readlink link; cat script") == "750\nscript\nnew"


def test_a_failed_write_leaves_all_as_it_was(box):
    nearly_all = LIMITS.disk // 4 - 65536
    output(box, f"cd /var/tmp; mkdir w; echo old > w/f; head -c {nearly_all} /dev/zero > fill")
    for path in ("/var/tmp/w/f", "/var/tmp/w/new/folder/f"):
        with pytest.raises(FileFault, match="disk is full"):
            box.write(path, bytes(1_000_000))
    assert output(box, "rm /var/tmp/fill; ls -A /var/tmp/w; cat /var/tmp/w/f") == "f\nold\n"


def test_a_write_cut_short_leaves_one_whole_version_and_no_draft(tmp_path):
    checkout = owned_folder(tmp_path / "checkout", {".git/HEAD": "", "f": "old"})
    versions = (b"a" * 1_000_000, b"b" * 1_000_000)

    def write_for_ever():
        for version in itertools.cycle(versions):
            box.write("f", version)

    with start(prepare("docker"), tmp_path) as box:
        threading.Thread(
            target=lambda: (eventually(lambda: (checkout / "f").stat().st_size > 3), box.close())
        ).start()
        with pytest.raises(SandboxDied):
            write_for_ever()
    assert (checkout / "f").read_bytes() in versions
    assert sorted(path.name for path in checkout.iterdir()) == [".git", "f"]


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("**/*.py", ["src/a.py", "src/new.py"]),
        ("*.md", ["README.md"]),
        ("./src/*.{py,bin}", ["src/a.py", "src/blob.bin", "src/new.py"]),
        ("src/**/[!a-m]??.py", ["src/new.py"]),
        ("**/b c.ts", ["src/deep/b c.ts"]),
        ("**/*.c", ["nested/n.c"]),
        ("*.log", ["kept.log"]),
        ("run.log", ["run.log"]),
        ("**/*.js", []),
        ("deps/lib/*.js", ["deps/lib/index.js"]),
        ("**/HEAD", []),
        ("absent/*", []),
    ],
)
def test_glob_skips_what_git_ignores_unless_it_is_named(box, pattern, found):
    assert box.glob(pattern, 30).splitlines() == found


@pytest.mark.parametrize(
    ("pattern", "path", "include", "found"),
    [
        ("needle", None, None, "README.md kept.log nested/n.c src/a.py src/deep/b src/new.py"),
        ("needle", f"{WORKSPACE}/src", "*.{ts,md}", "src/deep/b"),
        ("needle", ".", "src/*.py", "src/a.py src/new.py"),
        ("^needle$", "src", None, "src/deep/b src/new.py"),
        (r"(?i)NEEDLE\s=\s\d", None, None, "src/a.py"),
        (r"^stra\w+$", None, None, "src/deep/b"),
        (r"stra\u00dfe", None, None, "src/deep/b"),
        (r"\Aneedle =", None, None, "src/a.py"),
        ("needle", "deps/lib", None, "deps/lib/index.js"),
        ("needle", "run.log", None, "run.log"),
        ("--absent", None, None, ""),
    ],
)
def test_grep_searches_text_that_git_does_not_ignore_unless_it_is_named(box, pattern, path, include, found):
    lines = box.grep(pattern, path, include, 30).splitlines()
    assert " ".join(line.split(":")[0].split()[0] for line in lines) == found


def test_grep_bounds_its_lines_and_their_number(box, place):
    box.write(f"{place}/wide", b"x" * 100_000 + b"needle" + b"x" * 100_000)
    box.write(f"{place}/many", b"hay\n" * 100_000)
    wide, many = box.grep("needle", place, None, 30), box.grep("hay", place, None, 30)
    assert (len(wide) < 500, "needle" in wide) == (True, True)
    assert (len(many) <= 30_000, many.endswith("narrow the search]")) == (True, True)


def test_a_bad_pattern_or_path_is_explained(box):
    with pytest.raises(FileFault, match="bad pattern"):
        box.grep("f(", None, None, 30)
    with pytest.raises(FileFault, match="absent: not found"):
        box.grep("x", "absent", None, 30)


def test_a_pattern_that_backtracks_forever_times_out_and_the_sandbox_lives(box, place):
    box.write(f"{place}/f", b"a" * 100)
    with pytest.raises(FileFault, match=r"timed out after 0\.1 s"):
        box.grep("(a+)+b", place, None, 0.1)
    assert output(box, "echo alive") == "alive\n"


def test_a_command_that_cannot_start_is_an_ordinary_failure(box):
    assert box.run("echo \0", 30).status == 126
