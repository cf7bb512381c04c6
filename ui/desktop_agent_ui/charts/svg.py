"""An SVG file from the sandbox, cut down to shapes and text. It can run and fetch nothing."""

import re
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from desktop_agent.problems import Problem
from desktop_agent_ui.charts.canvas import printable

SVG, XLINK = "http://www.w3.org/2000/svg", "http://www.w3.org/1999/xlink"
TAGS = re.compile(
    r"svg|g|a|defs|use|clipPath|path|rect|circle|ellipse|line|poly(line|gon)|text|tspan|image"
    r"|pattern|(linear|radial)Gradient|stop"
)
ATTRIBUTES = re.compile(
    r"id|d|[cdrf]?[xy][12]?|f?r|width|height|viewBox|points|transform|style|opacity|display|offset"
    r"|clip-path|(fill|stroke|font|text|stop)(-[a-z]+)?|(pattern|gradient)(Units|Transform)"
    r"|preserveAspectRatio"
)
PLAIN = re.compile(r"[\w\s#:;,.'%()+-]*")
# Every function but those of colours and transforms, and an address within the file.
CALL = re.compile(r"(?<![\w-])(?!(?:rgba?|hsla?|matrix|translate|scale|rotate)\(|url\(#)[\w-]*\(")
LINK = re.compile(r"#[\w-]+|data:image/png;base64,[\w\s+/=]*")


class Heading(NamedTuple):
    """A title in place of the chart's own, measured in the pixels of its PNG."""

    text: str
    x: float
    y: float
    size: int
    colour: str
    # The room that is made for it above the chart.
    added: int


def safe_svg(source: str, pixels: int, heading: Heading | None = None) -> bytes:
    """`pixels` is the width of the same chart's PNG."""
    try:
        if "<!ENTITY" in source:
            raise ValueError
        root = _cleaned(ElementTree.fromstring(source), keeps_title=heading is None)
        left, top, width, height = map(float, root.attrib["viewBox"].split())
    except (ElementTree.ParseError, ValueError, KeyError, RecursionError):
        raise Problem("This chart cannot be saved as SVG.", "Save it as a PNG picture.") from None
    root.tag = "svg"
    root.attrib |= {"xmlns": SVG, "xmlns:xlink": XLINK, "stroke-linejoin": "round"}
    if heading:
        scale = width / pixels
        added = heading.added * scale
        root.set("viewBox", f"{left} {top - added} {width} {height + added}")
        root.attrib |= {"width": str(pixels / 2), "height": str((height + added) / scale / 2)}
        text = ElementTree.SubElement(root, "text", fill=heading.colour)
        text.text = printable(heading.text)
        text.attrib |= {
            "x": str(left + heading.x * scale),
            "y": str(top + (heading.y + heading.size * 0.36) * scale),
            "font-family": "sans-serif",
            "font-size": str(heading.size * scale),
            "font-weight": "bold",
        }
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))


def _cleaned(element: Element, keeps_title: bool) -> Element:
    tag = element.tag.removeprefix(f"{{{SVG}}}")
    clean = Element("g" if tag == "a" else tag)
    clean.text, clean.tail = element.text, element.tail
    for name, value in element.attrib.items():
        if name in ("href", f"{{{XLINK}}}href") and LINK.fullmatch(value):
            clean.set("xlink:href", value)
        elif ATTRIBUTES.fullmatch(name) and PLAIN.fullmatch(value) and not CALL.search(value):
            clean.set(name, value)
    clean.extend(
        _cleaned(child, keeps_title)
        for child in element
        if TAGS.fullmatch(child.tag.removeprefix(f"{{{SVG}}}"))
        and (keeps_title or child.get("id") != "title")
    )
    return clean
