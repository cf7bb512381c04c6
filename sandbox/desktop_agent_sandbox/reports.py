"""The text of a report that a run wrote, for the host to check its figures."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from lxml import etree, html

from desktop_agent_sandbox.tables.limits import require_memory

MOST_CHARACTERS = 100_000
# Not a chart's own data, nor a slide's layout.
_TEXT_PARTS = re.compile(
    r"word/(?:document|header|footer|footnotes|endnotes)\d*\.xml"
    r"|ppt/(?:slides/slide|notesSlides/notesSlide)\d+\.xml"
)
_HTML_BLOCKS = ("p", "div", "li", "tr", "br", "title", "caption", *(f"h{n}" for n in range(1, 7)))


def new_text(path: str, before: bytes) -> str:
    """A line for each paragraph or row of a table that `before`, the earlier file, did not have."""
    suffix = Path(path).suffix.lower()
    old = set(_lines(before, suffix)) if before else set()
    new = (line for line in _lines(Path(path).read_bytes(), suffix) if line not in old)
    return "\n".join(new)[:MOST_CHARACTERS]


def _lines(content: bytes, suffix: str) -> Iterator[str]:
    if suffix in (".docx", ".pptx"):
        return _office_lines(content)
    is_wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    text = content.decode("utf-16" if is_wide else "utf-8-sig", "replace")
    # Pictures and scripts may take up most of a page.
    text = re.sub(r";base64,[\w+/=]+|<script.*?</script>", "", text, flags=re.DOTALL)[
        : 10 * MOST_CHARACTERS
    ]
    return _html_lines(text) if suffix in (".html", ".htm") else iter(text.splitlines())


def _office_lines(content: bytes) -> Iterator[str]:
    def text_of(element: Any) -> str:
        parts = element.iter("{*}t", "{*}p", "{*}tab", "{*}br")
        return "".join(
            part.text or "" if part.tag.endswith("}t") else " " for part in parts
        ).strip()

    with ZipFile(io.BytesIO(content)) as archive:
        for part in archive.infolist():
            if _TEXT_PARTS.fullmatch(part.filename):
                require_memory(part.file_size * 10, "Open it in its own program.")
                root = etree.fromstring(archive.read(part), etree.XMLParser(resolve_entities=False))
                for each in root.iter("{*}p", "{*}tr"):
                    if each.tag.endswith("}tr"):
                        yield "| " + " | ".join(map(text_of, each.iterfind("{*}tc"))) + " |"
                    elif next(each.iterancestors("{*}tr"), None) is None:
                        yield text_of(each)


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
