"""Finds the secrets that a maintainer wrote into the settings, and tells them from dummy passwords."""

import re
from collections.abc import Iterator, Mapping

from sandbox.deps.secret_values import LONG, Credential, credentials_in, is_secret_value, looks_random

_FILLERS = """
    a admin app basic change ci db dev dummy elastic example fake false for guest here it key local mariadb me
    minio mongo mssql my mysql neo4j no none not null oauth only oracle pass passw0rd passwd password postgres
    pw rabbitmq redis root sa secret strong super test testing tests the token true user x yes your
""".split()  # noqa: SIM905
_PLACEHOLDER = re.compile(rf"(?i)(?:{'|'.join(_FILLERS)}|[\W_]|\d{{1,4}}(?!\d)){{1,12}}")
_WORDS = re.compile(r"[A-Za-z][a-z_-]*\d{0,3}")
_KEY = re.compile(r"(?=.*[a-z])(?=.*[A-Z])[\w-]{16,}=*")  # a commit's hash has letters of one case
_SAYS_SO = re.compile("dummy|example|fake|password|test")


class SettingSecrets:
    """`found` holds the secrets by name. `dummies` holds the values that only stand in for one."""

    def __init__(self, env: Mapping[str, str], others: Mapping[str, str]) -> None:
        candidates = [*_in_env(env), *_in_others(others)]
        self.dummies = {each.value for each in candidates if _is_dummy(each)}
        self.found: dict[str, Credential] = {}
        for each in candidates:
            if each.value not in self.dummies and each not in self.found.values():
                name = each.name if each.name not in self.found else f"{each.name}_{len(self.found) + 1}"
                self.found[name] = each


def _in_env(env: Mapping[str, str]) -> Iterator[Credential]:
    for name, value in env.items():
        if is_secret_value(name, value.strip()) or (_KEY.fullmatch(value) and looks_random(value)):
            yield Credential(value.strip(), name, f"{name}=")
        yield from (each._replace(name=name) for each in credentials_in(value))


def _in_others(settings: Mapping[str, str]) -> Iterator[Credential]:
    """Yield each under a name that a variable can have, so that `env` can give it to a replay."""
    for setting, text in settings.items():
        for each in credentials_in(text):
            name = re.sub(r"\W", "_", each.name or f"{setting}-password").strip("_").upper()
            yield each._replace(name=name, local=each.local or setting == "services")


def _is_dummy(credential: Credential) -> bool:
    """A service lives for one sandbox, so a password for it may also be any word, or a long placeholder."""
    value, is_short = credential.value, len(credential.value) < LONG
    if _PLACEHOLDER.fullmatch(value):
        return is_short or credential.local
    is_words = credential.local and bool(_WORDS.fullmatch(value))
    return is_words and (is_short or bool(_SAYS_SO.search(value)))
