"""A Word file's styles and numbered lists."""

import re
from collections.abc import Iterator
from typing import Any

from desktop_agent_sandbox.documents.office import colour, name, number, value
from desktop_agent_sandbox.protocol.documents import Look

# Each setting's element, by its name.
Settings = dict[str, Any]

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


class Styles:
    def __init__(self, root: Any) -> None:
        self._styles = {value(each, "styleId"): each for each in root.iterfind("{*}style")}
        self._defaults = settings(root.find("{*}docDefaults/{*}rPrDefault/{*}rPr"))
        usual = (id for id, s in self._styles.items() if is_default(s, "paragraph"))
        self.usual = next(usual, "")
        self._inherited: dict[tuple[str, str], Settings] = {}

    def name(self, id: str) -> str:
        return value(self._styles[id].find("{*}name")) if id in self._styles else id

    def inherited(self, id: str, kind: str) -> Settings:
        """A style's settings for paragraphs (pPr) or text (rPr), with those of its ancestors."""
        if (id, kind) not in self._inherited:
            # Set first, as a style may be its own ancestor.
            self._inherited[id, kind] = {}
            if (style := self._styles.get(id)) is not None:
                above = self.inherited(value(style.find("{*}basedOn")), kind)
                self._inherited[id, kind] = above | settings(style.find(f"{{*}}{kind}"))
        return self._inherited[id, kind]

    def of_text(self, run: Any, paragraph_style: str) -> Settings:
        own = settings(run.find("{*}rPr"))
        styles = (self.inherited(id, "rPr") for id in (paragraph_style, value(own.get("rStyle"))))
        return self._defaults | next(styles) | next(styles) | own


def is_default(style: Any, kind: str) -> bool:
    return value(style, "type") == kind and value(style, "default") in ("1", "true")


def settings(element: Any) -> Settings:
    return {} if element is None else {name(each): each for each in element}


def is_on(setting: Any) -> bool:
    return setting is not None and value(setting) not in ("0", "false", "off", "none")


def look_of(text: Settings, link: str) -> Look:
    return Look(
        bold=is_on(text.get("b")),
        italic=is_on(text.get("i")),
        underline=is_on(text.get("u")),
        strike=is_on(text.get("strike")) or is_on(text.get("dstrike")),
        raised=value(text.get("vertAlign")) == "superscript",
        highlight=is_on(text.get("highlight")),
        colour=colour(value(text.get("color"))),
        size=number(text.get("sz")) / 2,
        font=value(text.get("rFonts"), "ascii"),
        link=link,
    )


class Lists:
    """Gives each item its bullet or number, when asked in the document's order."""

    def __init__(self, root: Any) -> None:
        self._shapes = {value(e, "abstractNumId"): e for e in root.iterfind("{*}abstractNum")}
        self._lists = {value(each, "numId"): each for each in root.iterfind("{*}num")}
        self._counts: dict[str, dict[int, int]] = {}
        self._begun: set[str] = set()

    def label(self, id: str, depth: int) -> str:
        if (listed := self._lists.get(id)) is None:
            return ""
        shape = value(listed.find("{*}abstractNumId"))
        owners = (self._shapes.get(shape, listed), listed)
        levels = {int(number(e, "ilvl")): settings(e) for o in owners for e in o.iter("{*}lvl")}
        if value(levels.get(depth, {}).get("numFmt")) in ("bullet", ""):
            return "•"
        counts = self._counts.setdefault(shape, {})
        if id not in self._begun:
            self._begun.add(id)
            for start in listed.iter("{*}startOverride"):
                counts[int(number(start.getparent(), "ilvl"))] = int(number(start)) - 1
        counts[depth] = counts.get(depth, int(number(levels[depth].get("start"))) - 1) + 1
        for deeper in [each for each in counts if each > depth]:
            del counts[deeper]

        def written(place: re.Match[str]) -> str:
            level = int(place[1]) - 1
            return _numeral(counts.get(level, 1), value(levels.get(level, {}).get("numFmt")))

        return re.sub(r"%(\d)", written, value(levels[depth].get("lvlText")))


def _numeral(count: int, form: str) -> str:
    text = str(count)
    if form.endswith("Letter") and 0 < count < 260:
        text = chr(ord("a") + (count - 1) % 26) * ((count + 25) // 26)
    elif form.endswith("Roman") and 0 < count < 4000:
        text = "".join(_roman(count))
    return text.upper() if form.startswith("upper") else text


def _roman(count: int) -> Iterator[str]:
    for letters, worth in _ROMAN.items():
        times, count = divmod(count, worth)
        yield letters * times
