import subprocess

import pytest

from bot.init.ci.programs import Kind
from bot.init.ci.purpose import Reader
from bot.init.ci.statements import statements
from bot.init.project import Project
from tests.support.repos import write

SCRIPTS = {
    "echo a && echo b; echo c # && echo d": 3,
    "echo a \\\n  b 'c;\nd' \"e && f\" 2>&1 | cat": 1,
    "false && echo a || echo b\necho c": 2,
    "[ -f nothing ] && echo a\necho b": 2,
    "if true\nthen\n  # why\n  echo if\n  echo done\nelse\n  echo b\nfi\necho c": 2,
    "for x in a b; do\n  echo $x &&\n    echo ${#x}\ndone": 1,
    "case a in\n  a|b)\n    echo a\n    ;;\n  *) echo b ;;\nesac\necho c": 2,
    "x=$(echo a; echo b)\n(\n  cd /\n  echo $x\n)": 2,
    "cat <<'END' | cat\na && b\nEND\necho c": 2,
    "x=(\n  a  # why\n  'b c'\n)\necho \"${x[1]}\"": 2,
    "x=(\n  $(echo a)\n  b\n)\necho ${x[1]}": 2,
    "case done in\n  done) echo a ;;\nesac && echo b": 2,
    'if true; then\n  cat <<END\n  a\nEND\nfi\necho "$(\n  echo b # why\n  echo c\n)"': 2,
    "function f\n{\n  echo a\n}\n(f) |\n  cat": 2,
    "f() {\n  echo a\n  echo b\n}\nf": 2,
}
FILES = {
    "Makefile": "init:\n\tpip install -e .\nci: init\n\t@$(PYTHON) -m pytest\ncheck:\n\truff check\n",
    "lib/Makefile": "all: a.o\n\t$(CC) a.o\ncheck: all\n\t./a.out\n",
    "scripts/go": "#!/bin/sh\n${PREFIX}coverage run -m pytest\n",
    "scripts/ship.sh": "twine upload dist/*\n",
    "scripts/loop.sh": "scripts/loop.sh\n",
    "package.json": '{"scripts": {"ci": "tsc && vitest", "prep": "tsc"}}',
}
KINDS = {
    Kind.TEST: [
        *("python3.12 -X dev -m pytest", "uv run --with pytest-cov --group tox tox -e py,lint", "tox"),
        *("xvfb-run -a npm test", "$CARGO +stable test", "make ci", "make -C lib check", "scripts/go"),
        *("npm run ci", "./mvnw -B verify", "bundle exec rake", "./run_tests.sh", "meson test -C build"),
    ],
    Kind.INSTALL: ["pip install pytest tox", "make", "sudo make install", "uv sync", "npm ci", "sudo cp a b"],
    Kind.BUILD: ["cmake -DBUILD_TESTING=ON ..", "make -C lib -j 4", "npm run prep", "./autogen.sh"],
    Kind.LINT: ["tox -e lint,typing", "make check", "cargo clippy --tests", "npm run lint", "uvx ruff check"],
    Kind.OTHER: ["cargo test --no-run", "tox --notest", "python gen.py", "echo a > ~/b", "scripts/loop.sh"],
    Kind.PUBLISH: ["scripts/ship.sh", "cargo publish", "mvn deploy", "git push", "make deploy"],
    Kind.COVERAGE: ["bash <(curl -s https://codecov.example/bash)", "coveralls", "coverage xml"],
    Kind.FETCH: ["git fetch origin main", "git -C a checkout b"],
    Kind.TOKEN: ["gh pr checkout 1"],
    Kind.DAEMON: [
        *("python server.py &", "nohup a", "docker compose up -d", "docker run -d redis"),
        *("sudo systemctl start postgresql", "(a &)"),
    ],
    Kind.PRINT: ["pytest --version", "echo pytest", "ls tests > /dev/null 2>&1"],
}


@pytest.mark.parametrize("script", SCRIPTS)
def test_the_statements_do_what_the_script_does(script):
    def output(text):
        done = subprocess.run(["bash", "-ec", text], capture_output=True, text=True)
        return done.returncode, done.stdout, done.stderr

    parts = [statement.text for statement in statements(script)]
    assert len(parts) == SCRIPTS[script]
    assert output("\n".join(parts)) == output(script)


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
def test_a_statement_is_known_by_what_it_runs(kind, tmp_path):
    write(tmp_path, FILES)
    reader = Reader(Project(tmp_path, "", frozenset(FILES)), "", {"CARGO": "cargo"})
    found = {text: reader.purpose(statements(text)[0]).kind for text in KINDS[kind]}
    assert found == dict.fromkeys(KINDS[kind], kind)
