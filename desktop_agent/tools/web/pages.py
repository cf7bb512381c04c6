"""`read_page`: the text of a public page, a part at a time."""

import asyncio
import socket
from collections.abc import Iterator

import httpx2
from msgspec import Struct

from desktop_agent import network
from desktop_agent.coroutines import wait_for
from desktop_agent.events import Source, StepResult
from desktop_agent.tools.tool import Tool, ToolFailed, Use, timed_out
from desktop_agent.tools.web import http
from desktop_agent.tools.web.addresses import is_listed, is_public, web_address
from desktop_agent.tools.web.readable import readable
from desktop_agent_sandbox.protocol.text import counted

PARAMETERS = {
    "type": "object",
    "properties": {
        "url": {"type": "string"},
        "part": {"type": "integer", "minimum": 1, "description": "Of a long page. First: 1"},
    },
    "required": ["url"],
}
REDIRECTS = (301, 302, 303, 307, 308)
MOST_REDIRECTS = 5
# About the most that a model is told of one step.
PART_LENGTH = 8000
TITLE_LENGTH = 200
HTML = ("text/html", "application/xhtml+xml", "")
ACCEPT = {"Accept": "text/html, text/*;q=0.9, */*;q=0.5"}


class Page(Struct, frozen=True):
    url: str
    title: str
    parts: list[str]
    is_cut: bool


def page_tool(name: str, description: str, private: tuple[str, ...]) -> Tool:
    # So that all the parts come from one reading.
    pages: dict[str, Page] = {}

    def run(use: Use) -> StepResult:
        url, number = use.arguments["url"].strip(), int(use.arguments.get("part", 1))
        seconds = min(use.run.timeout, http.SECONDS)
        if url not in pages:
            try:
                pages[url] = wait_for(read(url, private), use.run.cancel, seconds)
            except TimeoutError:
                return timed_out(seconds)
        return _result(url, pages[url], number)

    return Tool(name, description, PARAMETERS, run, reach="network")


async def read(address: str, private: tuple[str, ...]) -> Page:
    url = _parsed(address)
    for _ in range(MOST_REDIRECTS + 1):
        reply = await _fetch(url, private)
        if reply.status not in REDIRECTS or "location" not in reply.headers:
            return await asyncio.to_thread(_page, str(url), reply)
        url = _parsed(reply.headers["location"], url)
    raise ToolFailed(f"The page redirects more than {MOST_REDIRECTS} times.")


def _parsed(address: str, base: httpx2.URL | None = None) -> httpx2.URL:
    try:
        url = base.join(address) if base else httpx2.URL(address)
        web_address(str(url))
    except (ValueError, httpx2.InvalidURL):
        raise ToolFailed(f"{address[:200]!r} is not a full http or https address.") from None
    if url.userinfo:
        raise ToolFailed("An address with a name or a password in it is not read.")
    return url.copy_with(fragment=None)


async def _fetch(url: httpx2.URL, private: tuple[str, ...]) -> http.Reply:
    listed = is_listed(url.host, url.port, private)
    failure = None
    for pinned in [""] if listed else await _public_addresses(url):
        try:
            return await http.fetch(url, ACCEPT, pinned=pinned)
        except (http.Unreachable, network.Blocked) as unreachable:
            failure = unreachable
    raise ToolFailed(str(failure))


async def _public_addresses(url: httpx2.URL) -> list[str]:
    """The host's checked addresses. The connection goes to these: a second look-up could differ."""
    loop = asyncio.get_running_loop()
    try:
        found = await loop.getaddrinfo(url.raw_host, None, type=socket.SOCK_STREAM)
    except OSError:
        only_proxy = (
            " Perhaps only the proxy can look names up. The analyst can then list the site in "
            "Settings, under Tools."
        )
        hint = only_proxy if network.proxy_variables() else ""
        raise ToolFailed(f"The name {url.host} cannot be found from this computer.{hint}") from None
    addresses = list(dict.fromkeys(str(each[4][0]) for each in found))
    if not all(map(is_public, addresses)):
        raise ToolFailed(
            f"{url.netloc.decode()} is a private or local address, so it is not read. "
            "The analyst can list it in Settings, under Tools."
        )
    return addresses


def _page(url: str, reply: http.Reply) -> Page:
    if not 200 <= reply.status < 300:
        raise ToolFailed(f"The site answered with status {reply.status}.")
    kind = reply.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind in HTML:
        title, text = readable(reply.body, reply.charset, url)
    elif kind.startswith("text/") or kind.endswith(("json", "xml")):
        title, text = "", _decoded(reply)
    else:
        raise ToolFailed(f"It is {kind[:100]}, not a page of text. Only code can download a file.")
    if not text.strip():
        raise ToolFailed("The page has no text. It may need a browser to run its scripts.")
    return Page(url, " ".join(title.split())[:TITLE_LENGTH], list(_parts(text)), reply.is_cut)


def _decoded(reply: http.Reply) -> str:
    try:
        return reply.body.decode(reply.charset or "utf-8-sig", "replace")
    except (LookupError, UnicodeError):
        return reply.body.decode(errors="replace")


def _parts(text: str) -> Iterator[str]:
    """Cut at the end of a line, or else of a word, so that no figure is cut in two."""
    start = 0
    while (limit := start + PART_LENGTH) < len(text):
        ends = (text.rfind(mark, start + PART_LENGTH // 2, limit) + 1 for mark in "\n ")
        end = next(filter(None, ends), limit)
        yield text[start:end]
        start = end
    yield text[start:]


def _result(asked: str, page: Page, number: int) -> StepResult:
    parts = len(page.parts)
    if number > parts:
        raise ToolFailed(f"The page has only {counted(parts, 'part')}.")
    notices = [f"This is part {number} of {parts}."] if parts > 1 else []
    if page.is_cut:
        notices.append(f"Only the page's first {http.LARGEST_REPLY // 10**6} MB were read.")
    where = page.url if page.url == asked else f"{page.url} (reached from {asked})"
    return StepResult(
        "ok",
        value=f"{page.title}\n{where}\n\n{page.parts[number - 1]}".strip(),
        notice=" ".join(notices),
        sources=(Source(page.url, page.title, opened=True),),
    )
