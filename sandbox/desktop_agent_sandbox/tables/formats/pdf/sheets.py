"""From pages to the sheets of their tables, with a note of all that could be wrong in them."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby

from desktop_agent_sandbox.protocol.tables import Note
from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_sandbox.tables.errors import listed
from desktop_agent_sandbox.tables.formats.pdf.balance import (
    Balance,
    hidden_balance,
    running_balance,
)
from desktop_agent_sandbox.tables.formats.pdf.days import add_years, fill_days
from desktop_agent_sandbox.tables.formats.pdf.finding import Printed
from desktop_agent_sandbox.tables.formats.pdf.foot import foot, move_labels
from desktop_agent_sandbox.tables.formats.pdf.lines import is_day, is_number
from desktop_agent_sandbox.tables.formats.pdf.page import pages_named
from desktop_agent_sandbox.tables.formats.pdf.rows import Row
from desktop_agent_sandbox.tables.formats.pdf.scans.doubts import doubtful_cells
from desktop_agent_sandbox.tables.formats.pdf.sections import lists_payments
from desktop_agent_sandbox.tables.layout.totals import is_total_label
from desktop_agent_sandbox.tables.options import Options
from desktop_agent_sandbox.tables.sheet import Merge, Part, Sheet, sheet_of


def parts_of(
    tables: list[Printed], notes: list[Note], options: Options, unread: int | None = 0
) -> list[Part]:
    """A part for each table. `notes` are about the whole file."""
    sizes = list(map(_size, tables))
    largest = max(sizes)
    return [
        Part(
            f"Table {number}" if len(tables) > 1 else None,
            partial(_sheet, table, notes, options, unread),
            minor=size * 2 < largest,
            has_payments=lists_payments(table),
        )
        for number, (table, size) in enumerate(zip(tables, sizes, strict=True), 1)
    ]


def _size(table: Printed) -> float:
    """How much there is to analyse. Words count for little, and so do cells with no header."""
    cells = sum(column.figures + column.days + column.texts / 10 for column in table.columns)
    amounts = any(column.numeric and column.name for column in table.columns)
    return cells if amounts else cells / 4


def _sheet(table: Printed, shared: list[Note], options: Options, unread: int | None) -> Sheet:
    # The table is kept for later reads, whose options may differ.
    table = replace(table, rows=[replace(row, cells=[*row.cells]) for row in table.rows])
    places = _places(table.rows)
    title = f", under {listed([table.title], 1, 60)}" * bool(table.title)
    notes = [Note("format", f"Read from {pages_named(row.page for row in table.rows)}{title}")]
    notes += [*shared, *_doubts(table, places)]
    if table.negated:
        text = f"The amounts under {listed(table.negated, 6, 60)} were made negative, as money out"
        notes.append(Note("conversion", text))
    if table.marked:
        notes.append(Note("conversion", "Raised footnote marks left out"))
    keeps = options.keep_totals or options.keep_rows
    rows = table.rows
    paid: set[Row] = set()
    balance = running_balance(table)
    notes += doubtful_cells(table, places, balance)
    if balance:
        notes.append(_proof(balance, table, places))
        paid = {rows[index] for step in balance.steps for index in step.moved}
        stated = set() if keeps else {rows[index] for index in balance.statements}
        rows = _without(stated, rows, "that only stated the balance", notes)
    else:
        if table.columns[0].dated and (mixed := hidden_balance(table)):
            text = f"{listed([table.names[mixed]])} holds amounts and balances by turns"
            notes.append(Note("ambiguous", f"{text}, so its sum means nothing", warns=True))
        move_labels(table.columns, rows)
        rows = _without(set() if keeps else foot(rows), rows, "under the items", notes)
    names = table.names
    if any(names) and not options.keep_rows:
        names, rows = _without_headings(table, rows, notes)
    if table.columns[0].dated:
        fill_days(rows, paid, notes)
    add_years(names, rows, table.context, options.dayfirst, notes)
    header = [names] * any(names)
    sheet = sheet_of(header + [row.cells for row in rows])
    sheet.printed, sheet.letterhead = True, table.letterhead
    sheet.payments = {n for n, row in enumerate(rows, len(header)) if row in paid}
    sheet.merges = list(_merges(rows, len(header)))
    where = [f"page {table.rows[0].page}, header"] * len(header) + [places[row] for row in rows]
    sheet.place = where.__getitem__
    sheet.pages = [table.rows[0].page] * len(header) + [row.page for row in rows]
    sheet.notes, sheet.unread = notes, unread
    return sheet


def _places(rows: list[Row]) -> dict[Row, str]:
    counts: Counter[int] = Counter()
    places = {}
    for row in rows:
        counts[row.page] += 1
        places[row] = f"page {row.page}, row {counts[row.page]}"
    return places


def _text(row: Row) -> str:
    return " ".join(filter(None, row.cells))


def _doubts(table: Printed, places: dict[Row, str]) -> Iterator[Note]:
    if table.strays:
        lines = listed([text for _, text in table.strays], 2, 60)
        where = pages_named(page for page, _ in table.strays)
        text = f"Figures on {where} line up with the table but are in none of its rows: {lines}"
        yield Note("ambiguous", text, warns=True)
    if unreadable := [row for row in table.rows if _is_unreadable(row)]:
        text = f"The PDF does not say which characters it prints on {places[unreadable[0]]}"
        yield Note("ambiguous", f"{text} ({counted(len(unreadable), 'row')} in all)", warns=True)
    for index, column in enumerate(table.columns):
        crowded = [row for row in table.rows if _is_crowded(row.cells[index])]
        if index and column.numeric and crowded:
            cell = listed([crowded[0].cells[index]])
            text = f"Several figures fell into one cell on {places[crowded[0]]}: {cell}"
            yield Note("ambiguous", f"{text} ({counted(len(crowded), 'row')} in all)", warns=True)
            return


def _is_unreadable(row: Row) -> bool:
    """Among words, an unknown character is mostly a bullet. In a figure, it may be a minus."""
    cells = (cell for cell in row.cells if "\ufffd" in cell)
    return any(not re.search(r"[^\W\d]", cell) and len(cell) > 1 for cell in cells)


def _is_crowded(cell: str) -> bool:
    parts = cell.split()
    figures = len(parts) > 1 and all(is_number(part) and part[0] != "(" for part in parts)
    return figures and not is_number(cell) and bool(re.search(r"\d[.,]\d", cell))


def _proof(balance: Balance, table: Printed, places: dict[Row, str]) -> Note:
    if not (breaks := balance.breaks):
        return Note("format", f"The running balance adds up at all {len(balance.steps):,} steps")
    step = min(breaks)
    row = table.rows[step.row]
    text = (
        f"The running balance is out by {abs(step.printed - step.expected) / 100:,.2f} on "
        f"{places[row]} ({listed([_text(row)], 1, 60)}), so a row may be missing or misread"
    )
    more = f". It is out in {counted(len(breaks) - 1, 'more place')}" * (len(breaks) > 1)
    return Note("ambiguous", text + more, warns=True)


def _without(unwanted: set[Row], rows: list[Row], why: str, notes: list[Note]) -> list[Row]:
    if unwanted:
        lines = listed([_text(row) for row in rows if row in unwanted], 4, 50)
        text = f"{counted(len(unwanted), 'row')} {why} left out: {lines} (see keep_totals=)"
        notes.append(Note("totals", text, len(unwanted)))
    return [row for row in rows if row not in unwanted]


def _without_headings(
    table: Printed, rows: list[Row], notes: list[Note]
) -> tuple[list[str], list[Row]]:
    """Moves the headings in a list by date, or the dates that head rows, to a new column."""
    headings = {row for row in rows[:-1] if row.cells[0] and not any(row.cells[1:])}
    days = sum(is_day(row.cells[0]) for row in headings)
    dated = table.columns[0].dated
    if not headings or days != (0 if dated else len(headings)):
        return table.names, rows
    name, heading = "Section" if dated else "Date", ""
    for row in rows:
        heading = row.cells[0] if row in headings else heading
        row.cells.append(
            "" if any(map(is_total_label, row.cells)) and not is_day(row.cells[0]) else heading
        )
    notes.append(Note("layout", f"The rows' headings were put in {listed([name])}"))
    return [*table.names, name], [row for row in rows if row not in headings]


def _merges(rows: list[Row], offset: int) -> Iterator[Merge]:
    for column in {index for row in rows for index in row.merged}:
        joined = [column in row.merged for row in rows]
        for merged, run in groupby(range(1, len(rows)), joined.__getitem__):
            if merged:
                under = list(run)
                yield Merge(under[0] - 1 + offset, column, under[-1] + offset, column)
