"""A cell's font, colours, borders and alignment, with the theme's colours worked out."""

import colorsys
import re
from typing import Any, Literal
from zipfile import ZipFile

from openpyxl.styles.colors import COLOR_INDEX, Color

from desktop_agent_sandbox.protocol.sheets import Edge, Look
from desktop_agent_sandbox.workbook.anchors import parse
from desktop_agent_sandbox.workbook.package import name_of

WHITE = 0xFFFFFF
# In the order by which cells number them, with Office's own for a file that has no theme.
_THEME = {
    "lt1": WHITE,
    "dk1": 0,
    "lt2": 0xE7E6E6,
    "dk2": 0x44546A,
    "accent1": 0x4472C4,
    "accent2": 0xED7D31,
    "accent3": 0xA5A5A5,
    "accent4": 0xFFC000,
    "accent5": 0x5B9BD5,
    "accent6": 0x70AD47,
    "hlink": 0x0563C1,
    "folHlink": 0x954F72,
}
_NAMED = {
    "black": 0,
    "blue": 0x0000FF,
    "cyan": 0x00FFFF,
    "green": 0x00B050,
    "magenta": 0xFF00FF,
    "red": 0xFF0000,
    "white": WHITE,
    "yellow": 0xFFFF00,
}
_NAMED_COLOUR = re.compile(rf"\[({'|'.join(_NAMED)})\]")
_ACROSS: dict[str, Literal["left", "centre", "right"]] = {
    "left": "left",
    "justify": "left",
    "center": "centre",
    "distributed": "centre",
    "right": "right",
}
_DOWN: dict[str, Literal["top", "centre"]] = {"top": "top", "justify": "top", "center": "centre"}
_TURNS: dict[int, Literal[-90, 90]] = {90: -90, 180: 90}


class Palette:
    def __init__(self, archive: ZipFile, indexed: list[str]) -> None:
        themes = sorted(n for n in archive.namelist() if re.fullmatch(r"xl/theme/[^/]+\.xml", n))
        self.theme_xml = archive.read(themes[0]) if themes else b""
        self.theme = dict(_THEME)
        self._indexed = indexed or COLOR_INDEX
        for each in parse(self.theme_xml or b"<a/>").iterfind("{*}*/{*}clrScheme/*/*"):
            colour = _hex(each.get("lastClr") or each.get("val"))
            if colour is not None and name_of(each.getparent()) in _THEME:
                self.theme[name_of(each.getparent())] = colour

    def colour(self, colour: Any) -> int | None:
        """Of one of openpyxl's colours. None for "automatic"."""
        kind, plain = colour and colour.type, None
        if kind == "rgb":
            plain = _hex(colour.rgb)
        elif kind == "theme" and 0 <= colour.theme < len(_THEME):
            plain = list(self.theme.values())[colour.theme]
        elif kind == "indexed" and 0 <= colour.indexed < min(64, len(self._indexed)):
            plain = _hex(self._indexed[colour.indexed])
        return None if plain is None else tinted(plain, colour.tint)

    def of_element(self, element: Any) -> int | None:
        return None if element is None else self.colour(Color.from_tree(element))

    def of_shape(self, holder: Any) -> int | None:
        """The colour inside an element of a drawing, such as its `solidFill`."""
        for each in () if holder is None else holder:
            name = each.get("lastClr") or each.get("val", "")
            plain = self.theme.get(name.replace("bg", "lt").replace("tx", "dk"), _hex(name))
            shades = {
                name_of(shade): float(shade.get("val", "0").strip("%")) / 1e5 for shade in each
            }
            tint = shades.get("lumOff", shades.get("lumMod", 1) - 1)
            return None if plain is None else tinted(plain, tint)
        return None

    def look(self, style: Any) -> Look:
        font, place, border = style.font, style.alignment, style.border
        return Look(
            font=(font.name or "")[:100],
            points=min(max(font.sz or 11, 1), 409),
            bold=bool(font.b),
            italic=bool(font.i),
            underline=bool(font.u),
            strike=bool(font.strike),
            colour=self.colour(font.color) or 0,
            fill=self._fill(style.fill),
            across=_ACROSS.get(place.horizontal, ""),
            down=_DOWN.get(place.vertical, "bottom"),
            wrap=bool(place.wrap_text),
            indent=int(place.indent or 0) * 9,
            turned=_TURNS.get(place.text_rotation, 0),
            edges=(
                self._edge(border.left),
                self._edge(border.top),
                self._edge(border.right),
                self._edge(border.bottom),
            ),
        )

    def _fill(self, fill: Any) -> int | None:
        if stops := getattr(fill, "stop", None):
            first, last = (self.colour(stop.color) or 0 for stop in (stops[0], stops[-1]))
            return blend(first, last, 0.5)
        pattern = getattr(fill, "patternType", None)
        if pattern == "solid":
            return self.colour(fill.fgColor)
        return blend(WHITE, self.colour(fill.fgColor) or 0, 0.25) if pattern else None

    def _edge(self, side: Any) -> Edge:
        if not (side and side.style):
            return None
        width = 3 if side.style in ("thick", "double") else 2 if "medium" in side.style else 1
        return width, self.colour(side.color) or 0


def format_colour(number: float, code: str) -> int | None:
    """The colour that a format such as `0;[Red]-0` gives this number."""
    if "[" not in code or re.search(r"\[[<>=]", code):
        return None
    sections = re.sub(r'"[^"]*"|\\.', "", code.lower()).split(";")
    at = 1 if number < 0 else 2 if number == 0 else 0
    named = _NAMED_COLOUR.search(sections[at if at < len(sections) else 0])
    return _NAMED[named[1]] if named else None


def blend(one: int, other: int, share: float) -> int:
    pairs = zip(one.to_bytes(3), other.to_bytes(3), strict=True)
    return int.from_bytes(bytes(round(a + (b - a) * share) for a, b in pairs))


def tinted(colour: int, tint: float) -> int:
    """Lighter towards 1, and darker towards -1."""
    hue, light, saturation = colorsys.rgb_to_hls(*(part / 255 for part in colour.to_bytes(3)))
    light = min(max(light + tint * (light if tint < 0 else 1 - light), 0), 1)
    parts = colorsys.hls_to_rgb(hue, light, saturation)
    return int.from_bytes(bytes(round(part * 255) for part in parts))


def _hex(text: str | None) -> int | None:
    return int(text[-6:], 16) if text and re.fullmatch("[0-9A-Fa-f]{6,8}", text) else None
