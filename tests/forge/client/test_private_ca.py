"""Enterprise Server, or a proxy, with a certificate from a private authority."""

import ssl
import subprocess
from pathlib import Path

import pytest
from requests.utils import DEFAULT_CA_BUNDLE_PATH

from tests.doubles.github import GitHubDouble


@pytest.fixture
def github(tmp_path, repo):
    certificate, key = tmp_path / "ca.pem", tmp_path / "ca.key"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    command += " -addext subjectAltName=IP:127.0.0.1 -addext keyUsage=digitalSignature,keyCertSign"
    subprocess.run([*command.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with GitHubDouble(tmp_path, repo, enterprise=True, tls=tls) as double:
        yield double


def test_ssl_cert_file_is_enough_for_the_api_and_for_git(action, github, tmp_path, monkeypatch, capsys):
    pull = github.add_pull("topic", {"a.py": "A = 1\n"})
    assert action.ask(pull).exit_code == 3
    assert "Set SSL_CERT_FILE" in capsys.readouterr().out

    action.environ = {"SSL_CERT_FILE": str(tmp_path / "ca.pem")}
    monkeypatch.setenv("SSL_CERT_FILE", action.environ["SSL_CERT_FILE"])
    done = action.ask(pull)
    assert done.outputs["commit"] == github.branches["topic"]
    assert Path(DEFAULT_CA_BUNDLE_PATH).read_bytes() in (done.out.parent / "authorities.pem").read_bytes()
