"""Slides and the pages of a PDF, drawn."""

import io
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from PIL import Image

from desktop_agent_sandbox.documents.contents import Contents, DocumentError
from desktop_agent_sandbox.documents.reading import lines, open_pdf
from desktop_agent_sandbox.protocol.fonts import FONTS
from desktop_agent_sandbox.protocol.text import some_of

# Takes a page's index, and the pixels of its longer side.
Painter = Callable[[int, int], Image.Image]

FACES = {
    (False, False): "DejaVuSans.ttf",
    (True, False): "DejaVuSans-Bold.ttf",
    (False, True): "DejaVuSans-Oblique.ttf",
    (True, True): "DejaVuSans-BoldOblique.ttf",
}


def font_file(bold: bool, italic: bool) -> Path:
    from matplotlib import get_data_path

    return Path(get_data_path(), "fonts", "ttf", FACES[bold, italic])


def painter(content: bytes, contents: Contents) -> Painter:
    return partial(pdf_picture, content) if contents.kind == "PDF" else _slides(content, contents)


def pdf_picture(content: bytes, index: int, pixels: int) -> Image.Image:
    with open_pdf(content) as pdf, closing(pdf[index]) as page:
        picture: Image.Image = page.render(pixels / max(page.get_size())).to_pil().convert("RGB")
    return picture


def slides_differ(contents: Contents) -> Iterator[str]:
    from matplotlib.ft2font import FT2Font

    yield "Slides are drawn in a substitute font, and effects may differ from PowerPoint's."
    font = FT2Font(str(_first_font(contents)))
    letters = (each for each in _letters(contents) if each.isprintable())
    if lacking := {each for each in letters if not font.get_char_index(ord(each))}:
        yield not_in_the_font(lacking)


def not_in_the_font(letters: set[str]) -> str:
    return (
        f"The font lacks some characters, which are drawn as boxes: {some_of(sorted(letters), 8)}."
    )


def _letters(contents: Contents) -> set[str]:
    return set("".join(line for section in contents.sections for line in lines(section.blocks)))


def _first_font(contents: Contents) -> Path:
    """All of a presentation's text is set in the first font that the painter is given."""
    letters = _letters(contents)
    # The painter would spell a shaped script wrongly, which is worse than boxes with a note.
    plain = (font for font in FONTS if not font.shaped)
    needed = (font for font in plain if any(font.first <= each <= font.last for each in letters))
    return next((font.path for font in needed), font_file(False, False))


def _slides(content: bytes, contents: Contents) -> Painter:
    import betteroffice_pptx

    try:
        deck = betteroffice_pptx.Presentation.open(content)
    except Exception as error:
        raise DocumentError(f"Its slides cannot be drawn ({error}).") from None
    if (font := _first_font(contents)) != font_file(False, False):
        deck.register_font(font.stem, font.read_bytes())
    for bold, italic in FACES:
        deck.register_font(
            "DejaVu Sans", font_file(bold, italic).read_bytes(), bold=bold, italic=italic
        )

    def paint(index: int, pixels: int) -> Image.Image:
        # At a scale of 1, there are four pixels to three points.
        scale = pixels * 0.75 / max(contents.paper.width, contents.paper.height)
        try:
            png = deck.render_png(index, scale=scale)
        except Exception as error:
            raise DocumentError(f"Slide {index + 1} cannot be drawn ({error}).") from None
        return Image.open(io.BytesIO(png.bytes)).convert("RGB")

    return paint
