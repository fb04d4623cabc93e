"""The model double behind each provider's own paths, sign-in and stream format."""

import base64
import hashlib
import hmac
import json
import re
import secrets
import struct
import zlib
from urllib.parse import parse_qs, quote, unquote, urlsplit

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.doubles.model import ModelDouble, Refused
from tests.doubles.model_rules import Signer


def _answer(http, value, status=200):
    http.respond(status, "application/json", json.dumps(value).encode())


def _without_model(body):
    """Bedrock and Vertex take the model from the path, and the version from the body."""
    request = json.loads(body)
    if "model" in request or "cache_control" in request or not request.pop("anthropic_version", None):
        raise Refused(400, "Malformed input request")
    return request


class BedrockDouble(ModelDouble):
    stream_type = "application/vnd.amazon.eventstream"
    access_key, region = "AKIADOUBLE", "eu-west-1"

    @property
    def environ(self):
        return {"ANTHROPIC_BEDROCK_BASE_URL": self.url, "AWS_REGION": self.region}

    def admit(self, http, body):
        authorization = http.headers.get("Authorization", "")
        if authorization != f"Bearer {self.key}" and not self._is_signed(http, authorization, body):
            raise Refused(403, "The request signature we calculated does not match the one you provided.")
        path = re.fullmatch(r"/model/\w+\.anthropic\.([^/]+)/invoke-with-response-stream", unquote(http.path))
        if not path:
            raise Refused(400, "The provided model identifier is invalid.")
        return _without_model(body) | {"model": path[1], "stream": True}

    def _is_signed(self, http, authorization, body):
        scope = rf"\d{{8}}/{self.region}/bedrock/aws4_request"
        found = re.fullmatch(
            rf"AWS4-HMAC-SHA256 Credential={self.access_key}/({scope}), SignedHeaders=(\S+), Signature=(\w+)",
            authorization,
        )
        if not found:
            return False
        scope, names, signature = found.groups()
        headers = "".join(f"{name}:{http.headers[name]}\n" for name in names.split(";"))
        request = "\n".join(("POST", quote(http.path), "", headers, names, hashlib.sha256(body).hexdigest()))
        digest = hashlib.sha256(request.encode()).hexdigest()
        key = f"AWS4{self.key}".encode()
        for part in (*scope.split("/"), f"AWS4-HMAC-SHA256\n{http.headers['X-Amz-Date']}\n{scope}\n{digest}"):
            key = hmac.digest(key, part.encode(), "sha256")
        return key.hex() == signature

    def error_body(self, fault):
        return {"message": fault.message}

    def encode(self, events):
        return b"".join(map(self._frame, events))

    @staticmethod
    def _frame(event):
        if event["type"] == "error":
            headers = {":message-type": "exception", ":exception-type": "throttlingException"}
            payload = {"message": event["error"]["message"]}
        else:
            headers = {":message-type": "event", ":event-type": "chunk"}
            payload = {"bytes": base64.b64encode(json.dumps(event).encode()).decode()}
        head = b"".join(
            bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
            for name, value in (headers | {":content-type": "application/json"}).items()
        )
        body = json.dumps(payload).encode()
        prelude = struct.pack(">II", 16 + len(head) + len(body), len(head))
        frame = prelude + struct.pack(">I", zlib.crc32(prelude)) + head + body
        return frame + struct.pack(">I", zlib.crc32(frame))


class VertexDouble(ModelDouble):
    """Also Google's token endpoints, for one service account and one identity pool."""

    _public_key = None

    @property
    def environ(self):
        return {
            "ANTHROPIC_VERTEX_BASE_URL": f"{self.url}/v1",
            "ANTHROPIC_VERTEX_PROJECT_ID": "calc",
            "CLOUD_ML_REGION": "global",
        }

    def service_account(self):
        key = rsa.generate_private_key(65537, 2048)
        self._public_key = key.public_key()
        pem = key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        account = {"client_email": "bot@calc.invalid", "token_uri": f"{self.url}/token"}
        return json.dumps({"type": "service_account", "private_key": pem.decode(), **account})

    def identity_pool(self):
        source = {
            "url": f"{self.url}/idtoken",
            "format": {"type": "json", "subject_token_field_name": "value"},
        }
        pool = {"audience": "calc-pool", "subject_token_type": "urn:ietf:params:oauth:token-type:jwt"}
        addresses = {"token_url": f"{self.url}/sts", "credential_source": source}
        return json.dumps({"type": "external_account", **pool, **addresses})

    def serve(self, http):
        if http.path == "/idtoken":
            return _answer(http, {"value": "the-runners-identity"})
        if http.path == "/sts":
            known = parse_qs(http.read_body().decode())["subject_token"] == ["the-runners-identity"]
            return _answer(http, {"access_token": self.key if known else "wrong", "expires_in": 3600})
        if http.path != "/token":
            return super().serve(http)
        (assertion,) = parse_qs(http.read_body().decode())["assertion"]
        try:
            jwt.decode(assertion, self._public_key, ["RS256"], options={"verify_aud": False})
        except jwt.InvalidTokenError:
            return _answer(http, {"error": "invalid_grant", "error_description": "Invalid signature."}, 400)
        return _answer(http, {"access_token": self.key, "expires_in": 3600})

    def admit(self, http, body):
        if http.headers.get("Authorization") != f"Bearer {self.key}":
            raise Refused(401, "Request had invalid authentication credentials.")
        models = "/v1/projects/calc/locations/global/publishers/anthropic/models"
        if not (path := re.fullmatch(rf"{models}/([^/]+):streamRawPredict", http.path)):
            raise Refused(404, "Publisher Model was not found.")
        return _without_model(body) | {"model": path[1]}


class FoundryDouble(ModelDouble):
    @property
    def environ(self):
        return {"ANTHROPIC_FOUNDRY_BASE_URL": f"{self.url}/anthropic/"}

    def admit(self, http, body):
        sent = (http.headers.get("x-api-key"), http.headers.get("Authorization"))
        if sent not in ((self.key, None), (None, f"Bearer {self.key}")):
            raise Refused(401, "Access denied due to invalid subscription key.")
        if http.path != "/anthropic/v1/messages":
            raise Refused(404, "Resource not found")
        return json.loads(body)


class KeylessDouble(ModelDouble):
    """Also the runner's issuer of identity tokens, and the endpoint that exchanges each of them once."""

    def __init__(self, script):
        super().__init__(script)
        self.exchanged = []
        self.issuer_failures = 0
        self._unused = set()

    @property
    def environ(self):
        return {
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_FEDERATION_RULE_ID": "fdrl_calc",
            "ANTHROPIC_ORGANIZATION_ID": "org-calc",
            "ACTIONS_ID_TOKEN_REQUEST_URL": f"{self.url}/idtoken?api-version=2.0",
            "ACTIONS_ID_TOKEN_REQUEST_TOKEN": "the-runners-request-token",
        }

    def revoke(self):
        self.key = f"sk-ant-oat01-{secrets.token_urlsafe(30)}"

    def serve(self, http):
        url = urlsplit(http.path)
        if url.path == "/idtoken":
            self._issue(http, parse_qs(url.query))
        elif url.path == "/v1/oauth/token":
            self._exchange(http, json.loads(http.read_body()))
        else:
            super().serve(http)

    def _issue(self, http, query):
        if self.issuer_failures:
            self.issuer_failures -= 1
            return _answer(http, {}, 503)
        if http.headers["Authorization"] != "Bearer the-runners-request-token" or "api-version" not in query:
            return _answer(http, {}, 401)
        token = f"{secrets.token_hex()} for {query['audience'][0]}"
        self._unused.add(token)
        return _answer(http, {"value": token})

    def _exchange(self, http, grant):
        token, rule = grant["assertion"], (grant["federation_rule_id"], grant["organization_id"])
        fresh = token in self._unused and token.endswith(" for https://api.anthropic.com")
        self._unused.discard(token)
        if not fresh or rule != ("fdrl_calc", "org-calc"):
            return _answer(http, {"error": "invalid_grant"}, 401)
        self.exchanged.append(token)
        self.revoke()
        return _answer(http, {"access_token": self.key, "token_type": "Bearer", "expires_in": 600})


class LocalDouble(ModelDouble):
    """As llama.cpp behaves: any key and model, no rules of history, no count of cache writes."""

    def admit(self, http, body):
        if http.path != "/v1/messages":
            raise Refused(404, "File Not Found")
        return json.loads(body)

    def judge(self, request):
        text = json.dumps(request)
        if '"type": "image"' in text:
            raise Refused(500, "image input is not supported", "server_error")
        if len(text) // 4 > self.context_window:
            raise Refused(
                400,
                f"request ({len(text) // 4} tokens) exceeds the available context size",
                "exceed_context_size_error",
            )
        return Signer({"messages": []}), {"input_tokens": len(text) // 4, "cache_read_input_tokens": 0}
