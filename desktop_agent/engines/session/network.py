"""What a sandbox needs in order to reach the network as this computer does."""

import asyncio
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from desktop_agent.engines.packages.index import download_variables
from desktop_agent.network import SCHEMES, TRUST_VARIABLES, is_this_computer
from desktop_agent_sandbox.protocol.forwarding import Forwarder
from desktop_agent_sandbox.protocol.layout import CERTIFICATES

PROXIES = tuple(f"{scheme}_proxy" for scheme in SCHEMES)
# This computer, as seen from the virtual machine of Docker Desktop or Podman.
THE_HOST = "host.docker.internal"
# On Linux, where the sandbox finds each of `PROXIES` that is on the host's loopback.
FIRST_PORT = 3128


def network_variables() -> dict[str, str]:
    """The variables that give a sandbox's programs this computer's proxy and authorities."""
    found = download_variables()
    proxies = {name: as_seen_inside(found[name]) for name in PROXIES if name in found}
    for name, (port, _, _) in _on_loopback().items():
        parts = urlsplit(proxies[name])
        password, at, _ = parts.netloc.rpartition("@")
        proxies[name] = parts._replace(netloc=f"{password}{at}localhost:{port}").geturl()
    if "no_proxy" in found:
        proxies["no_proxy"] = found["no_proxy"]
    in_capitals = {name.upper(): value for name, value in proxies.items()}
    return (
        proxies
        | in_capitals
        | dict.fromkeys(TRUST_VARIABLES, CERTIFICATES)
        | {"NODE_USE_ENV_PROXY": "1"}
    )


@contextmanager
def ways_to_proxies(folder: Path) -> Iterator[None]:
    """Serve a socket in `folder` for each proxy on Linux's loopback, which leads there alone."""
    with ExitStack() as stack:
        for inside, host, port in _on_loopback().values():
            folder.mkdir(exist_ok=True)
            folder.chmod(0o755)
            (way := folder / str(inside)).unlink(missing_ok=True)
            opened = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, opened)
            # A socket's whole path may be too long to bind.
            address = f"/proc/self/fd/{opened}/{way.name}"
            listener = socket.create_server(address, family=socket.AF_UNIX)
            way.chmod(0o666)
            connect = partial(asyncio.open_connection, host, port)
            stack.enter_context(closing(Forwarder(listener, connect)))
        yield


def _on_loopback() -> dict[str, tuple[int, str, int]]:
    """For each such proxy's variable: its port in the sandbox, and its real host and port."""
    variables, found = download_variables(), {}
    for inside, name in enumerate(PROXIES, FIRST_PORT):
        if sys.platform == "linux" and (host := local_host(variables.get(name, ""))):
            parts = urlsplit(variables[name])
            with suppress(ValueError):
                found[name] = inside, host, parts.port or (443 if parts.scheme == "https" else 80)
    return found


def as_seen_inside(proxy: str) -> str:
    host = local_host(proxy)
    if not host or sys.platform == "linux":
        return proxy
    before, _, after = proxy.rpartition(f"[{host}]" if ":" in host else host)
    return before + THE_HOST + after


def local_host(proxy: str) -> str:
    """The proxy's host, if that is this computer's loopback."""
    try:
        host = urlsplit(proxy if "//" in proxy else f"//{proxy}").hostname or ""
        return host if is_this_computer(host) else ""
    except ValueError:
        return ""
