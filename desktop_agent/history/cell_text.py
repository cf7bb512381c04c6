"""A table's values as an analyst writes them. No unit or currency is ever added."""

import re
from collections.abc import Callable, Sequence

from desktop_agent.history.shares import is_share
from desktop_agent_sandbox.protocol.tables import Cell, Column, Grid

Formatter = Callable[[Cell], str]
SAMPLE = 2_000
MOST_DECIMALS = 4
# Numbers that name something are written without separators.
NAMING = re.compile(r"(?<![a-z])(id|no|nr|number|code|zip|year|key|phone|sku)(?![a-z])", re.I)
DATING = re.compile(r"(?i)yr|date|month|period|fy|jahr")
MONEY = re.compile(
    r"(?i)[£$€¥]|(?<![a-z])(amount|net|gross|revenue|sales|price|costs?|profit|budget|actuals?"
    r"|balance|pay|salary|bonus|spend|tax|vat|betrag|umsatz|usd|eur|gbp)(?![a-z])"
)
MONTHLY = re.compile(r"(?i)month|monat")
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
ISO_DATE = re.compile(r"(\d{4})-(0[1-9]|1[0-2])-(\d\d)(?:[ T](\d\d:\d\d)(?::00(?![.\d]))?(.*))?")


def is_numeric(column: Column) -> bool:
    return column.type in ("integer", "number")


def formatter_in(grid: Grid, section: int) -> Formatter:
    if section in grid.shares or is_share(grid, section):
        return percentage
    return formatter(grid.columns[section], grid.cells[section])


def formatter(column: Column, values: Sequence[Cell]) -> Formatter:
    """Shows a column's values alike: numbers with separators and the same count of decimals."""
    if column.type == "date":
        firsts = all(str(value)[7:] == "-01" for value in values if value is not None)
        return month_text if firsts and MONTHLY.search(column.name) else date_text
    sample = [value for value in values[:SAMPLE] if isinstance(value, int | float)]
    decimals = next(
        (n for n in (0, 1, 2, 3) if all(abs(v - round(v, n)) < 1e-7 for v in sample)), MOST_DECIMALS
    )
    largest, is_money = max(map(abs, sample), default=0), bool(MONEY.search(column.name))
    # A small price may well have a third decimal.
    if decimals and (largest >= 1000 or (is_money and (largest >= 100 or decimals == 1))):
        decimals = 2
    is_amount = largest >= 10_000 or decimals or (is_money and not DATING.search(column.name))
    comma = "," if is_amount and not NAMING.search(column.name) else ""

    def show(value: Cell) -> str:
        if isinstance(value, float):
            # A value unlike those in the sample must not pass for a whole number, or for zero.
            hidden = value != 0 and round(value, decimals) == 0
            if hidden or (decimals == 0 and not value.is_integer()) or abs(value) >= 1e16:
                return f"{value:{comma}.10g}" if abs(value) >= 1 else f"{value:.4g}"
            return f"{value:{comma}.{decimals}f}"
        if isinstance(value, int) and not isinstance(value, bool):
            return f"{value:{comma}}" + f"{0:.{decimals}f}"[1:]
        return _line(value)

    return show


def percentage(value: Cell) -> str:
    if not isinstance(value, int | float):
        return _line(value)
    return f"{value * 100:.2g}%" if 0 < abs(value) < 0.0005 else f"{value:,.1%}"


def exact(value: Cell) -> str:
    """With every digit that means something, so 0.3 and not 0.30000000000000004."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return _line(value)
    if isinstance(value, float) and not value.is_integer():
        value = float(f"{value:.{13 if abs(value) < 1e9 else 15}g}")
    return f"{value:,}".removesuffix(".0")


def date_text(value: Cell) -> str:
    """As in 1 Mar 2025, which no reader takes for the third of January."""
    if not (found := ISO_DATE.fullmatch(str(value))):
        return _line(value)
    year, month, day, time, rest = found.groups()
    return f"{int(day)} {MONTHS[int(month) - 1]} {year}" + (f" {time}{rest}" if time else "")


def month_text(value: Cell) -> str:
    return date_text(value).removeprefix("1 ")


def _line(value: Cell) -> str:
    return "" if value is None else " ".join(str(value)[:300].splitlines())
