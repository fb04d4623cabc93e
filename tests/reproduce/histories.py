"""Repositories in which a bug comes and goes."""

from tests.support.repos import commit, git, make_repo, write

RIGHT, WRONG = "def add(a, b):\n    return a + b\n", "def add(a, b):\n    return a - b\n"
SUM = "from calc import add\n\n\ndef test_sum():\n    assert add(1, 2) == 3\n"
ZERO = "from calc import add\n\n\ndef test_zero():\n    assert add(1, 0) == 1\n"


def history(path, *versions):
    """Commit each text of calc.py, or mapping of files, and return the ids. None changes nothing."""
    first, *rest = [{"calc.py": each} if isinstance(each, str) else each or {} for each in versions]
    make_repo(path, {"test_calc.py": ZERO} | first if "calc.py" in first else first)
    return [git(path, "rev-parse", "HEAD"), *(commit(path, files) for files in rest)]


def patch_file(repo, files):
    write(repo, files)
    git(repo, "add", "--all")
    (path := repo.parent / "test.patch").write_text(git(repo, "diff", "--cached") + "\n")
    git(repo, "reset", "--quiet", "--hard")
    return path
