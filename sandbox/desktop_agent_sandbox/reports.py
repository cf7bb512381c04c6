"""The text of a report that a run wrote, for the host to check its figures."""

import re
from collections.abc import Iterator
from pathlib import Path

from lxml import etree, html

from desktop_agent_sandbox.documents.reading import lines, read_document
from desktop_agent_sandbox.protocol.documents import Paragraph, Table, has_pages

MOST_CHARACTERS = 100_000
_HTML_BLOCKS = ("p", "div", "li", "tr", "br", "title", "caption", *(f"h{n}" for n in range(1, 7)))


def new_text(path: str, before: bytes) -> str:
    """A line for each paragraph or row of a table that `before`, the earlier file, did not have."""
    suffix = Path(path).suffix.lower()
    old = set(_lines(before, suffix)) if before else set()
    new = (line for line in _lines(Path(path).read_bytes(), suffix) if line not in old)
    return "\n".join(new)[:MOST_CHARACTERS]


def _lines(content: bytes, suffix: str) -> Iterator[str]:
    if has_pages(suffix):
        return _document_lines(content)
    is_wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    text = content.decode("utf-16" if is_wide else "utf-8-sig", "replace")
    # Pictures and scripts may take up most of a page.
    text = re.sub(r";base64,[\w+/=]+|<script.*?</script>", "", text, flags=re.DOTALL)[
        : 10 * MOST_CHARACTERS
    ]
    return _html_lines(text) if suffix in (".html", ".htm") else iter(text.splitlines())


def _document_lines(content: bytes) -> Iterator[str]:
    contents = read_document(content)
    for section in contents.sections:
        # Not a chart's own data, a list's numbers, or the ticks of a chart in a PDF.
        for block in section.blocks:
            if isinstance(block, Paragraph):
                if contents.kind != "PDF" or any(map(str.isalpha, block.text)):
                    yield "".join(" " if s.look.raised else s.text for s in block.spans).strip()
            elif isinstance(block, Table) and not block.chart:
                yield from lines([block])


def _html_lines(text: str) -> Iterator[str]:
    source = "<html>" + re.sub(r"[\0-\x1f]", " ", text)
    page = html.document_fromstring(source.encode(), html.HTMLParser(encoding="utf-8"))
    etree.strip_elements(page, "style", "svg", with_tail=False)
    # A line end in the source is only a space on the page.
    for each in page.iter(*_HTML_BLOCKS, "td", "th"):
        opening, closing = ("| ", " ") if each.tag in ("td", "th") else ("\u2029", "\u2029")
        each.text = opening + (each.text or "")
        each.tail = ("|" if each.tag == "tr" else "") + closing + (each.tail or "")
    return (" ".join(line.split()) for line in page.text_content().split("\u2029"))
