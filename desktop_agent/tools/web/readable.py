"""A page's HTML as the text that a reader would see."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin

from bs4 import BeautifulSoup, Tag
from markdownify import ATX, MarkdownConverter

UNSEEN = ("title", "script", "style", "noscript", "template", "svg", "iframe", "video")
FURNITURE = ("nav", "footer", "button", "select", "dialog", "img")
HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
# Less than this in the page's main part means that the text is elsewhere.
SHORTEST_MAIN = 200


def readable(html: bytes, charset: str | None, url: str) -> tuple[str, str]:
    """The title, and the text as Markdown."""
    page = BeautifulSoup(html, "html.parser", from_encoding=charset)
    title = page.title.get_text() if page.title else ""
    root: Tag = page.body or page
    for tag in root.find_all(_is_unread):
        tag.extract()
    main = root.find("main") or root.find(role="main")
    if main and len(main.get_text()) >= SHORTEST_MAIN:
        root = main
    for link in root.find_all("a"):
        link.attrs = _target(link.get("href"), url)
    converter = MarkdownConverter(
        heading_style=ATX, escape_asterisks=False, escape_underscores=False, table_infer_header=True
    )
    try:
        text = converter.convert_soup(root)
    except RecursionError:
        text = root.get_text("\n")
    return title, re.sub(r"\n\s*\n", "\n\n", text).strip()


def _is_unread(tag: Tag) -> bool:
    return bool(
        tag.name in UNSEEN + FURNITURE
        or tag.has_attr("hidden")
        or tag.get("role") == "navigation"
        or HIDDEN_STYLE.search(str(tag.get("style", "")))
    )


def _target(href: object, page: str) -> Any:
    """Where a link leads, if that is another page that could be read."""
    if isinstance(href, str) and not href.startswith("#"):
        with suppress(ValueError):
            if (url := urljoin(page, href.strip())).startswith(("http://", "https://")):
                return {"href": url}
    return {}
