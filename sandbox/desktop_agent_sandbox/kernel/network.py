"""Keeps the kernel in step with the network, which can change, and notices code that misses it."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from desktop_agent_sandbox.protocol.layout import CERTIFICATES, MOVED, with_usual_paths

_HERE = (None, "", "localhost", "127.0.0.1", "::1", "0.0.0.0")

_current: dict[str, str] = {}
_attempts: list[object] = []


def follow_network(variables: dict[str, str]) -> None:
    """`variables` is empty while the network is off."""
    if variables == _current:
        return
    for name in _current:
        os.environ.pop(name, None)
    _current.clear()
    _current.update(variables)
    # The host knows the certificates' file by its usual path.
    usual = with_usual_paths(CERTIFICATES)
    os.environ.update({k: CERTIFICATES if v == usual else v for k, v in variables.items()})
    if request := sys.modules.get("urllib.request"):
        # It reads the proxy's variables only when it makes an opener.
        request.install_opener(None)
    if duckdb := sys.modules.get("duckdb"):
        with suppress(duckdb.Error):
            duckdb.execute(f"SET autoinstall_known_extensions = {is_online()}")


def is_online() -> bool:
    return bool(_current)


@contextmanager
def refused_attempts() -> Iterator[list[object]]:
    """The computers that Python asks for while the network is off. Linux counts them itself."""
    if MOVED:
        _listen()
    _attempts.clear()
    yield _attempts


@cache
def _listen() -> None:
    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("socket.getaddrinfo", "socket.gethostbyname"):
            host = arguments[0]
        elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
            host = arguments[1][0]
        else:
            return
        if host not in _HERE and not is_online():
            _attempts[:] = [host]

    sys.addaudithook(audit)
