"""Check which URLs and addresses `webfetch` may use. Nothing here touches the network."""

import ipaddress
import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

from bot.guard.rules import Rule

_PORTS = {"https": 443, "http": 80}
# A last label that starts with a letter rules out every spelling of an IP address.
_DOMAIN = re.compile(r"(?:[a-z0-9_-]{1,63}\.)+[a-z][a-z0-9-]{0,62}")
_GLOBAL_IPV6 = ipaddress.ip_network("2000::/3")
_NOT_PUBLIC = tuple(
    ipaddress.ip_network(network)
    for network in (
        "168.63.129.16/32",  # Azure's host agent, which every GitHub-hosted runner can reach
        "192.0.0.0/24",  # `is_global` has this wrong in older patch releases of Python
        "192.88.99.0/24",  # this and the next two are tunnels, which can end at a private address
        "2001::/23",
        "2002::/16",
    )
)


class WebFault(Exception):
    def __init__(self, rule: Rule, reason: str) -> None:
        super().__init__(f"{reason} ({rule})")
        self.rule = rule
        self.reason = reason


@dataclass(frozen=True)
class Target:
    """The checked parts of a URL. The request is built from these, never from the original text."""

    scheme: str
    host: str
    port: int
    path: str

    @property
    def authority(self) -> str:
        return self.host if self.port == _PORTS[self.scheme] else f"{self.host}:{self.port}"

    @property
    def url(self) -> str:
        return f"{self.scheme}://{self.authority}{self.path}"


def check_url(url: str, domains: Sequence[str]) -> Target:
    target = _parse(url)
    if not any(_covers(domain, target.authority) for domain in domains):
        listed = ", ".join(domains) or "none"
        raise WebFault(Rule.WEB_DOMAIN, f"{target.authority} is not among the allowed domains: {listed}.")
    return target


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if ip.version == 6 and ip not in _GLOBAL_IPV6:  # this excludes forms that embed an IPv4 address
        return False
    return ip.is_global and not ip.is_multicast and not any(ip in network for network in _NOT_PUBLIC)


def _parse(url: str) -> Target:
    try:
        parts = urlsplit(url)
        host = _ascii(parts.hostname or "")
        query = f"?{parts.query}" if parts.query else ""
        path = quote((parts.path or "/") + query, safe="%/?:@!$&'()*+,;=[]")
        port = parts.port
    except ValueError:
        raise WebFault(Rule.WEB_URL, "The URL is not well formed.") from None
    if parts.scheme not in _PORTS or "@" in parts.netloc or not _DOMAIN.fullmatch(host):
        raise WebFault(Rule.WEB_URL, "The URL must be http or https, with a domain name and no user name.")
    return Target(parts.scheme, host, port or _PORTS[parts.scheme], path)


def _ascii(host: str) -> str:
    return host.removesuffix(".").encode("idna").decode().lower()


def _covers(domain: str, authority: str) -> bool:
    """Return whether `domain` allows this host. Subdomains need `*.`, since anyone may own one."""
    try:
        listed = _ascii(domain.rpartition("://")[2].rstrip("/")).removesuffix(":443").removesuffix(":80")
    except ValueError:
        return False
    if listed.startswith("*."):
        return authority.endswith(listed[1:])
    return authority in (listed, f"www.{listed}")
