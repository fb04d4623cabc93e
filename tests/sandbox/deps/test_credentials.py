"""Which files and scripts count as holding a credential, each beside a look-alike that does not."""

import os

import pytest

from sandbox.deps.credential_search import find_credentials
from sandbox.deps.secret_text import holds_credential
from tests.support.repos import write

VALUE = "made-up-4f9a1c7e2b"
KEY = f"-----BEGIN EC PRIVATE KEY-----\n{'A' * 64}\n-----END EC PRIVATE KEY-----\n"
CERTIFICATE = KEY.replace("EC PRIVATE KEY", "CERTIFICATE")
SITE = "lib/python3.12/site-packages"


@pytest.mark.parametrize(
    "line",
    [
        f"export DEPLOY_TOKEN={VALUE}",
        f'TOKEN="{VALUE}" ./deploy',
        f"api_key = '{VALUE}'",
        f'os.environ["DB_PASSWORD"] = "{VALUE}"',
        f'const config = {{ "clientSecret": "{VALUE}" }}',
        f': "${{GH_TOKEN:-{VALUE}}}"',
        f'curl -H "Authorization: Bearer {VALUE}" localhost',
        f"curl -u me:{VALUE} localhost",
        f"tool login --token {VALUE}",
        f"set -gx NPM_TOKEN {VALUE}",
        f"psql postgres://me:{VALUE}@localhost/db",
        "gh auth login <<< ghp_" + "a" * 36,
    ],
)
def test_a_script_that_states_a_credential_is_recognized(line):
    assert holds_credential(f"#!/bin/sh\r\n{line}\r\n")


@pytest.mark.parametrize(
    "line",
    [
        'export TOKEN="$(pass show deploy/production)"',
        "TOKEN=$DEPLOYMENT_ACCESS_TOKEN",
        "TOKEN_FILE=deploy-token-production.txt",
        "SSH_KEY=~/.ssh/id_ed25519_deploy",
        "token = self.tokenizer.next_token()",
        "connect(password=arguments.password)",
        "connect(token=personal_access_token, retries=2)",
        'token_variable = "GITHUB_ACCESS_TOKEN"',
        'column = {"key": "user_cpu_percentage"}',
        'echo "password: at least twelve letters"',
        "git clone https://me:$TOKEN@localhost/repo",
        "PASSWORD=short",
    ],
)
def test_a_script_that_only_handles_a_credential_is_not(line):
    assert not holds_credential(f"#!/bin/sh\n{line}\n")


HELD = {
    "server/deep/.env.production": "x",
    "server/.envrc": "x",
    "server/prod.env": f"API_TOKEN={VALUE}",
    "id_rsa": "x",
    "keys/deploy.production": KEY,
    "keys/windows.pem": KEY.replace("\n", "\r\n").encode("utf-16"),
    "keys/signing.p12": b"\0\1",
    "service-account-prod.json": "x",
    "project-1a2b.json": '{"type": "service_account"}',
    "firebase.json": '{"key": "' + KEY.replace("\n", "\\n") + '"}',
    ".aws/credentials": "x",
    "conf/settings.xml": "x",
    "conda-meta/state": "x",
    "a/b/c/clone/.git/config": "extraheader = x",
    "node_modules/a/node_modules/b/.npmrc": "x",
    "node_modules/a/test/.env": "x",
    "node_modules/a/lib/deploy.pem": KEY,
    "node_modules/test-tools/id_rsa": "x",
    "node_modules/a/auth.json": f'{{"token": "{VALUE}"}}',
    f"{SITE}/mine/added-later.pem": KEY,
    f"{SITE}/mine/.env": "x",
    "tests/key.pem": KEY,
}
KEPT = {
    "id_rsa.pub": "x",
    "go.env": "GOTOOLCHAIN=auto",
    "ssl/cacert.pem": CERTIFICATE,
    "truststore.jks": b"\0\1",
    "locales/de/auth.json": '{"login": "Anmelden"}',
    "debug/credentials": b"\x7fELF\0",
    "parser.py": f'EXAMPLE = """{KEY}"""',
    "npm/.npmrc": "",
    "open/.git/config": "url = ssh://git@localhost/open",
    "node_modules/a/test/fixtures/key.pem": KEY,
    "node_modules/@scope/server/certs/localhost.key": KEY,
    "node_modules/api/schemas/auth.json": '{"type": "object"}',
    "lib/python3.12/test/certdata/keycert.pem": KEY,
    "src/crypto/tls/testdata/example-key.pem": KEY,
    f"{SITE}/mine/server.pem": KEY,
    f"{SITE}/mine-1.dist-info/RECORD": "mine/server.pem,sha256=x,1\nmine/.env,,\n",
}


def found_in(folder):
    return {os.path.relpath(held.path, folder): held.stand_in for held in find_credentials(folder)}


def test_credential_files_are_found_at_any_depth_and_what_packages_need_is_not(tmp_path):
    write(tmp_path, HELD | KEPT)
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to(tmp_path)
    assert found_in(tmp_path).keys() == HELD.keys()


def test_a_file_that_changes_is_read_again(tmp_path):
    write(tmp_path, {"a/notes": "words"})
    assert not found_in(tmp_path)
    while (tmp_path / "a").stat().st_ctime_ns >= (tmp_path / "a/notes").stat().st_ctime_ns - 20_000_000:
        write(tmp_path, {"a/notes": KEY})  # until the file system's coarse clock has moved
    write(tmp_path, {"a/.env": "x"})
    assert found_in(tmp_path).keys() == {"a/notes", "a/.env"}


def test_files_that_a_tool_must_parse_keep_all_but_their_credentials(tmp_path):
    paths = '---\nBUNDLE_PATH: "vendor/bundle"\nBUNDLE_DEPLOYMENT: "true"\n'
    files = {
        ".bundle/config": f'\ufeff{paths}BUNDLE_GEMS__EXAMPLE__TEST: "me:pw"\n'.replace("\n", "\r\n"),
        "plain/.bundle/config": paths,
        "bin/activate": f"export PATH\nexport API_TOKEN={VALUE}\n",
        "bin/activate.fish": "set -gx VIRTUAL_ENV /some/where/else\n",
        "conf/settings.xml": "x",
        "conda-meta/state": "x",
    }
    write(tmp_path, files)
    assert found_in(tmp_path) == {
        ".bundle/config": paths.encode(),
        "bin/activate": b"export PATH\n:\n",
        "conf/settings.xml": b"<settings/>\n",
        "conda-meta/state": b"{}\n",
    }
