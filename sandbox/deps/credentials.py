"""Decides whether one file of an install or an ignored folder is a credential file."""

import os
import re
from contextlib import suppress
from pathlib import PurePosixPath

from sandbox.deps.host_view import HeldBack
from sandbox.deps.names import Names
from sandbox.deps.packaged import in_package, is_sample
from sandbox.deps.secret_text import holds_credential

_MOST_BYTES = 64_000

# Tools keep passwords in these, and no package needs one to work.
SETTINGS = Names("""
    .env* .npmrc npmrc .yarnrc .yarnrc.yml pip.conf pip.ini uv.toml .pypirc .condarc condarc conda-meta/state
    .netrc _netrc .git-credentials .pgpass .my.cnf .dockercfg .docker/config.json .kube/config .s3cfg .boto
    .vault-token .sentryclirc credentials.toml auth.toml gha-creds-*.json *.tfstate *.tfstate.backup
    conf/settings.xml .m2/settings.xml settings-security.xml
""")
_KEYS = Names("id_rsa id_dsa id_ecdsa id_ed25519 master.key *.ppk *.p12 *.pfx *.jks *.keystore")
_CERTIFICATES = Names("*trust* *cacert*")
_ACCOUNTS = Names("""
    service-account*.json service_account*.json serviceAccount*.json client_secret*.json
    application_default_credentials.json kubeconfig
""")
# Inside a package these are as likely to be ordinary data, so there the content decides.
LIKELY = Names("""
    credentials credentials.json auth.json secrets.json secrets.yml secrets.yaml secrets.toml
    settings.xml .htpasswd
""")
_TRANSLATIONS_AND_RESOURCES = frozenset(("locale", "locales", "i18n", "lang", "translations", "xml"))
_POSSIBLE = Names("*.env *.tfvars gradle.properties nuget.config NuGet.Config .cargo/config* .gemrc")
# People export tokens in these. The rest of the script is needed.
_ACTIVATION = Names("bin/activate bin/activate.* bin/postactivate activate.d/*")
_GIT_CONFIG = Names(".git/config .git/modules/*/config")
BUNDLER_CONFIG = Names(".bundle/config")

GIT_TOKEN = re.compile(r"(?i)extraheader|https?://[^/\s]+@")
_PEM_KEY = re.compile(r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:[\r\n]|\\[rn])")
_ACCOUNT = re.compile(r'"type"\s*+:\s*+"(?:service_account|authorized_user)"')
_XML_PASSWORD = re.compile(r'<password>[^$<]|key="(?:ClearText)?Password"')
# Bundler keeps a password under its host's name, so only these settings are known to be safe.
BUNDLER_SETTINGS = (
    *("BUNDLE_PATH", "BUNDLE_PATH__SYSTEM", "BUNDLE_GEMFILE", "BUNDLE_BIN", "BUNDLE_CACHE_PATH"),
    *("BUNDLE_DEPLOYMENT", "BUNDLE_FROZEN", "BUNDLE_WITH", "BUNDLE_WITHOUT", "BUNDLE_ONLY", "BUNDLE_JOBS"),
    *("BUNDLE_DISABLE_SHARED_GEMS", "BUNDLE_FORCE_RUBY_PLATFORM"),
)
# Code, documents and binary formats. They are most of an install, and are not opened.
_NOT_KEYS = frozenset(
    """
    py pyi pyc pyo pyx pxd typed js cjs mjs jsx ts cts mts tsx map flow vue rb rbs ri php pm pod pl go rs java
    kt c cc cpp h hh hpp inc s cmake o a d so dll exe node wasm class jar rlib rmeta md markdown rst html css
    scss less svg png gif jpg ico woff woff2 ttf mo po gz zip whl
    """.split()  # noqa: SIM905
)


def is_candidate(name: str) -> bool:
    """Whether a file of this name needs `examine`."""
    stem, _, ending = name.rpartition(".")
    return not stem or ending not in _NOT_KEYS or name.startswith(".env")


def examine(path: str, inner: str) -> HeldBack | None:
    """Return why a regular file is held back, or None. `inner` is its path from the searched folder on."""
    if SETTINGS.match(path):
        return _whole(path, "a tool's settings, which may hold passwords")
    text = small_text(path)
    if BUNDLER_CONFIG.match(path):
        safe = [line for line in text.splitlines() if line.partition(":")[0] in ("---", *BUNDLER_SETTINGS)]
        return _partly(path, text, safe, "Bundler's settings, other than its paths and groups")
    if _ACTIVATION.match(path) and not _has_private_key(text):
        # `:` does nothing, and keeps a block that held only this line valid.
        lines = [":" if holds_credential(line) else line for line in text.splitlines()]
        return _partly(path, text, lines, "the lines of an activation script that set a credential")
    reason = _reason(inner, text)
    if reason and not is_sample(inner):
        return _whole(path, reason)
    return None


def _reason(inner: str, text: str) -> str | None:
    if _ACCOUNTS.match(inner) or _ACCOUNT.search(text):
        return "an account's credentials"
    if (_KEYS.match(inner) and not _CERTIFICATES.match(inner)) or _has_private_key(text):
        return "a private key"
    if _GIT_CONFIG.match(inner) and GIT_TOKEN.search(text):
        return "a clone's configuration, with a token"
    if LIKELY.match(inner):
        is_data = in_package(inner) or _TRANSLATIONS_AND_RESOURCES.intersection(PurePosixPath(inner).parts)
        if text and not is_data:
            return "a credential file"
    elif not _POSSIBLE.match(inner):
        return None
    if holds_credential(text) or _XML_PASSWORD.search(text):
        return "a configuration file with a credential"
    return None


def _has_private_key(text: str) -> bool:
    return (
        bool(_PEM_KEY.search(text)) or text.startswith("PuTTY-User-Key-File-") or "AGE-SECRET-KEY-1" in text
    )


def small_text(path: str) -> str:
    """Return a small text file's content, or "" for any other file."""
    with suppress(OSError):  # what the harness cannot read, the sandbox cannot either
        if os.path.getsize(path) <= _MOST_BYTES:
            with open(path, "rb", buffering=0) as file:
                content = file.read()
            if content.startswith((b"\xff\xfe", b"\xfe\xff")):
                return content.decode("utf-16", "replace")
            if b"\0" not in content:
                return content.decode("utf-8-sig", "replace")
    return ""


def _whole(path: str, reason: str) -> HeldBack:
    """Hold back a whole file. Maven and conda stop at an empty one, so theirs stay well-formed."""
    if path.endswith("/settings.xml"):
        return HeldBack(path, reason, b"<settings/>\n")
    if path.endswith("/conda-meta/state"):
        return HeldBack(path, reason, b"{}\n")
    return HeldBack(path, reason)


def _partly(path: str, text: str, kept: list[str], reason: str) -> HeldBack | None:
    if text and kept == text.splitlines():
        return None
    return HeldBack(path, reason, "".join(f"{line}\n" for line in kept).encode())
