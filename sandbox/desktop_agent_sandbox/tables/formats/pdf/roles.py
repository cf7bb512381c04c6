"""What a line is to a table: a caption, a record, a label or the names of columns."""

import re

from desktop_agent_sandbox.tables.formats.pdf.columns import Column, under
from desktop_agent_sandbox.tables.formats.pdf.lines import Line, is_day, is_number
from desktop_agent_sandbox.tables.formats.pdf.page import Box, overlap
from desktop_agent_sandbox.tables.formats.pdf.rules import Rules
from desktop_agent_sandbox.tables.layout.totals import is_total_label

CAPTION = re.compile(
    r"(?i)(?:tab(?:le|leau|elle|ella|ela|la|el)?\.?|exhibit|figure|chart|cuadro)"
    r" ?(\w{0,3}[-.]?\d[-.\w]*)"
)
TAX = re.compile(
    r"(?i)\b(?:vat|[cisu]?gst|[hpq]st|sales tax|mwst|ust|tva|iva|btw|moms)\b|^tax\b.*%"
)
PAYING = re.compile(r"(?i)^(?:paid|cash|card|change|visa)\b|\b(?:due|to pay)\b")
_CHARGE = re.compile(r"(?i)^(?:tax|shipping|postage|delivery|discount|less)\b")


def space_between(one: Line, other: Line) -> float:
    """The space between two lines, in lines."""
    return (max(one.top, other.top) - min(one.bottom, other.bottom)) / min(one.height, other.height)


def is_ruled_off(one: Line, other: Line, area: Box, rules: Rules) -> bool:
    between = rules.between(*sorted((one.y, other.y)))
    return any(overlap(rule, area) > 0.9 * area.width for rule in between)


def is_record(line: Line) -> bool:
    later = line.phrases[1:]
    numbers = line.figures and any(is_number(phrase.text) for phrase in later)
    dated = later and is_day(line.phrases[0].text) and not is_day(later[-1].text)
    return bool(numbers or dated or (line.figures > 1 and line.figures >= len(later)))


def names_foot(label: str) -> bool:
    return is_total_label(label) or any(words.search(label) for words in (TAX, PAYING, _CHARGE))


def is_label(line: Line, columns: list[Column]) -> bool:
    """Whether all its text stands clear of the columns of figures."""
    first = next((column for column in columns[1:] if column.numeric), columns[-1])
    return line.right < first.left and (len(line.phrases) == 1 or not first.numeric)


def names_figures(line: Line, columns: list[Column]) -> bool:
    """Whether it has words over the columns of figures, and not figures."""
    numeric = [column for column in columns[1:] if column.numeric]
    # A name that is set to the left may not reach figures that are set to the right.
    beside = [p for p in line.phrases[1:] if not line.figures and not under(p, columns)]
    over = [p for p in line.phrases if under(p, numeric)]
    over += [p for p in beside if any(0 < c.left - p.right < 7 * p.height for c in numeric)]
    names = sum((phrase.wordy and len(phrase.text) > 1) or is_day(phrase.text) for phrase in over)
    return names * 2 > len(over) or (
        bool(over) and not line.figures and any(p.figure for p in over)
    )
