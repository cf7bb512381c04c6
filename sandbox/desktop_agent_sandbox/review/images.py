"""Thumbnails of an image."""

import io
import warnings
from pathlib import Path
from typing import NamedTuple

from desktop_agent_sandbox.review import limits
from desktop_agent_sandbox.review.limits import TooLarge

_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP")
_THUMBNAIL = (640, 640)


class Picture(NamedTuple):
    size: str
    png: bytes


def read_picture(path: Path) -> Picture:
    from PIL import Image, ImageOps

    with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as image:
        if image.width * image.height > limits.MAX_PIXELS:
            raise TooLarge
        size = f"{image.width} × {image.height} pixels"
        image.thumbnail(_THUMBNAIL)
        png = io.BytesIO()
        ImageOps.exif_transpose(image).convert("RGBA").save(png, "PNG")
    return Picture(size, png.getvalue())
