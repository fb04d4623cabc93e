import pytest

from bot.agent.faults import ContextOverflow
from bot.context.credentials import check_credentials, credential_values
from bot.job import Image
from bot.settings import Settings
from sandbox.errors import BadInput
from tests.doubles.model import ModelDouble, broken, call, overloaded, say
from tests.doubles.model_providers import (
    BedrockDouble,
    FoundryDouble,
    KeylessDouble,
    LocalDouble,
    VertexDouble,
)

LS = call("run_bash", command="ls")
BEDROCK = {"kind": BedrockDouble, "provider": "bedrock", "model": "global.anthropic.claude-sonnet-5-6"}
VERTEX = {"kind": VertexDouble, "provider": "vertex"}
FOUNDRY = {"kind": FoundryDouble, "provider": "foundry"}
WAYS_IN = pytest.mark.parametrize(
    ("provider", "variable", "others"),
    [
        ({"kind": ModelDouble}, "ANTHROPIC_API_KEY", {}),
        ({"kind": ModelDouble}, "ANTHROPIC_AUTH_TOKEN", {"ANTHROPIC_API_KEY": ""}),
        (BEDROCK, "AWS_BEARER_TOKEN_BEDROCK", {}),
        (BEDROCK, "AWS_SECRET_ACCESS_KEY", {"AWS_ACCESS_KEY_ID": "AKIADOUBLE", "AWS_SESSION_TOKEN": "hour"}),
        (VERTEX, "ANTHROPIC_VERTEX_ACCESS_TOKEN", {}),
        (FOUNDRY, "ANTHROPIC_FOUNDRY_API_KEY", {}),
        (FOUNDRY, "ANTHROPIC_FOUNDRY_AUTH_TOKEN", {}),
    ],
)


@pytest.fixture(autouse=True)
def no_ambient_aws(monkeypatch, tmp_path):
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


@WAYS_IN
def test_each_provider_carries_a_cached_conversation_through_faults(
    chat, no_waiting, provider, variable, others
):
    script = (LS, overloaded(), broken("error_event"), broken("cut"), say("Done."))
    talk = chat(*script, environ=lambda double: {variable: f"{double.key}\n", **others}, **provider)

    first, last = talk.step(), talk.step()

    assert (first.calls[0].arguments, last.text) == ({"command": "ls"}, "Done.")
    assert last.usage.cache_read_tokens > 0
    assert (len(talk.retries), talk.double.rejected, talk.notes) == (3, [], [])


@WAYS_IN
def test_wrong_credentials_are_reported_as_bad_input(chat, provider, variable, others):
    with pytest.raises(BadInput, match="refused the credentials"):
        chat(LS, environ={variable: "wrong", **others}, **provider).step()


def test_a_plain_id_on_bedrock_is_answered_with_the_right_form(chat):
    plain = BEDROCK | {"model": "claude-sonnet-5-6"}
    talk = chat(environ=lambda double: {"AWS_BEARER_TOKEN_BEDROCK": double.key}, **plain)

    with pytest.raises(BadInput, match=r"global\.anthropic\."):
        talk.step()


def test_bedrock_takes_a_named_profile(chat, tmp_path):
    talk = chat(LS, environ={"AWS_PROFILE": "bot"}, **BEDROCK)
    keys = f"aws_access_key_id = AKIADOUBLE\naws_secret_access_key = {talk.double.key}\n"
    (tmp_path / "credentials").write_text(f"[bot]\n{keys}")

    assert talk.step().stop == "calls"
    with pytest.raises(BadInput, match="missing"):
        chat(LS, environ={"AWS_PROFILE": "missing"}, **BEDROCK).step()


def test_vertex_signs_in_with_a_credentials_file(chat, tmp_path):
    def with_file(double):
        (tmp_path / "account.json").write_text(double.service_account())
        return {"GOOGLE_APPLICATION_CREDENTIALS": str(tmp_path / "account.json")}

    assert chat(LS, environ=with_file, **VERTEX).step().stop == "calls"

    rotated = chat(LS, environ=with_file, **VERTEX)
    rotated.double.service_account()
    with pytest.raises(BadInput, match="invalid_grant"):
        rotated.step()
    with pytest.raises(BadInput, match="No such file"):
        chat(environ={"GOOGLE_APPLICATION_CREDENTIALS": str(tmp_path / "none.json")}, **VERTEX)


def test_vertex_signs_in_by_workload_identity_as_its_github_action_sets_up(chat, tmp_path):
    def with_file(double):
        (tmp_path / "pool.json").write_text(double.identity_pool())
        return {"GOOGLE_APPLICATION_CREDENTIALS": str(tmp_path / "pool.json")}

    assert chat(LS, environ=with_file, **VERTEX).step().stop == "calls"


def test_keyless_access_exchanges_a_new_identity_token_each_time(chat):
    talk = chat(LS, LS, say("Done."), kind=KeylessDouble, environ={"ANTHROPIC_API_KEY": ""})
    talk.step(), talk.step()
    assert len(talk.double.exchanged) == 1

    talk.double.revoke()

    assert talk.step().text == "Done."
    assert len(set(talk.double.exchanged)) == 2


def test_keyless_access_outlasts_a_fault_at_the_issuer(chat, no_waiting):
    talk = chat(LS, kind=KeylessDouble)
    talk.double.issuer_failures = 2

    assert talk.step().stop == "calls"


@pytest.mark.parametrize(
    "wrong", ["ANTHROPIC_FEDERATION_RULE_ID", "ANTHROPIC_OIDC_AUDIENCE", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"]
)
def test_keyless_access_that_is_refused_is_not_retried(chat, wrong):
    talk = chat(LS, kind=KeylessDouble, environ={wrong: "other"})

    with pytest.raises(BadInput, match="Keyless access was refused"):
        talk.step()

    assert not talk.retries


def test_a_local_server_works_without_images_until_its_context_is_full(chat):
    def as_advertised(double):
        return {"ANTHROPIC_BASE_URL": f"{double.url}/v1/", "ANTHROPIC_API_KEY": "none"}

    talk = chat(LS.but(thinks=False), kind=LocalDouble, environ=as_advertised, model="qwen3:8b", price=(0, 0))
    talk.conversation.tell("", [Image("image/png", b"\x89PNG")])

    reply = talk.step()

    assert (reply.stop, reply.cost_usd, reply.usage.estimated, talk.retries) == ("calls", 0, False, [])
    talk.double.context_window = 100
    with pytest.raises(ContextOverflow):
        talk.step()


@pytest.mark.parametrize(
    ("provider", "environ", "named"),
    [
        ("anthropic", {}, "ANTHROPIC_API_KEY"),
        ("anthropic", {"ANTHROPIC_API_KEY": " \n"}, "ANTHROPIC_API_KEY"),
        ("anthropic", {"ANTHROPIC_API_KEY": "sk-ant\napi03"}, "line break"),
        ("anthropic", {"ANTHROPIC_API_KEY": "sk-ant-…"}, "no key has"),
        ("anthropic", {"ANTHROPIC_API_KEY": "k", "ANTHROPIC_BASE_URL": "localhost:11434"}, "http://"),
        ("anthropic", {"ANTHROPIC_API_KEY": "k", "ANTHROPIC_BASE_URL": "http://localhost:port"}, "http://"),
        ("anthropic", {"ANTHROPIC_FEDERATION_RULE_ID": "r"}, "ANTHROPIC_ORGANIZATION_ID"),
        ("anthropic", {"ANTHROPIC_FEDERATION_RULE_ID": "r", "ANTHROPIC_ORGANIZATION_ID": "o"}, "id-token"),
        ("bedrock", {"AWS_BEARER_TOKEN_BEDROCK": "k"}, "AWS_REGION"),
        ("bedrock", {"AWS_REGION": "r", "AWS_ACCESS_KEY_ID": "k"}, "AWS_SECRET_ACCESS_KEY"),
        ("vertex", {"CLOUD_ML_REGION": "r", "ANTHROPIC_VERTEX_PROJECT_ID": "p"}, "GOOGLE_APPLICATION"),
        ("foundry", {"ANTHROPIC_API_KEY": "k"}, "ANTHROPIC_FOUNDRY_API_KEY"),
    ],
)
def test_what_is_missing_is_named_before_any_request(provider, environ, named):
    with pytest.raises(BadInput, match=named):
        check_credentials(Settings(provider=provider), environ)


def test_credentials_are_listed_as_they_are_sent():
    environ = {"ANTHROPIC_API_KEY": "key\r\n", "AWS_SESSION_TOKEN": "", "AWS_REGION": "eu-west-1"}

    assert credential_values(environ) == {"ANTHROPIC_API_KEY": "key"}
