"""Footnote marks, which must never become part of a number."""

import re
from collections.abc import Iterable

from desktop_agent_sandbox.tables.values.numerals import Numeral, parse_numeral

_RAISED = str.maketrans("0123456789-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻")
_MARK = re.compile(
    r" ?(?:\*{1,3}|[†‡]|\[\w{1,2}\]|\([a-z]\)|(?<=\d )[1-9][)/]"
    r"|(?<=[\d%€])(?<!^10) ?⁽?[⁰¹²³⁴-⁹①-⑳]{1,2}⁾?)$"
)


def kept_of_raised(before: str, raised: str) -> str:
    """What stays of small raised text: a power, cents or an ordinal, but no footnote mark."""
    raised = raised.strip()
    if re.search(r"[$€£] ?[\d,]+\.?$", before) and re.fullmatch(r"\.?\d\d", raised):
        return "." * (before[-1] != ".") + raised[-2:]
    is_unit = re.search(r"(?:(?<![^\W\d])[kcm]?m|\b(?:ft|in|mi|R))$", before) and raised in "23"
    if is_unit or (re.search(r"[x×·] ?10$", before) and re.fullmatch(r"[-−]?\d+", raised)):
        return raised.translate(_RAISED)
    return raised if re.fullmatch(r"st|nd|rd|th|è?re|er|ème|[%®™$€£]", raised) else ""


def on_one_line(lines: Iterable[str]) -> str:
    """A cell's lines as one text. A break stays where a space would join 120 and 350 as 120 350."""
    text = "\n".join(filter(None, (" ".join(line.split()) for line in lines)))
    return re.sub(r"(?<!\d)\n|\n(?!\d{3}(?!\d))", " ", text)


def is_marked(cell: str) -> bool:
    return _MARK.search(cell) is not None


def parse_marked(cell: str) -> Numeral | None:
    """The number in a cell such as 120* or 120 [1], or in one that has no mark."""
    return parse_numeral(cell) or parse_numeral(_MARK.sub("", cell))
