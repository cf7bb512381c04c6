"""A whole date for each row of a statement, which may print it once a day and without its year."""

import re
from datetime import datetime, timedelta

from desktop_agent_sandbox.protocol.tables import Note
from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_sandbox.tables.errors import listed
from desktop_agent_sandbox.tables.formats.pdf.lines import is_day, is_number
from desktop_agent_sandbox.tables.formats.pdf.rows import Row
from desktop_agent_sandbox.tables.layout.totals.labels import is_balance_label, is_total_label
from desktop_agent_sandbox.tables.values.dates import parse_date

_NAMES_DAYS = re.compile(
    r"(?i)\bdat[aeou]|datum|fecha|\bday\b|tag\b|\bwert|valeur|valuta|buchung|\bpost|\btrans\b"
)
_WHOLE_DATE = re.compile(
    r"\b(?:\d{4}-\d\d-\d\d|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d[/.]\d\d[/.]\d\d"
    r"|\d\d?\w{0,2}\.?[ -][^\W\d]{3,9}\.?,?[ -]\d{4}|[^\W\d]{3,9}\.? \d\d?,? \d{4}"
    r"|(?P<month>[^\W\d]{3,9} \d{4}))\b"
)
# How far from its rows a statement's own dates may be.
_NEAR = timedelta(45)
_LEAP_YEAR = 2024


def fill_days(rows: list[Row], paid: set[Row], notes: list[Note]) -> None:
    """Gives a date that is printed once for the day to all its payments."""
    day, count = "", 0
    for row in rows:
        first, *rest = row.cells
        words = [cell for cell in rest if cell and not is_number(cell)]
        summary = any(is_total_label(word) or is_balance_label(word) for word in words)
        if first:
            day = first if is_day(first) else ""
        elif day and (row in paid or (words and any(map(is_number, rest)) and not summary)):
            row.cells[0], count = day, count + 1
    if count:
        notes.append(Note("layout", f"{counted(count, 'row')} with no date given the one above"))


def add_years(
    names: list[str], rows: list[Row], around: str, dayfirst: bool | None, notes: list[Note]
) -> None:
    """Completes dates such as 14 Mar from the whole dates in the text `around` the table."""
    completed = []
    for index, name in enumerate(names):
        filled = [row for row in rows if row.cells[index]]
        # 3/4 is a date only under a name that says so.
        likely = [
            r
            for r in filled
            if _NAMES_DAYS.search(name) or not (name or r.cells[index][-1].isdigit())
        ]
        short = [row for row in likely if _lacks_year(row.cells[index])]
        if len(short) * 2 > len(filled):
            days = _whole([row.cells[index] for row in short], around, dayfirst)
            for row, day in zip(short, days, strict=False):
                row.cells[index] = day
            completed += [name] * bool(days)
    if completed:
        text = "years added, from the dates that are printed around the table"
        notes.append(Note("conversion", f"{listed(completed)}: {text}"))


def _lacks_year(cell: str) -> bool:
    return len(cell) < 14 and not parse_date(cell) and bool(parse_date(_in_year(cell, _LEAP_YEAR)))


def _in_year(cell: str, year: int) -> str:
    figures = re.fullmatch(r"(\d\d?([-/.])\d\d?)\.?", cell)
    return f"{figures[1]}{figures[2]}{year}" if figures else f"{cell} {year}"


def _read(text: str, dayfirst: bool) -> datetime | None:
    stamp = parse_date(text)
    return stamp and (stamp.day_first if dayfirst else stamp.month_first)


def _whole(cells: list[str], around: str, dayfirst: bool | None) -> list[str]:
    """The cells with the years that put most printed dates near them. Empty if none is best."""
    # Jan 25, Feb 25 and Mar 25 are months.
    if len(set(cells)) > 1 and len({re.sub(r"\D", "", cell) for cell in cells}) * 2 <= len(
        {re.sub(r"[\W\d]", "", cell) for cell in cells}
    ):
        return []
    texts = {"15 " * bool(found["month"]) + found[0] for found in _WHOLE_DATE.finditer(around)}
    support: dict[tuple[datetime, ...], int] = {}
    for order in (True, False) if dayfirst is None else (dayfirst,):
        printed = {day for text in texts if (day := _read(text, order))}
        for year in {day.year - back for day in printed for back in (0, 1)}:
            if days := _from_year(cells, year, order):
                first, last = min(days), max(days)
                support[days] = sum(max(first - day, day - last) < _NEAR for day in printed)
    best = [days for days, count in support.items() if count == max(1, *support.values())]
    if len(best) == 1:
        return [f"{day:%Y-%m-%d}" for day in best[0]]
    # Where only the order of day and month is open, that is settled as for any other date.
    if len({tuple(day.year for day in days) for days in best}) == 1:
        return [_in_year(cell, day.year) for cell, day in zip(cells, best[0], strict=True)]
    return []


def _from_year(cells: list[str], year: int, dayfirst: bool) -> tuple[datetime, ...]:
    """The first cell's date in this year, and each other's nearest to the one before it."""
    days: list[datetime] = []
    for cell in cells:
        years = range(days[-1].year - 1, days[-1].year + 2) if days else [year]
        ways = [day for each in years if (day := _read(_in_year(cell, each), dayfirst))]
        if not ways:
            return ()
        days.append(min(ways, key=lambda day: abs(day - (days or ways)[-1])))
    return tuple(days)
