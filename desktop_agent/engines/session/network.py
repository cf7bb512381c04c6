"""What a sandbox needs in order to reach the network as this computer does."""

import sys
from urllib.parse import urlsplit

from desktop_agent.engines.packages.index import download_variables
from desktop_agent.network import SCHEMES, TRUST_VARIABLES, is_this_computer
from desktop_agent_sandbox.protocol.layout import CERTIFICATES

PROXIES = tuple(f"{scheme}_proxy" for scheme in SCHEMES)
# This computer, as seen from the virtual machine of Docker Desktop or Podman.
THE_HOST = "host.docker.internal"


def network_variables() -> dict[str, str]:
    """The variables that give a sandbox's programs this computer's proxy and authorities."""
    found = download_variables()
    proxies = {name: as_seen_inside(found[name]) for name in PROXIES if name in found}
    if "no_proxy" in found:
        proxies["no_proxy"] = found["no_proxy"]
    in_capitals = {name.upper(): value for name, value in proxies.items()}
    return (
        proxies
        | in_capitals
        | dict.fromkeys(TRUST_VARIABLES, CERTIFICATES)
        | {"NODE_USE_ENV_PROXY": "1"}
    )


def needs_hosts_network() -> bool:
    """Whether the proxy is on Linux's loopback, which a container's own network cannot reach."""
    found = download_variables()
    return sys.platform == "linux" and any(local_host(found.get(name, "")) for name in PROXIES)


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
