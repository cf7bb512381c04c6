"""One request, with a cap on its reply. It follows no redirect, and keeps no cookie."""

from collections.abc import Mapping
from typing import Any

import httpx2
from msgspec import Struct

from desktop_agent import __version__, network

# After decompression.
LARGEST_REPLY = 3_000_000
CONNECT_SECONDS = 10
# For a whole search or page, its redirects included.
SECONDS = 30.0


class Unreachable(Exception):
    """A server gave no answer. The message is a whole sentence."""


class Reply(Struct, frozen=True):
    status: int
    headers: httpx2.Headers
    charset: str | None
    body: bytes
    is_cut: bool


async def fetch(
    url: httpx2.URL, headers: Mapping[str, str], json: object = None, pinned: str = ""
) -> Reply:
    """Send one request. With `pinned`, it goes to that IP address, and no name is looked up."""
    host = url.netloc.decode()
    try:
        async with (
            client_for(str(url), timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS)) as client,
            client.stream(
                "GET" if json is None else "POST",
                url.copy_with(host=pinned) if pinned else url,
                headers={"Host": host, "User-Agent": f"DesktopAgent/{__version__}", **headers},
                json=json,
                # The certificate must still be that of the name.
                extensions={"sni_hostname": url.raw_host.decode()},
            ) as response,
        ):
            body = bytearray()
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > LARGEST_REPLY:
                    break
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, UnicodeError) as error:
        if problem := network.blocked(error, str(url)):
            raise problem from error
        cause = str(error).rstrip(".")[:200] or "it does not answer"
        raise Unreachable(f"{host} cannot be reached: {cause}.") from error
    if response.status_code == httpx2.codes.PROXY_AUTHENTICATION_REQUIRED:
        raise network.refused_by_proxy(str(url), "407")
    return Reply(
        response.status_code,
        response.headers,
        response.charset_encoding,
        bytes(body[:LARGEST_REPLY]),
        is_cut=len(body) > LARGEST_REPLY,
    )


def client_for(url: str, **options: Any) -> httpx2.AsyncClient:
    """A client for that one server, with this computer's proxy and authorities."""
    address = network.proxy_for(url)
    proxy = httpx2.Proxy(address, ssl_context=network.trust_for_proxy(address)) if address else None
    return httpx2.AsyncClient(
        verify=network.trust_for(url), proxy=proxy, trust_env=False, **options
    )
