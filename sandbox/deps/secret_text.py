"""Recognizes a credential in a script or a configuration file, without knowing its value."""

import re

from sandbox.deps.key_shapes import without_key_shapes

_SECRET_NAME = re.compile(
    r"(?:TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|APIKEY|(?:ACCESS|PRIVATE|SECRET)KEY)S?(?![A-Z])"
    r"|(?<![A-Z])(?:KEYS?|PASS|PAT|AUTH|AUTHORIZATION|CREDS|COOKIE|JWT|DSN|WEBHOOK|CONNECTION_STRING)(?![A-Z])"
    r"|_PWD$"
)
_ABOUT_A_SECRET = re.compile(r"_(?:FILE|PATH|DIR|SOCK|NAME|TYPE|METHOD)$|^GIT_CONFIG_KEY_")

_NAME = r"(?<![\w-])(?P<name>[\w-]{3,80}+)"
_LITERAL = r"""(?P<value>[^\s"'`$(){}<>\[\]\\;]{12,}+)"""
_ASSIGNMENTS = tuple(
    re.compile(pattern)
    for pattern in (
        # In any language: TOKEN = "...", "token": "...", env["TOKEN"] = '...'
        rf"""{_NAME}["'\]}}]{{0,2}}[ \t]*+(?::=|=>|=|:)[ \t]*+(?P<quote>["']){_LITERAL}(?P=quote)""",
        # In a shell: TOKEN=..., ${TOKEN:-...}, and a header such as `Authorization: Bearer ...`
        rf"""{_NAME}(?:=|:[-=]|: (?:(?i:bearer|basic|token) )?){_LITERAL}(?![(\[{{$])""",
        # As an argument: --token ..., setenv TOKEN ..., set -x TOKEN ...
        rf"""(?:\s--|\bsetenv |\bset -\w{{1,3}} )(?P<name>[\w-]{{3,80}}+) ["']?{_LITERAL}""",
    )
)
_PASSWORDS = (
    re.compile(r"://[^\s/:@]{1,100}+:[^\s/@$%{<*]{6,}+@"),
    re.compile(r"""\s(?:-u|--user) ["']?[\w.@-]{1,100}+:[^\s"'$]{12}"""),
)
# A path, an option, or a name in code, such as `args.api_token,` or `GITHUB_TOKEN`.
_NOT_A_VALUE = re.compile(r"[/~%-].*|\.\.?/.*|[A-Za-z_]+(?:\.[A-Za-z_]+)+,?|[A-Z]+(?:_[A-Z]+)+,?|[a-z_]+,")


def looks_secret(name: str) -> bool:
    name = name.upper().replace("-", "_")
    return bool(_SECRET_NAME.search(name)) and not _ABOUT_A_SECRET.search(name)


def holds_credential(text: str) -> bool:
    """Whether the text has a well-known kind of key, a password in a URL, or a long value for a secret."""
    if without_key_shapes(text) != text or any(pattern.search(text) for pattern in _PASSWORDS):
        return True
    return any(
        looks_secret(found["name"]) and found["name"] != "key" and not _NOT_A_VALUE.fullmatch(found["value"])
        for pattern in _ASSIGNMENTS
        for found in pattern.finditer(text)
    )
