"""Where CI tests on SQLite and on servers, `init` writes what works at a terminal."""

import pytest

from tests.init.written import CI, job
from tests.init.written import init as init

SERVICES = "{db: {image: 'postgres:17'}, cache: {image: redis}}"


def images(written):
    return [line.split()[0] for line in written.job["steps"][-1]["with"]["services"].splitlines()]


def test_of_commands_that_differ_in_an_option_the_one_on_sqlite_is_taken(init):
    steps = "- run: pytest --db=postgresql://me@localhost/a\n- run: pytest --db=sqlite:///a"
    assert init({CI: job(steps)}).settings.commands == ("pytest --db=sqlite:///a",)


def test_of_steps_that_differ_in_the_database_the_one_on_sqlite_is_taken(init):
    steps = "\n".join(f"- {{run: pytest, env: {{DB: {name}}}}}" for name in ("postgres", "sqlite", "mysql"))
    written = init({CI: job(steps, services=SERVICES, env="{PGUSER: postgres}")})
    assert (written.settings.commands, written.settings.env["DB"]) == (("pytest",), "sqlite")
    assert "the same tests  [ci.yml:build]: needs a database server" in written.said
    assert images(written) == ["redis"]


def test_of_the_environments_that_a_plugin_of_tox_selects_the_one_on_sqlite_is_taken(init):
    steps = "- {uses: actions/setup-python@v5, with: {python-version: '3.12'}}\n- run: tox"
    tox_ini = "[gh-actions]\npython = 3.12: py312-{postgres,sqlite}"
    written = init({CI: job(steps, services=SERVICES), "tox.ini": tox_ini})
    assert (written.settings.commands, images(written)) == (("tox -e py312-sqlite",), ["redis"])
    assert "tox -e py312-postgres  [ci.yml:build]" in written.said


@pytest.mark.parametrize(
    ("databases", "command", "servers"),
    [
        ("[postgres, sqlite]", "python manage.py migrate && pytest", ["redis"]),
        ("[postgres]", "createdb app && python manage.py migrate && pytest", ["postgres:17", "redis"]),
    ],
)
def test_a_leg_on_sqlite_neither_starts_nor_prepares_a_server(init, databases, command, servers):
    steps = "- run: createdb app\n- run: python manage.py migrate\n- run: pytest"
    written = init({CI: job(steps, services=SERVICES, strategy=f"{{matrix: {{db: {databases}}}}}")})
    assert (written.settings.commands, images(written)) == ((command,), servers)


@pytest.mark.parametrize(
    ("steps", "fields", "count"),
    [
        ("- run: pytest tests/sqlite\n- run: pytest tests/api", {}, 2),
        ("- {run: pytest, env: {DB: postgres}}\n- run: pytest tests/test_sqlite.py", {}, 2),
        ("- run: pytest -m 'not postgres'\n- run: pytest -m sqlite", {}, 2),
        ("- run: pytest tests/sqlite\n- run: pytest tests/postgres", {}, 2),
        ("- run: pytest --ignore tests/sqlite", {}, 1),
        ("- run: pytest", {"strategy": "{matrix: {sqlite: [false]}}"}, 1),
        ("- run: pytest", {"strategy": "{matrix: {cache: [sqlite]}}", "env": "{DB: 'postgres://db/a'}"}, 1),
    ],
)
def test_a_mere_mention_of_sqlite_drops_no_command_and_no_server(init, steps, fields, count):
    written = init({CI: job(steps, services=SERVICES, **fields)})
    assert (len(written.settings.commands), images(written)) == (count, ["postgres:17", "redis"])


def test_the_preparation_of_a_run_on_a_server_goes_with_it(init):
    steps = "- {run: alembic upgrade head; pytest, env: {DB: postgres}}\n- {run: pytest, env: {DB: sqlite}}"
    written = init({CI: job(steps, services=SERVICES)})
    assert (written.settings.commands, written.steps) == (("pytest",), [])


def test_the_same_command_in_another_folder_is_no_repeat(init):
    steps = "- {run: pytest, working-directory: a, env: {DB: mysql}}\n- {run: pytest, env: {DB: sqlite}}"
    assert len(init({CI: job(steps), "a/test_a.py": ""}).settings.commands) == 2


def test_what_a_plugin_of_tox_would_select_says_nothing_of_a_named_environment(init):
    steps = "- {uses: actions/setup-python@v5, with: {python-version: '3.12'}}\n- run: tox -e api"
    files = {CI: job(steps, services=SERVICES), "tox.ini": "[gh-actions]\npython = 3.12: py312-sqlite"}
    assert images(init(files)) == ["postgres:17", "redis"]


@pytest.mark.parametrize(("package", "is_named"), [("mariadb-server", True), ("mariadb-client", False)])
def test_a_server_that_apt_starts_is_named(init, package, is_named):
    written = init({CI: job(f"- run: sudo apt-get install -y {package}\n- run: pytest")})
    assert (f"Your CI starts `{package}`" in written.said) is is_named
