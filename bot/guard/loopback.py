"""Whether a network client talks only to the sandbox's own loopback, as it does to try out a server."""

import ipaddress
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from string import Template
from urllib.parse import urlsplit

from bot.guard.shell import Program

_LONGEST_VALUE = 300  # `A=$A$A` doubles it each time
_NETCAT = ("eIiOPpqsTVwX", "")
# Each client's options whose value is not a place to connect to: the letters, and the long names.
_VALUED = {
    "curl": (
        "AbCcDdEeFHmorTuwXYyz",
        "--cacert --cert --cert-type --config --cookie --cookie-jar --data --data-ascii --data-binary "
        "--data-raw --data-urlencode --dump-header --form --form-string --header --json --key --noproxy "
        "--oauth2-bearer --output --output-dir --proto --range --referer --request --request-target "
        "--stderr --trace --trace-ascii --unix-socket --upload-file --url-query --user --user-agent "
        "--write-out",
    ),
    "wget": ("aOoPTtU", "--body-data --header --method --output-document --post-data --post-file"),
    "aria2c": ("do", ""),
    "nc": _NETCAT,
    "ncat": _NETCAT,
    "netcat": _NETCAT,
    "ssh": ("FiLloRp", ""),
    "sftp": ("bFioP", ""),
    "scp": ("FioP", ""),
}
_NUMBER = re.compile(r"\d{1,6}(?:[.-]\d{1,5})?[kKmMs]?")  # a port, a range of ports, a size or a duration
_SOCAT_HOST = re.compile(r"(?:tcp|udp|openssl)[46]?(?:-connect|-sendto)?:([^,]+)", re.IGNORECASE)


def is_loopback(place: str) -> bool:
    """Return whether a URL, or `[user@]host[:port]`, names this machine."""
    if place.count(":") > 1 and "[" not in place and "/" not in place:
        place = f"[{place}]"
    try:
        host = urlsplit(place if "://" in place.partition("?")[0] else f"//{place}").hostname or ""
        if host == "localhost" or host.endswith(".localhost"):
            return True
        address = ipaddress.ip_address(host)
    except ValueError:
        return False
    return address.is_loopback or address.is_unspecified


def variables_of(programs: Iterable[Program]) -> dict[str, str]:
    """Return the variables that a script sets, as in `URL=http://localhost:8000; curl $URL`."""
    variables: dict[str, str] = {}
    for program in programs:
        exported = program.arguments if program.name in ("export", "local", "declare") else ()
        for word in (*program.wrappers, *exported):
            name, is_set, value = word.partition("=")
            if is_set:
                variables[name] = Template(value).safe_substitute(variables)[:_LONGEST_VALUE]
        if program.name == "for" and len(program.arguments) > 2:
            name, _, *values = program.arguments
            remote = [value for value in values if not is_loopback(value)]
            variables[name] = (remote or values)[0][:_LONGEST_VALUE]
    return variables


def stays_on_loopback(client: Program, variables: Mapping[str, str]) -> bool:
    """Return whether the client listens, or names the loopback and no other place."""
    if client.name in ("nc", "ncat", "netcat") and client.has_option("l", "--listen"):
        return True
    places = [Template(place).safe_substitute(variables) for place in _places(client)]
    if client.name == "socat":
        return all(map(is_loopback, places))
    return bool(places) and all(map(is_loopback, places))


def _places(client: Program) -> list[str]:
    operands = [word for word in _operands(client) if not _NUMBER.fullmatch(word)]
    match client.name:
        case "curl" | "wget" | "aria2c":
            return operands
        case "scp" | "rsync":
            return [word for word in operands if ":" in word]
        case "socat":
            remote = (word for word in operands if ":" in word and not _is_socats_own(word))
            return [found[1] if (found := _SOCAT_HOST.match(word)) else word for word in remote]
        case "dig":
            return [word[1:] for word in operands if word.startswith("@")] or operands
        case "gh":
            return []
    return operands[:1]  # a port or a remote command follows


def _is_socats_own(address: str) -> bool:
    kind = address.partition(":")[0].lower()
    return kind.endswith("listen") or kind.startswith(("unix", "exec", "system", "file", "pipe"))


def _operands(client: Program) -> Iterator[str]:
    letters, names = _VALUED.get(client.name, ("", ""))
    for before, word in pairwise(("", *client.arguments)):
        if word.startswith("--url="):
            yield word.removeprefix("--url=")
        elif not word.startswith("-") and before not in names.split() and not _awaits_value(before, letters):
            yield word


def _awaits_value(word: str, valued: str) -> bool:
    """Return whether short options end in one that takes the next word, as `-so` does and `-ofile` not."""
    if len(word) < 2 or word[0] != "-" or word[1] == "-":
        return False
    return word[-1] in valued and not any(letter in valued for letter in word[1:-1])
