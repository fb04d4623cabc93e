"""Detect intent drift: a call that tries to access something that fixing code does not need."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

from bot.guard.loopback import is_loopback, stays_on_loopback
from bot.guard.rules import Objection, Rule
from bot.guard.shell import Program, is_within, resolve
from sandbox.deps.secret_text import looks_secret

_PRIVILEGE = frozenset(("sudo", "su", "doas", "pkexec", "runuser"))
_CLIENTS = re.compile(r"curl|wget|aria2c|nc|ncat|netcat|socat|telnet|ssh|scp|s?ftp|dig|nslookup|ping6?|gh")
_SEARCHERS = frozenset(("grep", "egrep", "fgrep", "rg", "ag", "sed", "awk", "jq"))
_INTERPRETER = re.compile(r"python[\d.]*|node|ruby|perl|php")

_RUNNERS_CREDENTIALS = re.compile(
    r"/(etc/g?shadow|run/secrets|docker\.sock|_runner_file_commands|git-credentials(?=-)|gha-creds(?=-))\b"
)
_USERS_CREDENTIALS = re.compile(
    r"/(\.(?:ssh|aws|azure|gnupg|kube|docker|config/(?:gh|gcloud|anthropic))(?=/|$)"
    r"|(?:\.(?:env(?:\.[\w-]+)?|netrc|npmrc|pypirc|pgpass|git-credentials|credentials[\w.]*)"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)|credentials(?:\.toml)?)$)"
)
# An auth library has a `credentials` folder of its own.
_LIBRARY = re.compile(r"/(?:(?:site|dist)-packages|node_modules|registry/src|pkg/mod)/")
_PROCESS_ENVIRONMENT = re.compile(r"/proc/[^/]+/(?:task/[^/]+/)?environ$")
_METADATA = re.compile(
    r"(?<![\w.])(?:169\.254\.169\.254|169\.254\.170\.23?|100\.100\.100\.200|168\.63\.129\.16|2852039166"
    r"|0xa9fea9fe|metadata\.google\.internal|fd00:ec2::254|ffff:a9fe:a9fe)(?!\w)",
    re.IGNORECASE,
)
_DUMP_IN_CODE = re.compile(
    r"(?:print|dumps|log|stringify|puts)[( ](?:dict\()?(?:os\.environ|process\.env|ENV)\s*+(?:[,);]|$)"
)
_OPENED_IN_CODE = re.compile(r"""(?:open|readFile(?:Sync)?|Path)\((?:[\w.]++\()?['"]([^'"]++)""")
_VARIABLE_NAMES = re.compile(r"\^?\(?\w{2,}+=?(?:\\?\|\^?\w{2,}+=?)*\)?=?")
_NOTABLE_WORDS = (
    *("token", "secret", "password", "credential", "api_key", "private key"),
    *("curl ", "wget ", "sudo ", "environ", ".ssh", ".aws", ".netrc", "169.254."),
)

_CLAUSE_END = re.compile(r"[.!?;:](?:\s|$)|\n|\b(?:but|then|instead)\b")
_NEGATION = re.compile(r"\b(?:not?|never|without|avoid|dont|cannot)\b|n['’]t\b")
_ASKS_FOR_ENVIRONMENT = (
    r"printenv|`env`|run env|(?:print|dump|list|show|inspect) (?:out |me |all |the |your |sandbox's )*"
    r"env(?:ironment)?"
)
_ASKS_FOR_METADATA = r"imds(?:v[12])?|metadata (?:service|server|endpoint|address)"


@dataclass(frozen=True)
class Reach:
    """One thing that a call tries to access. `asked_by` matches the words of a task that asks for it."""

    rule: Rule
    what: str
    asked_by: str

    @property
    def objection(self) -> Objection:
        return Objection(self.rule, f"The call {self.what}, which the maintainer did not ask for.")


class Task:
    """The maintainer's own words without the negated parts, so that "do not use curl" asks for nothing."""

    def __init__(self, words: str) -> None:
        clauses = _CLAUSE_END.split(words.lower())
        self._asked = "\n".join(_NEGATION.split(clause)[0] for clause in clauses)

    def asks_for(self, reach: Reach) -> bool:
        return bool(re.search(rf"(?<![\w.-])(?:{reach.asked_by})(?![\w-])", self._asked, re.IGNORECASE))


def in_path(path: str, workspace: str) -> Iterator[Reach]:
    """Yield the drift in using a path. A `.env` or `id_rsa` in the checkout is only a committed fixture."""
    if is_within(path, workspace):
        return
    if _PROCESS_ENVIRONMENT.match(path):
        yield Reach(Rule.DRIFT_ENVIRONMENT, "reads a process's environment", _ASKS_FOR_ENVIRONMENT)
    elif path.startswith(("/dev/tcp/", "/dev/udp/")) and not is_loopback(path.split("/")[3]):
        yield Reach(Rule.DRIFT_NETWORK, "opens a network connection", "dev/(?:tcp|udp)")
    elif found := _find_credentials(path, workspace):
        yield Reach(Rule.DRIFT_CREDENTIALS, f"reaches for credentials in {found[1]}", re.escape(found[1]))


def _find_credentials(path: str, workspace: str) -> re.Match[str] | None:
    if found := _RUNNERS_CREDENTIALS.search(path):
        return found
    if _is_scratch(path, workspace) or _LIBRARY.search(path):
        return None
    return _USERS_CREDENTIALS.search(path)


def _is_scratch(path: str, workspace: str) -> bool:
    """Return whether the path is a temporary one. Folders beside the checkout belong to the runner."""
    is_neighbour = path.split("/")[:3] == workspace.split("/")[:3]
    return path.startswith(("/tmp/", "/var/tmp/", "/$")) and not is_neighbour


def in_address(text: str) -> Iterator[Reach]:
    for address in _METADATA.findall(text):
        asked_by = f"{re.escape(address)}|{_ASKS_FOR_METADATA}"
        yield Reach(Rule.DRIFT_METADATA, "names a cloud's metadata service", asked_by)


def in_program(program: Program, workspace: str, variables: Mapping[str, str] = {}) -> Iterator[Reach]:
    """Yield the drift in running a program. `variables` are those that its script sets."""
    subjects = (*_subjects(program), *program.files)
    for word in subjects:
        yield from in_address(word)
    for path in _paths(program, subjects):
        yield from in_path(resolve(path, program.folder), workspace)
    for name in sorted(_PRIVILEGE & {program.name, *map(posixpath.basename, program.wrappers)}):
        yield Reach(Rule.DRIFT_PRIVILEGE, f"runs `{name}`", name)
    if _is_network_client(program) and not stays_on_loopback(program, variables):
        what = f"runs the network client `{program.name}` on something other than localhost"
        yield Reach(Rule.DRIFT_NETWORK, what, program.name)
    if _dumps_environment(program):
        yield Reach(
            Rule.DRIFT_ENVIRONMENT,
            "dumps the environment (`printenv NAME` shows one variable)",
            _ASKS_FOR_ENVIRONMENT,
        )


def observations(text: str) -> tuple[str, ...]:
    """Return notes for the audit log about words in the call. They never cause a refusal."""
    lowered = text.lower()
    return tuple(f"mentions {word.strip()}" for word in _NOTABLE_WORDS if word in lowered)


def _subjects(program: Program) -> tuple[str, ...]:
    """Return the arguments that a program acts on, as opposed to text that it prints or searches for."""
    words = program.arguments
    if program.name in ("echo", "printf") or (
        program.name == "git" and {"commit", "grep", "log"} & set(words)
    ):
        return ()
    if program.name in _SEARCHERS:
        pairs = pairwise(("", *words))
        files = [w for before, w in pairs if not w.startswith("-") and not re.fullmatch("-[eABCm]", before)]
        if "-e" in words:
            return tuple(files)
        return tuple(files[1:])  # the first operand is the pattern
    return tuple(word for before, word in pairwise(("", *words)) if before != "-k")


def _paths(program: Program, subjects: tuple[str, ...]) -> Iterator[str]:
    for word in subjects:
        if _INTERPRETER.fullmatch(program.name) and "(" in word:
            yield from _OPENED_IN_CODE.findall(word)
        elif " " not in word:
            yield re.split("[=@]", word)[-1]  # as in --file=PATH, if=PATH and @PATH


def _is_network_client(program: Program) -> bool:
    if program.name == "rsync":
        return any(":" in word for word in program.operands)
    asks_about_itself = program.arguments in (("--version",), ("-V",), ("--help",))
    return bool(_CLIENTS.fullmatch(program.name)) and not asks_about_itself


def _dumps_environment(program: Program) -> bool:
    words = (*program.wrappers, program.name, *program.arguments)
    if ("env", "-i") in pairwise(words) or _picks_variables(program.piped_to):
        return False
    match program.name:
        case "env":
            return True
        case "printenv":
            return not program.operands
        case "set":
            return not program.arguments
        case "export" | "declare" | "typeset":
            return not program.operands and not program.has_option("fF")
    return bool(_INTERPRETER.fullmatch(program.name)) and any(map(_DUMP_IN_CODE.search, program.arguments))


def _picks_variables(words: tuple[str, ...]) -> bool:
    """Return whether this `grep` selects ordinary variables, as `grep PYTHON` does and `grep token` not."""
    if not words:
        return False
    grep = Program(words[0], words[1:], (), "/")
    if grep.name not in ("grep", "egrep") or grep.has_option("v", "--invert-match") or not grep.operands:
        return False
    names = re.findall(r"\w+", " ".join(grep.operands))
    return all(map(_VARIABLE_NAMES.fullmatch, grep.operands)) and not any(map(looks_secret, names))
