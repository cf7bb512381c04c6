"""Altair's pictures, with text in any of the sandbox's scripts.

vl-convert piles up the letters of a syllable in the scripts of India and Thailand. So it makes an
SVG, in which such text is replaced by the outlines that matplotlib gives it.
"""

import functools
import json
import re
from collections.abc import Callable
from types import ModuleType
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from desktop_agent_sandbox.protocol.fonts import FONTS

_SYLLABIC = re.compile("[{}]".format("".join(f"{f.first}-{f.last}" for f in FONTS if f.shaped)))
_SVG = "{http://www.w3.org/2000/svg}"
# The share of such a text's width that the chart's layout may have left no room for.
_UNMEASURED = 0.35
_COMMANDS = {1: "M", 2: "L", 3: "Q", 4: "C"}


def add_vega_fonts(vl_convert: ModuleType) -> None:
    for font in FONTS:
        vl_convert.register_font_directory(str(font.path.parent))
    for kind in ("png", "pdf"):
        name = f"vegalite_to_{kind}"
        finish = getattr(vl_convert, f"svg_to_{kind}")
        setattr(vl_convert, name, _by_svg(getattr(vl_convert, name), vl_convert, finish))


def _by_svg(
    convert: Callable[..., bytes], vl_convert: ModuleType, finish: Callable[..., bytes]
) -> Callable[..., bytes]:
    @functools.wraps(convert)
    def outline_and_convert(vl_spec: Any, *args: Any, **options: Any) -> bytes:
        spec = json.loads(vl_spec) if isinstance(vl_spec, str) else vl_spec
        if not _SYLLABIC.search(json.dumps(spec, ensure_ascii=False, default=str)):
            return convert(vl_spec, *args, **options)
        size = {name: options.pop(name) for name in ("scale", "ppi") if name in options}
        return finish(outlined(vl_convert.vegalite_to_svg(spec, *args[:1], **options)), **size)

    return outline_and_convert


def outlined(svg: str) -> str:
    if not _SYLLABIC.search(svg):
        return svg
    ElementTree.register_namespace("", _SVG.strip("{}"))
    root = ElementTree.fromstring(svg)
    widths = {"start": 0.0, "middle": 0.0, "end": 0.0}
    for text in list(root.iter(f"{_SVG}text")):
        if _SYLLABIC.search("".join(text.itertext())):
            anchor = text.get("text-anchor", "start")
            widths[anchor] = max(widths[anchor], _outline(text))
    left, right = (_UNMEASURED * max(widths[s], widths["middle"] / 2) for s in ("end", "start"))
    for title in root.iterfind(f".//{_SVG}g[@class='mark-text role-axis-title']/*"):
        if "rotate(-90)" in (place := title.get("transform", "")):
            title.set("transform", f"translate({-_UNMEASURED * widths['end']},0) {place}")
    width = str(round(float(root.attrib["width"]) + left + right))
    root.attrib |= {"width": width, "viewBox": f"{-left} 0 {width} {root.attrib['height']}"}
    for background in root.iterfind(f"{_SVG}rect"):
        background.attrib |= {"x": str(-left), "width": width}
    return ElementTree.tostring(root, "unicode")


def _outline(text: Element) -> float:
    """Turns the element into a group of paths, and gives the width of its longest line."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.path import Path
    from matplotlib.textpath import text_to_path

    lines = [(span.text or "", float(span.get("dy", 0))) for span in text] or [(text.text or "", 0)]
    weight = "bold" if text.get("font-weight") in ("bold", "600", "700", "800") else "normal"
    font = FontProperties(["DejaVu Sans"], weight=weight)
    scale = float(text.attrib["font-size"].removesuffix("px")) / text_to_path.FONT_SCALE
    share = {"middle": 0.5, "end": 1}.get(text.get("text-anchor", ""), 0)
    text.tag, text.text, text[:] = f"{_SVG}g", None, []
    widest = down = 0.0
    for line, step in lines:
        down += step
        if not line.strip():
            continue
        corners, codes = text_to_path.get_text_path(font, line)
        path: Any = Path(corners, codes)
        width = float(path.get_extents().x1) * scale
        steps = (
            f"{_COMMANDS[code]}{' '.join(map(str, points.round(2)))}" if code in _COMMANDS else "Z"
            for points, code in path.iter_segments(simplify=False)
        )
        place = f"translate({-share * width},{down}) scale({scale},{-scale})"
        ElementTree.SubElement(text, f"{_SVG}path", d="".join(steps), transform=place)
        widest = max(widest, width)
    return widest
