"""`display(path)`: a sheet, slide, page or photograph as a picture with a label."""

import io
import operator
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from PIL import Image

from desktop_agent_sandbox.documents.pages import painter, pdf_picture
from desktop_agent_sandbox.documents.pictures import as_png, fitted, open_picture
from desktop_agent_sandbox.documents.preview import content_of
from desktop_agent_sandbox.documents.reading import is_pdf, open_pdf, read_document
from desktop_agent_sandbox.protocol.documents import has_pages
from desktop_agent_sandbox.protocol.steps import ChartData
from desktop_agent_sandbox.workbook.drawing import sheet_png

# Providers scale a larger picture down to about this.
PIXELS = 1568


def picture_of(value: Any) -> ChartData:
    """Of an image of Pillow's or of IPython's."""
    image = value if isinstance(value, Image.Image) else open_picture(value.data)
    return _picture(str(getattr(value, "filename", "") or "Picture"), fitted(image, PIXELS))


def pictures_of(
    path: Path,
    sheet: str | None = None,
    cells: str | None = None,
    page: Any = None,
    slide: Any = None,
) -> Iterator[ChartData]:
    """`page` and `slide` count from 1, and may be lists."""
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {str(path)!r} to display.")
    wanted = slide if page is None else page
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        drawn = sheet_png(path, sheet, cells)
        label = f"{path}, sheet {drawn.sheet}" + (f", cells {cells}" if cells else "")
        label += f" (drawn without {', '.join(drawn.omitted)})" if drawn.omitted else ""
        yield _picture(label, fitted(Image.open(io.BytesIO(drawn.png)), PIXELS))
    elif has_pages(path.name):
        yield from _pages(path, content_of(path), wanted)
    else:
        image = open_picture(content_of(path))
        count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
        for number in _numbers(wanted, count, "page"):
            image.seek(number - 1)
            place = f", page {number} of {count}" if count > 1 else ""
            yield _picture(f"{path}{place}", fitted(image, PIXELS))


def _pages(path: Path, content: bytes, wanted: Any) -> Iterator[ChartData]:
    caveat = ""
    if not is_pdf(content):
        contents = read_document(content)
        if contents.kind == "slides":
            paint, count = painter(content, contents), len(contents.sections)
            for number in _numbers(wanted, count, "slide"):
                yield _picture(f"{path}, slide {number} of {count}", paint(number - 1, PIXELS))
            return
        from desktop_agent_sandbox.documents.printing import printed

        content, caveat = printed(content).content, " (Word's own layout will differ)"
    with open_pdf(content) as pdf:
        count = len(pdf)
    for number in _numbers(wanted, count, "page"):
        label = f"{path}, page {number} of {count}{caveat}"
        yield _picture(label, pdf_picture(content, number - 1, PIXELS))


def _numbers(wanted: Any, count: int, noun: str) -> list[int]:
    several = (
        wanted if isinstance(wanted, list | tuple | range) else [1 if wanted is None else wanted]
    )
    numbers = list(map(operator.index, several))
    for number in numbers:
        if not 1 <= number <= count:
            raise ValueError(f"There is no {noun} {number}. They are counted from 1 to {count}.")
    return numbers


def _picture(label: str, image: Image.Image) -> ChartData:
    return ChartData(as_png(image), label, is_picture=True)
