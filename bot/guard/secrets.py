"""Known secrets: found once at the start, then kept out of the sandbox and out of all outgoing text.

A secret that the settings hand to the sandbox goes in, and is kept out of outgoing text like the others.
"""

import base64
import json
import os
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self
from urllib.parse import quote, quote_plus

from bot.guard import mounts
from bot.guard.rules import Rule
from bot.guard.setting_secrets import SettingSecrets
from sandbox.deps.key_shapes import key_lines, without_key_shapes
from sandbox.deps.secret_text import looks_secret
from sandbox.deps.secret_values import LONG, is_distinctive, is_secret_value
from sandbox.errors import BadInput
from sandbox.spec import SandboxSpec

MIN_GIVEN = 8  # a shorter credential is a placeholder for a gateway, such as "dummy"


def _unwrapped(text: str) -> str:
    """Remove line ends. Encoders wrap their output, so a secret can span lines."""
    return text.replace("\n", "").replace("\r", "")


def _base64_cores(data: bytes) -> Iterator[str]:
    """Yield the base64 characters that depend only on `data`, for each of its three possible offsets."""
    for offset in range(3):
        encoded = base64.b64encode(bytes(offset) + data).decode()
        core = encoded[(offset * 8 + 5) // 6 : (offset + len(data)) * 8 // 6]
        yield from (core, core.replace("+", "-").replace("/", "_"), quote(core, safe=""))


def _forms(value: str) -> set[str]:
    data = os.fsencode(value)
    in_urls = {quote(data), quote(data, safe=""), quote_plus(data)}
    forms = {value, json.dumps(value)[1:-1], data.decode("latin-1"), data.hex(), data.hex().upper(), *in_urls}
    forms |= {re.sub("%..", lambda escape: escape[0].lower(), form) for form in in_urls}
    return {_unwrapped(form) for form in (*forms, *_base64_cores(data), *key_lines(value))}


@dataclass(frozen=True)
class _Secret:
    name: str
    value: str = field(repr=False)
    given: bool = False  # one of the harness's own credentials
    passed: bool = False  # the settings hand it to the sandbox


@dataclass(frozen=True)
class _Short:
    """A short secret of the settings. Ordinary text may hold it too, so it only leaves logs and comments."""

    name: str
    value: str = field(repr=False)
    before: str  # what precedes it in its setting
    common: bool = False  # the repository has this word, so it is a secret only after `before`

    def scrub(self, text: str) -> str:
        start = f"(?<={re.escape(self.before)})" if self.common else r"(?<!\w)"
        return re.sub(rf"{start}{re.escape(self.value)}(?!\w)", lambda _: _mark(self.name), text)


def _in_environ(environ: Mapping[str, str], settings: Sequence[str], dummies: set[str]) -> Iterator[_Secret]:
    """Yield each long value of a secret-looking variable. One that a setting repeats is judged as theirs."""
    for name in sorted(filter(looks_secret, environ)):
        value = environ[name].strip()
        if len(value) < LONG or (os.path.isabs(value) and os.path.exists(value)):
            continue
        if not any(value in text for text in settings):
            yield _Secret(name, value)
        elif is_secret_value(name, value) and value not in dummies:
            yield _Secret(name, value, passed=True)


def _mark(name: str) -> str:
    return f"[redacted {name}]"


class Secrets:
    """The known secrets, with methods to find and redact them. Safe to share between threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._known: tuple[_Secret, ...] = ()
        self._short: tuple[_Short, ...] = ()
        self._forms: tuple[tuple[str, str], ...] = ()  # with the secret's name, longest first
        self._screening = threading.Lock()  # sandboxes start together, and share their mounts
        self._screened: set[mounts.Mounted] = set()

    @classmethod
    def scan(
        cls,
        environ: Mapping[str, str],
        credentials: Mapping[str, str],
        env: Mapping[str, str],
        settings: Mapping[str, str] = {},
    ) -> Self:
        """Collect the `credentials`, and the secrets in `environ`, in `env` and in the other `settings`."""
        secrets, written = cls(), SettingSecrets(env, settings)
        for name, value in credentials.items():
            secrets.add(name, value)
        scanned = _in_environ(environ, (*env.values(), *settings.values()), written.dummies)
        found = written.found.items()
        passed = (
            _Secret(name, each.value, passed=True) for name, each in found if is_distinctive(each.value)
        )
        secrets._set_known(*secrets._known, *scanned, *passed)
        secrets._short = tuple(
            _Short(name, each.value, each.before) for name, each in found if len(each.value) < LONG
        )
        return secrets

    @property
    def names(self) -> list[str]:
        return sorted({secret.name for secret in self._known} | {short.name for short in self._short})

    def add(self, name: str, value: str) -> None:
        """Add one of the harness's own credentials. `excuse` never removes it."""
        if len(value.strip()) >= MIN_GIVEN:
            with self._lock:
                self._set_known(*self._known, _Secret(name, value.strip(), given=True))

    def excuse(self, in_base: Callable[[str], bool]) -> None:
        """Forget scanned values that appear in the base commit: they are test data, and stay editable."""
        excused = {secret for secret in self._known if not secret.given and in_base(secret.value)}
        self._short = tuple(replace(short, common=in_base(short.value)) for short in self._short)
        with self._lock:
            self._set_known(*(secret for secret in self._known if secret not in excused))

    def _set_known(self, *known: _Secret) -> None:
        names = {form: secret.name for secret in reversed(known) for form in _forms(secret.value)}
        self._known = known
        self._forms = tuple(sorted(names.items(), key=lambda item: (-len(item[0]), item[0])))

    def _present(self, text: str) -> list[tuple[str, str]]:
        unwrapped = _unwrapped(text)
        return [(form, name) for form, name in self._forms if form in unwrapped]

    def found_in(self, data: bytes | str) -> tuple[str, ...]:
        """Return the names of the secrets that `data` holds, in any of their forms."""
        text = data.decode("latin-1") if isinstance(data, bytes) else data
        return tuple(sorted({name for _, name in self._present(text)}))

    def redact(self, text: str) -> str:
        """Replace only known values, so that the model can still match a test's made-up key."""
        for form, name in self._present(text):
            text = _mark(name).join(re.split(r"[\r\n]*+".join(map(re.escape, form)), text))
        return text

    def scrub(self, text: str) -> str:
        """Replace known values and whatever is shaped like a key: for logs and comments."""
        text = self.redact(text)
        for short in self._short:
            text = short.scrub(text)
        return without_key_shapes(text)

    def restore(self, text: str) -> str:
        """Put the settings' own secrets back into a redacted text. The sandbox gets those in any case."""
        values = {short.name: short.value for short in self._short}
        values |= {secret.name: secret.value for secret in self._known if secret.passed}
        for name, value in values.items():
            text = text.replace(_mark(name), value)
        return text

    def screen_prompt(self, text: str) -> None:
        if names := self.found_in(text):
            raise BadInput(
                f"The model's prompt would hold the value of {', '.join(names)} ({Rule.SECRET_PROMPT}).",
                "Unset the variable for this step, or give it a made-up value.",
            )

    def screen(self, spec: SandboxSpec) -> None:
        """Refuse a sandbox that would be handed a secret, other than one that the settings pass to it."""
        kept_out = Secrets()
        kept_out._set_known(*(secret for secret in self._known if not secret.passed))
        for name, value in spec.env.items():
            kept_out._keep_out(
                value, f"its variable {name}", "Give it a made-up value in `env`, or leave it out."
            )
        for service in spec.services:
            kept_out._keep_out(
                service, "one of its services", "Give the service a made-up value in `services`."
            )
        with self._screening:
            for mount in mounts.mounted(spec):
                if kept_out._known and mount not in self._screened:
                    kept_out._screen_mount(mount, spec)
                    self._screened.add(mount)

    def _screen_mount(self, mount: mounts.Mounted, spec: SandboxSpec) -> None:
        kind, fix = "ignored", "Remove the value from that file, or the file itself, before Glovebox runs."
        if mount.named:
            kind, fix = "mounted", "Remove that file before Glovebox runs, or leave it out of `mounts`."
        elif not mount.ignored:
            kind = "mounted"
        for path, content in mounts.small_files(mount, spec):
            if names := self.found_in(content):
                raise self._refusal(names, f"the {kind} file {mounts.users_file(mount, path)}", fix)
        if mount.ignored and (found := self._search_whole(mount, spec)):
            path, name = found
            raise self._refusal([name], f"the {kind} file {mounts.users_file(mount, path)}", fix)

    def _search_whole(self, mount: mounts.Mounted, spec: SandboxSpec) -> tuple[str, str] | None:
        """Return a file of the mount that holds a secret, and the secret's name."""
        plain, encoded = {}, {}
        for secret in self._known:
            for form in (secret.value, *key_lines(secret.value)[:1]):
                plain[os.fsencode(form)] = secret.name
            for form in _base64_cores(os.fsencode(secret.value)):
                encoded[form.encode()] = secret.name
        found = mounts.first_holder(
            os.path.realpath(mount.source), plain, encoded, mounts.covered(mount, spec)
        )
        if found is None:
            return None
        return found[0], (encoded | plain)[found[1]]

    def _keep_out(self, data: bytes | str, where: str, fix: str) -> None:
        if names := self.found_in(data):
            raise self._refusal(names, where, fix)

    def _refusal(self, names: Iterable[str], where: str, fix: str) -> BadInput:
        what = f"The sandbox would get the value of {', '.join(names)} in {where} ({Rule.SECRET_SANDBOX})."
        return BadInput(self.redact(what), fix)
