"""Noticing that code wanted a network, and leading it to a proxy on the host's loopback."""

import socket
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from desktop_agent_sandbox.protocol.layout import PROXIES

# A packet with no route, and a question to a name server that is not there.
FAILURES = (("Ip:", "OutNoRoutes"), ("Udp:", "NoPorts"))


def failed_attempts() -> int:
    """As the system counts them: for every language, and where a library hides the error."""
    with suppress(OSError, ValueError), open("/proc/net/snmp") as file:
        rows = [line.split() for line in file]
        counters = {
            (names[0], name): value
            for names, values in zip(rows[::2], rows[1::2], strict=False)
            for name, value in zip(names, values, strict=False)
        }
        return sum(int(counters.get(failure, 0)) for failure in FAILURES)
    return 0


def lead_to_proxies() -> None:
    for way_out in Path(PROXIES).glob("*"):
        # Code may have taken the port, which costs it only its own proxy.
        with suppress(OSError):
            _lead_to(way_out)


@cache
def _lead_to(way_out: Path) -> object:
    import asyncio

    from desktop_agent_sandbox.protocol.forwarding import Forwarder

    listener = socket.create_server(("127.0.0.1", int(way_out.name)))
    return Forwarder(listener, partial(asyncio.open_unix_connection, way_out))
