"""Pure functions: no name here is looked up, and no address is connected to."""

import pytest

from bot.guard.addresses import WebFault, check_url, is_public
from bot.guard.rules import Rule
from tests.guard.samples import words

DOMAINS = ("example.org", "*.example.net", "https://Docs.Example.com/", "example.edu:8443", "bücher.example")


@pytest.mark.parametrize(
    ("url", "sent"),
    [
        ("https://example.org", "https://example.org/"),
        ("HTTP://WWW.Example.ORG.:80/a?b=c#d", "http://www.example.org/a?b=c"),
        ("https://a.b.example.net/é x%20", "https://a.b.example.net/%C3%A9%20x%20"),
        ("https://docs.example.com/a\r\nHost: b", "https://docs.example.com/aHost:%20b"),
        ("https://example.edu:8443/", "https://example.edu:8443/"),
        ("https://bücher.example/", "https://xn--bcher-kva.example/"),
    ],
)
def test_a_listed_domain_is_allowed_in_one_spelling(url, sent):
    assert check_url(url, DOMAINS).url == sent


@pytest.mark.parametrize(
    "host",
    words(
        "example.com notexample.org example.org.example.com a.example.org example.net notexample.net "
        "example.org:22 example.edu exаmple.org example.com#.example.net example.com?example.org"
    ),
)
def test_any_other_domain_or_port_is_refused(host):
    with pytest.raises(WebFault) as caught:
        check_url(f"https://{host}/example.org", DOMAINS)
    assert caught.value.rule == Rule.WEB_DOMAIN


@pytest.mark.parametrize(
    "url",
    words(
        r"file:///etc/passwd ftp://example.org example.org https:// https://example.org@example.com "
        r"https://a:b@example.org https://example.com\.example.net https://example.org:99999 https://[::1 "
        r"http://127.0.0.1 http://[::1] http://0x7f.1 http://2130706433 http://localhost https://a..example.net"
    ),
)
def test_a_url_that_is_not_a_plain_web_address_is_refused_even_if_listed(url):
    with pytest.raises(WebFault) as caught:
        check_url(url, (*DOMAINS, "127.0.0.1", "localhost"))
    assert caught.value.rule == Rule.WEB_URL


def test_only_public_addresses_are_public():
    private = (
        "127.0.0.1 0.0.0.0 10.1.2.3 172.17.0.1 192.168.0.1 169.254.169.254 100.100.100.200 168.63.129.16 "
        "192.0.0.192 224.0.0.1 255.255.255.255 :: ::1 fe80::1%eth0 fd00:ec2::254 ff02::1 ::ffff:127.0.0.1 "
        "::127.0.0.1 64:ff9b::a00:1 2002:7f00:1:: 2001::1"
    )
    assert [address for address in private.split() if is_public(address)] == []
    assert all(map(is_public, ["93.184.215.14", "172.32.0.1", "2606:2800:21f::1"]))
