"""`web_search`, through You.com or SearXNG."""

import asyncio
from collections.abc import Callable, Iterable
from typing import TypeVar

import httpx2
import msgspec
from msgspec import Struct

from desktop_agent.cancel import Cancel
from desktop_agent.coroutines import wait_for
from desktop_agent.events import Source, StepResult
from desktop_agent.problems import Problem
from desktop_agent.settings import Web
from desktop_agent.tools.tool import Tool, ToolFailed, Use, timed_out
from desktop_agent.tools.web import http

T = TypeVar("T")

PARAMETERS = {
    "type": "object",
    "properties": {"query": {"type": "string", "minLength": 1}},
    "required": ["query"],
}
MOST_RESULTS, MOST_NEWS = 6, 2
TITLE_LENGTH, EXCERPT_LENGTH, URL_LENGTH = 200, 700, 2000
CHECK_ADDRESS = "Check its address in Settings, under Tools."
NEW_KEY = "Enter a valid key in Settings, under Tools."
# By status: what the service does, and the fix.
YOU_REFUSALS = {
    401: ("does not accept the key", NEW_KEY),
    402: ("says that the account has no credit", "Add credit at You.com."),
    403: ("does not allow this key to search", NEW_KEY),
    429: ("is limiting requests", "Try again in a minute."),
}
SEARXNG_REFUSALS = {
    403: ("does not give JSON", "Add json to search.formats in its settings.yml."),
    429: ("is limiting requests", "Try again later, or exempt this computer from its limiter."),
}


class Found(Struct, frozen=True):
    """The fields of both services' results. Either may leave any out, or give null."""

    url: str | None = None
    title: str | None = None
    # You.com's.
    description: str | None = None
    snippets: list[str] | None = None
    page_age: str | None = None
    # SearXNG's.
    content: str | None = None
    published: str | None = msgspec.field(default=None, name="publishedDate")


class _YouSections(Struct):
    web: list[Found] | None = None
    news: list[Found] | None = None


class _YouReply(Struct):
    results: _YouSections | None = None


class _SearxngReply(Struct):
    results: list[Found]
    unresponsive_engines: list[tuple[str, str]] = []


def search_tool(name: str, description: str, web: Web, key: Callable[[], str]) -> Tool:
    def run(use: Use) -> StepResult:
        seconds = min(use.run.timeout, http.SECONDS)
        try:
            found = search(web, key, use.arguments["query"], seconds, use.run.cancel)
        except TimeoutError:
            return timed_out(seconds)
        except Problem as problem:
            raise ToolFailed(str(problem)) from problem
        return StepResult(
            "ok",
            value="\n\n".join(map(_entry, found)) or "Nothing was found.",
            sources=tuple(Source(str(each.url), _title(each)) for each in found),
        )

    return Tool(name, description, PARAMETERS, run, reach="network")


def search(
    web: Web, key: Callable[[], str], query: str, seconds: float, cancel: Cancel
) -> list[Found]:
    work = _you(web.address, key, query) if web.service == "you" else _searxng(web.address, query)
    return wait_for(work, cancel, seconds)


async def _you(address: str, key: Callable[[], str], query: str) -> list[Found]:
    # A locked keychain waits for the person, and must not hold up Stop.
    headers = {"X-API-Key": await asyncio.to_thread(key)}
    body = {"query": query, "count": MOST_RESULTS}
    reply = await _ask(f"{address}/v1/search", {}, headers, body)
    sections = _decoded(reply, "You.com", YOU_REFUSALS, _YouReply).results or _YouSections()
    news = _usable(sections.news or ())[:MOST_NEWS]
    return _usable([*_usable(sections.web or ())[:MOST_RESULTS], *news])


async def _searxng(address: str, query: str) -> list[Found]:
    reply = await _ask(f"{address}/search", {"q": query, "format": "json"}, {}, None)
    decoded = _decoded(reply, "SearXNG", SEARXNG_REFUSALS, _SearxngReply)
    if not decoded.results and decoded.unresponsive_engines:
        silent = ", ".join(f"{name} ({why})" for name, why in decoded.unresponsive_engines)
        raise Problem(
            f"SearXNG found nothing, and these engines failed: {_line(silent, EXCERPT_LENGTH)}.",
            "Try other words, or again later.",
        )
    return _usable(decoded.results)[:MOST_RESULTS]


async def _ask(
    url: str, query: dict[str, str], headers: dict[str, str], body: object
) -> http.Reply:
    try:
        return await http.fetch(httpx2.URL(url, params=query), headers, body)
    except (http.Unreachable, httpx2.InvalidURL, UnicodeError) as error:
        raise Problem(f"The search failed. {error}", CHECK_ADDRESS) from error


def _decoded(
    reply: http.Reply, service: str, refusals: dict[int, tuple[str, str]], form: type[T]
) -> T:
    if reply.status != 200:
        usual = "did not search", "Try again later." if reply.status >= 500 else CHECK_ADDRESS
        fault, fix = refusals.get(reply.status, usual)
        raise Problem(f"{service} {fault} (status {reply.status}).", fix)
    try:
        return msgspec.json.decode(reply.body, type=form)
    except (ValueError, RecursionError) as error:
        raise Problem(f"The reply is not that of {service}: {error}.", CHECK_ADDRESS) from error


def _usable(results: Iterable[Found]) -> list[Found]:
    by_address: dict[str, Found] = {}
    for found in results:
        url = found.url or ""
        if url.startswith(("http://", "https://")) and url.isprintable() and len(url) <= URL_LENGTH:
            by_address.setdefault(url, found)
    return list(by_address.values())


def _entry(found: Found) -> str:
    """One result as text. It has no number, which could vouch for a figure in the answer."""
    texts = dict.fromkeys((found.description, found.content, *(found.snippets or ())))
    excerpt = _line(" … ".join(filter(None, texts)), EXCERPT_LENGTH)
    date = (found.page_age or found.published or "")[:10]
    return "\n".join(filter(None, (_title(found), found.url, date, excerpt)))


def _title(found: Found) -> str:
    return _line(found.title or "", TITLE_LENGTH)


def _line(text: str, longest: int) -> str:
    """Cut between words, so that no figure is cut in two."""
    line = " ".join(text.split())
    if len(line) <= longest:
        return line
    return (line[:longest].rpartition(" ")[0] or line[:longest]) + " …"
