"""Secrets that a maintainer writes into the settings, beside ordinary values and dummy passwords."""

import json

import pytest

from bot.guard.secrets import Secrets
from bot.settings import Settings
from tests.audit.conftest import audit  # noqa: F401
from tests.doubles.model import call, say
from tests.support.repos import FIX, REGRESSION_TEST, commit
from tests.support.runs import PYTEST

VALUE = "made-up-h3Tq9wZk5Rb2"


def scan(environ=None, **typed):
    settings = Settings.parse({name.replace("_", "-"): text for name, text in typed.items()})
    return Secrets.scan(environ or {}, {}, settings.env, settings.texts)


@pytest.mark.parametrize("value", [VALUE, "k9!xQ2z", "p/ss@W0rd+long=="])
@pytest.mark.parametrize(
    ("setting", "text"),
    [
        ("env", "NPM_TOKEN={}"),
        ("env", "DB_PASSWORD='{}'"),
        ("env", "PIP_INDEX_URL=https://ci:{}@index.test/simple"),
        ("env", "CACHE=redis://:{}@cache.test:6379"),
        ("env", "JAVA_OPTS=-Xmx1g -Ddb.password={}"),
        ("setup", "pip install --index-url=https://ci:{}@index.test/simple ."),
        ("setup", "true\nexport NPM_TOKEN={}; npm ci"),
        ("setup", 'NPM_TOKEN="{}" npm ci'),
        ("setup", "echo //index.test/:_authToken={} > ~/.npmrc"),
        ("setup", "npm config set //index.test/:_authToken {}"),
        ("setup", "curl -u ci:{} https://files.test/a"),
        ("setup", "curl 'https://files.test/a?v=1&access_token={}&b=2'"),
        ("setup", "curl -H 'PRIVATE-TOKEN: {}' https://files.test/a"),
        ("setup", "poetry config http-basic.mine ci {}"),
        ("setup", "poetry config pypi-token.mine '{}'"),
        ("setup", "bundle config set --global gems.example.com {}"),
        ("setup", "helm registry login -u ci -p {} registry.test"),
        ("prepare", "bump --api-key {} all"),
        ("services", "cloud:3 port=4566 AUTH_TOKEN={}"),
        ("test_command", "API_SECRET={} pytest"),
    ],
)
def test_a_secret_in_a_setting_is_known_by_its_value(setting, text, value):
    secrets = scan(**{setting: text.format(value)})
    assert secrets.redact(f"got {value}.") == f"got [redacted {secrets.names[0]}]."
    assert secrets.found_in(value.encode())


@pytest.mark.parametrize(
    "text",
    [
        f"git clone https://{VALUE}@git.test/a",
        f"git clone https://{VALUE}:x-oauth-basic@git.test/a",
        f"curl -H 'Authorization: Bearer {VALUE}' https://files.test",
        f"pip install -i https://ci:{VALUE.replace('-', '%2D')}@index.test .",
    ],
)
def test_a_token_in_place_of_a_user_or_in_a_header_is_known(text):
    assert scan(setup=text).found_in(VALUE)


@pytest.mark.parametrize("key", ["ghp_" + "a1" * 18, VALUE])
def test_a_key_of_a_well_known_shape_or_a_random_one_is_known_under_any_name(key):
    assert scan(env=f"MINE={key}").found_in(key) == ("MINE",)


@pytest.mark.parametrize(
    ("setting", "text"),
    [
        ("env", "MODE=strict\nPYTHONPATH=src/some/long/path\nTOKENIZERS_PARALLELISM=false"),
        ("env", "AUTH=basic\nSORT_KEY=created_at\nTOKEN_TTL=86400\nUSE_TOKEN=true\nSECRET_KEY=test"),
        ("env", "AUTH_USER_MODEL=accounts.Customer\nTOKEN_URL=https://login.test/oauth/token"),
        ("env", "COMMIT=9f86d081884c7d659a2feaa0c55ad015a3bf4f1b\nDATA=/tmp/tmp.Xy3kP9aZ2q"),
        (
            "setup",
            "bundle config set path vendor/bundle; bundle config build.nokogiri --use-system; mkdir -p out",
        ),
        ("env", "GOOGLE_APPLICATION_CREDENTIALS=./tests/account.json"),
        ("env", "DATABASE_DSN=postgres://postgres:postgres@localhost:5432/db\nPGPASSWORD=postgres"),
        ("env", "DATABASE_URL=mysql://shop:shop@127.0.0.1/shop\nMYSQL_PWD=shop"),
        ("services", "postgres:17 POSTGRES_PASSWORD=mysecretpassword\nmysql MYSQL_PASSWORD=my-secret-pw"),
        ("services", "mssql MSSQL_SA_PASSWORD='yourStrong(!)Password'\nminio MINIO_ROOT_PASSWORD=minioadmin"),
        ("setup", 'export NPM_TOKEN="$NPM_TOKEN"; pip install -i https://ci:${PASSWORD}@index.test .'),
        ("setup", "npm i --registry http://localhost:4873/@scope/a; pip install git+ssh://git@git.test/a@v1"),
        ("setup", "pip install git+https://git.test/a@9f86d081884c7d659a2feaa0c55ad015a3bf4f1b"),
        ("test_command", "pytest --no-token tests/test_token.py::test_password_reset --token-file a/b/c.txt"),
        ("test_command", "pytest tests/test_secret.py::test_a_long_name -k 'password and not token'"),
        ("image", "registry.test:5000/auth:2024.10-bookworm@sha256:9f86d081884c7d659a2feaa0"),
    ],
)
def test_ordinary_values_and_dummy_passwords_are_no_secrets(setting, text):
    assert scan(**{setting: text}).names == []


def test_a_services_dummy_password_is_none_even_if_the_job_has_it_too():
    environ = {"PGPASSWORD": "mysecretpassword"}
    assert scan(environ, services="postgres POSTGRES_PASSWORD=mysecretpassword").names == []
    dsn = "postgres://shop:a-long-dummy-password@localhost/shop"
    assert scan({"SHOP_DSN": dsn}, env=f"SHOP_DSN={dsn}").names == []


def test_a_password_that_is_a_word_leaves_the_log_but_blocks_no_patch():
    secrets = scan(setup="pip install -i https://ci:marlin@index.test .")
    assert secrets.scrub("marlin, marlins") == "[redacted SETUP_PASSWORD], marlins"
    assert (secrets.redact("marlin"), secrets.found_in("marlin")) == ("marlin", ())
    secrets.excuse(lambda value: True)
    assert secrets.scrub("a marlin at ci:marlin@") == "a marlin at ci:[redacted SETUP_PASSWORD]@"


def test_no_secret_of_the_settings_reaches_the_model_the_output_or_the_bundle(
    fix,
    model,
    repo,
    capsys,
    audit,  # noqa: F811
):
    named, known, in_url, in_setup, in_command = values = [f"{n}-{VALUE}"[::-1] for n in range(5)]
    dummy = "postgres://postgres:postgres@localhost/db"
    check = "import os\ndef test_given(): assert len(os.environ['NPM_TOKEN'] + os.environ['API_KEY']) == 44"
    commit(repo, {"test_given.py": check})
    env = f"NPM_TOKEN={named}\nPLAIN={known}\nINDEX=https://ci:{in_url}@index.test\nDB={dummy}\nMODE=strict"
    settings = {
        "sandbox": "bubblewrap",
        "env": env,
        "setup": f"export SITE_PASSWORD={in_setup}\nmkdir node_modules\nenv | tee node_modules/kept",
    }
    done = fix(
        call("run_bash", command="echo $NPM_TOKEN $PLAIN $INDEX $DB $MODE; cat node_modules/kept"),
        call("edit_file", **FIX),
        call("write_file", path="test_sum.py", content=f"{REGRESSION_TEST['content']}# {dummy}\n"),
        say("Fixed."),
        environ={"DEPLOY_TOKEN": known},
        test_command=f"API_KEY={in_command} {PYTEST}",
        **settings,
    )
    assert (done.outcome, dummy in done.patch) == ("proven", True)
    assert f"https://ci:[redacted INDEX]@index.test {dummy} strict" in model.results()[0][0]
    assert done.events("run_started")[0]["settings"]["env"]["MODE"] == "strict"
    bundle = (path.read_text() for path in done.out.iterdir())
    everything = "".join([json.dumps(model.requests), *capsys.readouterr(), *bundle])
    assert [value for value in values if value in everything] == []

    def replay(more_env):
        given = settings | {"env": settings["env"] + more_env}
        return audit(
            "replay", done.out, "--repo", repo, *(f"--{name}={text}" for name, text in given.items())
        )

    assert "--env API_KEY=VALUE" in replay("").err
    said = replay(f"\nAPI_KEY={in_command}")
    assert said.code == 0, said
    assert in_command not in said.out


def test_a_patch_that_holds_a_secret_of_the_settings_is_blocked(fix):
    leak = call("run_bash", command="echo $NPM_TOKEN > token.txt")
    done = fix(leak, say("Done."), say("Done."), env=f"NPM_TOKEN={VALUE}", sandbox="bubblewrap")
    assert done.outcome == "blocked"
    assert not [path.name for path in done.out.iterdir() if VALUE in path.read_text()]
