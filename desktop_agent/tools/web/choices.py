"""The choices for web access: their names, and the check of what a person has typed."""

from desktop_agent.problems import Problem
from desktop_agent.settings import Web, WebService
from desktop_agent.tools.web.addresses import listed_address, web_address

SERVICES: dict[WebService, str] = {
    "off": "Off",
    "pages": "Read pages, with no search",
    "searxng": "Search with SearXNG, and read pages",
    "you": "Search with You.com, and read pages",
}


def checked_web(web: Web) -> Web:
    """The choice in its tidy form. Raises a `Problem` for an address that is none."""
    private = tuple(dict.fromkeys(filter(None, map(str.strip, web.private))))
    for listed in private:
        try:
            listed_address(listed)
        except ValueError:
            raise Problem(
                f"{listed!r} is not an address to read pages from.",
                "Write it as wiki.example.com, or with its port as 127.0.0.1:8080.",
            ) from None
    if web.service == "searxng" or (web.service == "you" and web.address.strip()):
        return Web(web.service, _service_address(web.address), private)
    return Web(web.service, "", private)


def _service_address(typed: str) -> str:
    try:
        url = web_address(typed)
    except ValueError:
        raise Problem(
            f"{typed!r} is not the address of a search service."
            if typed.strip()
            else "SearXNG needs its address.",
            "Write it in full, such as http://127.0.0.1:8888.",
        ) from None
    if "@" in url.netloc:
        raise Problem(
            "The address holds a password, which would be saved with the settings.",
            "Take it out of the address.",
        )
    # People paste it from the browser, often after a search.
    path = url.path.rstrip("/").removesuffix("/v1/search").removesuffix("/search")
    return f"{url.scheme}://{url.netloc}{path}"
