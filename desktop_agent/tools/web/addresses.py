"""Which addresses a page may be read from. Nothing here opens a connection."""

import re
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import SplitResult, urlsplit

HOST = re.compile(r"[^\s%,]+")
USUAL_PORTS = {"http": 80, "https": 443}
# Some Pythons take the first for public. The second is Azure's, inside each of its machines.
RESERVED = ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32")
NAT64, GLOBAL_UNICAST = ip_network("64:ff9b::/96"), ip_network("2000::/3")


def web_address(text: str) -> SplitResult:
    """The parts of a full http or https address. Raises `ValueError` for anything else."""
    url = urlsplit(text.strip())
    if url.scheme not in USUAL_PORTS or not HOST.fullmatch(url.hostname or "") or url.port == 0:
        raise ValueError(text)
    return url


def listed_address(text: str) -> SplitResult:
    """An address from the list of private sites, where the scheme may be left out."""
    return web_address(text if "://" in text else f"http://{text.strip()}")


def is_listed(host: str, port: int | None, listed: Iterable[str]) -> bool:
    """Whether the site is listed. An entry with no port stands for the two usual ones."""
    usual = (None, *USUAL_PORTS.values())
    return any(
        host == url.hostname and (port == url.port or (port in usual and url.port in usual))
        for url in map(listed_address, listed)
    )


def is_public(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in NAT64 else None
        if inside := address.ipv4_mapped or address.sixtofour or translated:
            return is_public(str(inside))
        return address in GLOBAL_UNICAST and address.is_global
    is_reserved = any(address in network for network in RESERVED)
    return address.is_global and not (address.is_multicast or is_reserved)
