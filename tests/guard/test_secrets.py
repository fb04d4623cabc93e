import base64
import json
import os
from urllib.parse import quote, quote_plus

import pytest

from bot.guard.secrets import Secrets
from sandbox.errors import BadInput
from sandbox.spec import Bind, Limits, Overlay, SandboxSpec
from tests.guard.samples import words
from tests.support.repos import write

VALUE = 'made/up+va?lue "é" >>>~~~' + "0123456789" * 8
GIVEN = "given-credential-value"


@pytest.fixture
def secrets():
    return Secrets.scan({"DEPLOY_TOKEN": VALUE}, {"ANTHROPIC_API_KEY": GIVEN}, {})


class TestScan:
    @pytest.mark.parametrize(
        "name",
        words(
            "GITHUB_TOKEN INPUT_GITHUB-TOKEN AWS_SECRET_ACCESS_KEY PGPASSWORD MYSQL_PWD npm_authToken "
            "STRIPE_KEY DB_PASS GH_PAT SENTRY_DSN AZURE_CREDENTIALS ACTIONS_ID_TOKEN_REQUEST_TOKEN"
        ),
    )
    def test_a_long_value_under_a_secret_looking_name_is_known(self, name):
        assert Secrets.scan({name: "twelve-chars"}, {}, {}).names == [name]
        assert Secrets.scan({name: "eleven-char\n"}, {}, {}).names == []

    @pytest.mark.parametrize(
        "name",
        words(
            "PATH PWD OLDPWD GIT_AUTHOR_EMAIL TOKENIZERS_PARALLELISM SSH_AUTH_SOCK KEYBOARD_LAYOUT "
            "AWS_WEB_IDENTITY_TOKEN_FILE GIT_CONFIG_KEY_0 PYTHON_KEYRING_BACKEND"
        ),
    )
    def test_an_ordinary_variable_is_not(self, name):
        assert Secrets.scan({name: "some-long-ordinary-value"}, {}, {}).names == []

    def test_the_path_of_a_credential_is_not_one(self, tmp_path):
        assert Secrets.scan({"GOOGLE_APPLICATION_CREDENTIALS": str(tmp_path)}, {}, {}).names == []

    def test_a_value_in_the_base_commit_is_excused_unless_it_was_given(self):
        environ = {"A_TOKEN": "in-the-env-setting", "B_TOKEN": "in-the-base-commit", "C_TOKEN": VALUE}
        secrets = Secrets.scan(environ, {"GIVEN": GIVEN}, {"PLAIN": "in-the-env-setting"})
        secrets.excuse(lambda value: value in ("in-the-base-commit", GIVEN))
        assert secrets.names == ["A_TOKEN", "C_TOKEN", "GIVEN"]
        assert secrets.redact("in-the-base-commit") == "in-the-base-commit"

    def test_a_token_obtained_later_is_known_and_a_placeholder_is_not(self, secrets):
        secrets.add("LATER", "obtained\n")
        secrets.add("PLACEHOLDER", "dummy")
        assert secrets.redact("obtained dummy") == "[redacted LATER] dummy"


class TestRedaction:
    """secret.redacted"""

    @pytest.mark.parametrize(
        "form", [VALUE, quote(VALUE), quote(VALUE, safe=""), quote_plus(VALUE), VALUE.encode().hex()]
    )
    def test_a_value_and_its_plain_forms_are_replaced_by_its_name(self, secrets, form):
        assert secrets.redact(f"a {form}\nb") == "a [redacted DEPLOY_TOKEN]\nb"
        assert secrets.found_in(b"\xff\0" + form.encode()) == ("DEPLOY_TOKEN",)

    def test_a_value_inside_json_is_replaced(self, secrets):
        assert secrets.redact(json.dumps([VALUE])) == '["[redacted DEPLOY_TOKEN]"]'

    @pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes])
    @pytest.mark.parametrize("before", ["", "a", "ab", "x-access-token:"])
    def test_base64_is_replaced_at_any_offset_and_across_wrapped_lines(self, secrets, encode, before):
        redacted = secrets.redact(encode(f"{before}{VALUE}\n".encode()).decode())
        assert len(redacted.replace("[redacted DEPLOY_TOKEN]", "")) <= len(before) * 4 / 3 + 8

    def test_one_line_of_a_private_key_is_replaced(self):
        lines = [base64.b64encode(bytes([n]) * 48).decode() for n in (1, 2)]
        secrets = Secrets.scan(
            {"APP_PRIVATE_KEY": "\n".join(["-----BEGIN-----", *lines, "-----END-----"])}, {}, {}
        )
        assert (
            secrets.redact(f"1\t-----BEGIN-----\n3\t{lines[1]}")
            == "1\t-----BEGIN-----\n3\t[redacted APP_PRIVATE_KEY]"
        )

    def test_a_secret_that_holds_another_leaves_no_tail(self):
        secrets = Secrets.scan({"A_TOKEN": GIVEN, "B_TOKEN": GIVEN + "-and-more"}, {}, {})
        assert secrets.redact(GIVEN + "-and-more") == "[redacted B_TOKEN]"

    @pytest.mark.parametrize(
        "key",
        [
            "ghs_" + "a1" * 18,
            "github_pat_" + "A1_" * 20,
            "sk-ant-api03-" + "a-" * 30,
            "AKIA" + "A2" * 8,
            "xoxb-" + "12-a" * 8,
            "AIza" + "a" * 35,
            "npm_" + "a" * 36,
            base64.b64encode(b"x-access-token:" + b"a" * 40).decode(),
            f"-----BEGIN RSA PRIVATE KEY-----\n{'A' * 64}\n{'B' * 64}\nCC==\n-----END RSA PRIVATE KEY-----",
            f"-----BEGIN PRIVATE KEY-----\\n{'A' * 64}\\n-----END PRIVATE KEY-----",
        ],
    )
    def test_a_key_shape_leaves_logs_and_comments_but_reaches_the_model(self, secrets, key):
        assert secrets.scrub(f"a {key} b") == "a [redacted key] b"
        assert secrets.redact(key) == key

    @pytest.mark.parametrize(
        "text",
        [
            "token = next(lexer); password = os.environ['PASSWORD']",
            "task-ant-colony-optimisation-with-a-long-name, ghp_short, npm_config_registry",
            "if line == '-----BEGIN PRIVATE KEY-----':\n    continue",
            "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08 postgres://app:pw@localhost/db",
        ],
    )
    def test_ordinary_text_is_left_alone(self, secrets, text):
        assert secrets.scrub(text) == text
        assert secrets.found_in(text) == ()


class TestScreening:
    def spec(self, **parts):
        return SandboxSpec("docker", "/work", 1000, 1000, Limits(1, 1, 1, 1), "/scratch", **parts)

    def refusal(self, screen, subject):
        with pytest.raises(BadInput) as caught:
            screen(subject)
        assert GIVEN not in str(caught.value)
        assert "ANTHROPIC_API_KEY" in caught.value.what
        return caught.value.what

    def test_a_prompt_with_a_secret_is_refused(self, secrets):
        secrets.screen_prompt("Keep the API key secret.")
        assert "secret.prompt" in self.refusal(secrets.screen_prompt, f"Use {GIVEN}.")

    def test_a_sandbox_whose_variables_or_services_hold_a_secret_is_refused(self, secrets):
        secrets.screen(self.spec(env={"API_KEY": "made-up-for-the-tests"}))
        assert "secret.sandbox" in self.refusal(secrets.screen, self.spec(env={"URL": f"db://u:{GIVEN}@h"}))
        self.refusal(secrets.screen, self.spec(services=(f"postgres PASSWORD={GIVEN}",)))

    def test_env_passes_on_a_secret_of_the_job_and_never_the_runs_own_key(self):
        env = {"NPM_TOKEN": VALUE, "API_KEY": GIVEN}
        secrets = Secrets.scan({"DEPLOY_TOKEN": VALUE}, {"ANTHROPIC_API_KEY": GIVEN}, env)
        secrets.screen(self.spec(env={"NPM_TOKEN": VALUE}))
        self.refusal(secrets.screen, self.spec(env=env))

    def test_a_mount_that_holds_a_secret_is_refused_by_its_file(self, secrets, tmp_path):
        stored = tmp_path / "deep/er/config"
        stored.parent.mkdir(parents=True)
        stored.write_bytes(b"extraheader = basic " + base64.b64encode(f"x-access-token:{GIVEN}".encode()))
        for mounted in (
            {"binds": (Bind(tmp_path, "/data"),)},
            {"binds": (Bind(stored, "/config"),)},
            {"overlays": (Overlay((tmp_path,), tmp_path / "upper", tmp_path, "/work/.venv"),)},
        ):
            assert str(stored) in self.refusal(secrets.screen, self.spec(**mounted))

    def test_a_mount_that_the_user_named_is_searched_in_depth(self, secrets, tmp_path):
        write(tmp_path, {**{f"row-{n}": "" for n in range(200)}, "deep/dump.sql": " " * 100_000 + GIVEN})
        assert "dump.sql" in self.refusal(
            secrets.screen, self.spec(binds=(Bind(tmp_path, "/d", named=True),))
        )

    def test_a_credential_file_that_the_sandbox_sees_empty_passes(self, secrets, tmp_path):
        write(tmp_path, {"venv/pip.conf": GIVEN, "upper/pip.conf": "", "empty": ""})
        binds = (Bind(tmp_path / "venv", "/venv"), Bind(tmp_path / "empty", "/venv/pip.conf"))
        overlay = Overlay((tmp_path / "venv",), tmp_path / "upper", tmp_path, "/work/.venv")
        assert secrets.screen(self.spec(binds=binds, overlays=(overlay,))) is None

    def test_a_mount_with_a_pipe_and_a_link_that_leads_out_of_it_passes(self, secrets, tmp_path):
        (tmp_path / "unmounted").write_text(GIVEN)
        (data := tmp_path / "data").mkdir()
        (data / "link").symlink_to(tmp_path / "unmounted")
        os.mkfifo(data / "pipe")
        assert secrets.screen(self.spec(binds=(Bind(data, "/data"),))) is None
