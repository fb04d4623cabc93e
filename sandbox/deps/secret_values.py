"""Picks the values of credentials out of a script, a setting or a configuration file."""

import os
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote

from sandbox.deps.key_shapes import key_shapes_in
from sandbox.deps.secret_text import looks_secret

LONG = 12  # a value of this length does not turn up in a text by chance

# Whatever follows one of these names is a secret. A `CACHE_KEY` or an `AUTH` is one only if it is long.
_SURELY_SECRET = re.compile(
    r"(?i)(?:token|secret|password|passwd|passphrase|(?<![a-z])pass|_pwd|(?:api|access|private|secret)[_-]?key)$"
)
_AN_OPTION = re.compile(
    r"(?i)[_.-](?:algorithm|backends?|class|domain|enabled|format|host|length|mode|model|port|prefix|provider"
    r"|timeout|ttl|user|username)$"
)
_AN_ADDRESS = re.compile(r"(?i)(?<!webhook)[_.-](?:url|uri|endpoint)$")
_LOOPBACK = re.compile(r"[\w+.:-]+://(?:\S*@)?(?:localhost|127\.0\.0\.1|\[::1\])(?![\w.-])")
_REFERENCE = re.compile(r"""\$\w+["']?$|\$[({]|`|\{\{|~/|\.\.?/""")

_NAME = r"(?<![\w.-])-*+(?P<name>\w[\w.-]{1,80}+)"
_QUOTED = r"""(?P<quote>["'])(?P<quoted>(?>(?!(?P=quote)).){1,4096}+)(?P=quote)"""
_WORD = r"""(?P<bare>[^\s"';&|<>()]++)"""
_ASSIGNMENTS = tuple(
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        # TOKEN="...", "token": "...", env["TOKEN"] = '...'
        rf"""{_NAME}["'\]]{{0,2}}[ \t]*+(?::=|=>|=|:)[ \t]*+{_QUOTED}""",
        # TOKEN=..., --token=..., ?token=..., and a header such as `Authorization: Bearer ...`
        rf"{_NAME}(?:=|:[ \t]++(?:(?i:bearer|basic|token) )?){_WORD}",
        # A line of an INI or a properties file
        rf"^[ \t]*+{_NAME}[ \t]++=[ \t]*+{_WORD}[ \t\r]*$",
        r"<(?P<name>[\w.-]{2,80}+)>(?P<bare>[^<\s]++)</",
        # --token ..., and npm config set //host/:_authToken ...
        rf"(?i)(?:\s--(?!no-)|\bconfig (?:set )?(?>-\S++ )*+\S*?)"
        rf"(?P<name>[\w-]{{0,40}}(?:token|password|secret|api-?key)) ++(?!-)(?:{_QUOTED}|{_WORD})",
    )
)
# Passwords are often pasted unescaped, so one may hold `@` and `/`. After digits, `/` begins a path.
_URL_USER = re.compile(
    r"""(?P<scheme>[\w+.-]{1,20}+)://(?P<user>[^\s/:"']{0,300})"""
    r"""(?::(?!\d+[/?,])(?P<password>[^\s"'@]{0,300}+(?:@[^\s"'/,]{0,300})?))?@(?=[\w\[$])"""
)
# Commands that take a password by its position.
_ARGUMENT = re.compile(
    r"(?:\s(?:-u|--user)[ =][\"']?[\w.@-]{1,100}+:|\b(?:login|sshpass)\b.{0,200}? -p +|\bcargo login +"
    r"|\bconfig (?>-\S++ )*+(?:http-basic\.\S++ \S++|(?:pypi-token|github-oauth|gitlab-token|bearer)\.\S++) +"
    r"|\bbundle config (?:set )?(?>-\S++ )*+(?:https://)?(?>[\w-]++\.)++(?:com|org|io|net|dev)\b\S*+ +)"
    r"""["']?(?P<password>[^\s"'-][^\s"']*+)"""
)


class Credential(NamedTuple):
    value: str
    name: str = ""  # the variable or option that it is given to, if any
    before: str = ""  # the text that marks it as a credential, such as `TOKEN=`
    local: bool = False  # it is in a URL of the loopback


def credentials_in(text: str) -> Iterator[Credential]:
    """Yield the values of secret-looking names, the passwords in URLs, and keys of a well-known shape."""
    for pattern in _ASSIGNMENTS:
        for found in pattern.finditer(text):
            group = "quoted" if found.groupdict().get("quoted") else "bare"
            if is_secret_value(found["name"], found[group]):
                yield Credential(found[group], found["name"], text[found.start("name") : found.start(group)])
    # A query is one word with the name before it, as in URL=https://host/?token=...
    for found in re.finditer(r"""[?&;](\w{2,80}+)=([^\s"';&]++)""", text):
        if is_secret_value(found[1], found[2]):
            yield Credential(found[2], found[1], f"{found[1]}=")
    yield from (each for each in _passwords(text) if len(each.value) >= 4 and not _is_reference(each.value))
    yield from map(Credential, key_shapes_in(text))


def is_secret_value(name: str, value: str) -> bool:
    """Whether the whole value of this variable or option is a credential."""
    if not looks_secret(name) or _AN_OPTION.search(name) or _is_reference(value):
        return False
    if "://" in value and (_AN_ADDRESS.search(name) or _LOOPBACK.match(value)):
        return False
    return len(value) >= (4 if _SURELY_SECRET.search(name) else LONG)


def is_distinctive(value: str) -> bool:
    """Whether a text that holds the value must have got it from the secret. A word or a number need not."""
    if len(value) >= LONG:
        return True
    return len(value) >= 6 and not re.fullmatch(r"[A-Z]?[a-z_ -]+|[A-Z_]+|[\d.]+", value)


def looks_random(word: str) -> bool:
    """Whether a long word switches between letters and digits as often as a generated key does."""
    parts = re.findall(r"[A-Za-z0-9]{8,}", word)
    switches = sum(one.isdigit() != other.isdigit() for part in parts for one, other in pairwise(part))
    return len(word) >= LONG and switches >= 4


def _passwords(text: str) -> Iterator[Credential]:
    for found in _URL_USER.finditer(text):
        local, user = bool(_LOOPBACK.match(text, found.start())), found["user"]
        if password := found["password"]:
            for form in dict.fromkeys((password, unquote(password))):
                yield Credential(form, before=f"{user}:", local=local)
        is_alone = not password and "http" in found["scheme"] and len(user) >= LONG
        if is_alone or looks_random(user):  # a token in place of the user's name
            yield Credential(user, before="://", local=local)
    for found in _ARGUMENT.finditer(text):
        yield Credential(found["password"], before=text[found.start() : found.start("password")])


def _is_reference(value: str) -> bool:
    """Whether the value only says where the credential is: in a variable, a command's output or a file."""
    return bool(_REFERENCE.match(value)) or (os.path.isabs(value) and os.path.exists(value))
