"""Pictures as people save them, made upright, opaque and small enough to show."""

import io
import warnings

from PIL import Image, ImageOps

from desktop_agent_sandbox.documents.contents import DocumentError
from desktop_agent_sandbox.protocol.documents import Picture

_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "AVIF")
MOST_PIXELS = 60_000_000
_MOST_BYTES = 700_000


def open_picture(content: bytes) -> Image.Image:
    try:
        with warnings.catch_warnings(action="ignore"):
            return Image.open(io.BytesIO(content), formats=_FORMATS)
    except (OSError, Image.DecompressionBombError):
        raise DocumentError(
            f"This picture is damaged, too large, or none of {', '.join(_FORMATS)}."
        ) from None


def fitted(picture: Image.Image, pixels: int) -> Image.Image:
    """A copy on white, turned as its camera says, with no side longer than `pixels`."""
    if picture.width * picture.height > MOST_PIXELS:
        picture.draft("RGB", (pixels, pixels))
    if picture.width * picture.height > MOST_PIXELS:
        raise DocumentError("This picture is too large. Save a smaller copy of it.")
    try:
        small = ImageOps.exif_transpose(picture)
    except OSError:
        raise DocumentError("This picture is damaged or cut off.") from None
    if small.mode.startswith("I;16"):
        small = small.point(lambda grey: grey / 256)
    small = small.convert("RGBA")
    small.thumbnail((pixels, pixels))
    paper = Image.new("RGB", small.size, "white")
    paper.paste(small, mask=small)
    return paper


def as_png(picture: Image.Image) -> bytes:
    """A photograph gets fewer colours, as it would take megabytes and servers refuse those."""
    picture.save(png := io.BytesIO(), "PNG", compress_level=3)
    if png.tell() > _MOST_BYTES:
        fewer = picture.quantize(method=Image.Quantize.FASTOCTREE)
        fewer.save(png := io.BytesIO(), "PNG", compress_level=3)
    return png.getvalue()


def placed(picture: Picture, pixels: int) -> Image.Image | None:
    """What a document shows of one of its pictures. None if it cannot be drawn."""
    try:
        whole = fitted(open_picture(picture.content), pixels)
    except DocumentError:
        return None
    left, top, right, bottom = picture.crop or (0, 0, 0, 0)
    width, height = whole.size
    x0, x1 = round(left * width), round((1 - right) * width)
    y0, y1 = round(top * height), round((1 - bottom) * height)
    return whole.crop((x0, y0, x1, y1)) if x0 < x1 and y0 < y1 else None
