"""The httpx transport of every request to a model or for one. `network` says which way it goes."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx

from desktop_agent import network


class Transport(httpx.AsyncBaseTransport, httpx.BaseTransport):
    """A transport that picks the proxy for each request, as a redirect can change the host.

    It raises `network.Blocked` where a certificate or the proxy is why a request failed. One
    instance serves either async or blocking clients, and the blocking one is never closed.
    """

    def __init__(self) -> None:
        self._pools: dict[tuple[str | None, ssl.SSLContext], Any] = {}

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        with _explained(url := str(request.url)):
            pool = self._pool(httpx.AsyncHTTPTransport, url)
            response: httpx.Response = await pool.handle_async_request(request)
        if response.status_code == httpx.codes.PROXY_AUTHENTICATION_REQUIRED:
            await response.aclose()
            raise network.refused_by_proxy(url, "407")
        return response

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        with _explained(url := str(request.url)):
            response: httpx.Response = self._pool(httpx.HTTPTransport, url).handle_request(request)
        return response

    async def aclose(self) -> None:
        while self._pools:
            await self._pools.popitem()[1].aclose()

    def _pool(self, kind: type[httpx.AsyncHTTPTransport | httpx.HTTPTransport], url: str) -> Any:
        address, trust = way = network.proxy_for(url), network.trust_for(url)
        if way not in self._pools:
            proxy = address and httpx.Proxy(address, ssl_context=network.trust_for_proxy(address))
            self._pools[way] = kind(verify=trust, proxy=proxy or None)
        return self._pools[way]


@contextmanager
def _explained(url: str) -> Iterator[None]:
    try:
        yield
    except (httpx.TransportError, ssl.SSLError) as error:
        if problem := network.blocked(error, url):
            raise problem from error
        raise
