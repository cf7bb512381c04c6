"""The fonts for the scripts that matplotlib's own font lacks."""

from importlib.resources import files
from pathlib import Path
from typing import NamedTuple


class Font(NamedTuple):
    package: str
    file: str
    # The range of the letters that it is there for.
    first: str
    last: str
    # Its letters change their shapes and their order within a syllable.
    shaped: bool = True

    @property
    def path(self) -> Path:
        return Path(str(files(self.package.replace("-", "_")) / self.file))


FONTS = (
    Font("noto-cjk-sans-jp-regular", "NotoSansCJKjp-Regular.otf", "\u2e80", "\ud7af", False),
    Font(
        "fontpkg-noto-sans-devanagari",
        "files/NotoSansDevanagari[wdth,wght].ttf",
        "\u0900",
        "\u097f",
    ),
    Font("fontpkg-hind-siliguri", "files/HindSiliguri-Regular.ttf", "\u0980", "\u09ff"),
    Font("fontpkg-noto-sans-tamil", "files/NotoSansTamil[wdth,wght].ttf", "\u0b80", "\u0bff"),
    Font("fontpkg-noto-sans-thai", "files/NotoSansThai[wdth,wght].ttf", "\u0e00", "\u0e7f"),
)
