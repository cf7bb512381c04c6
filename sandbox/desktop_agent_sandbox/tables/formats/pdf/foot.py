"""An invoice's foot: the tax, carriage and amount due under its items, which are no items."""

import re

from desktop_agent_sandbox.tables.formats.pdf.balance import Cents, cents_of
from desktop_agent_sandbox.tables.formats.pdf.columns import Column
from desktop_agent_sandbox.tables.formats.pdf.lines import is_number
from desktop_agent_sandbox.tables.formats.pdf.roles import PAYING, TAX, names_foot
from desktop_agent_sandbox.tables.formats.pdf.rows import Row
from desktop_agent_sandbox.tables.layout.totals import is_total_label

_MOST_ROWS = 8


def move_labels(columns: list[Column], rows: list[Row]) -> None:
    """Moves each label such as "Subtotal" from among the figures to the words."""
    wordy = [i for i, c in enumerate(columns) if c.texts and not (c.numeric or c.dated)]
    for cells in (row.cells for row in rows):
        filled = [index for index, cell in enumerate(cells) if cell]
        if wordy and len(filled) > 1 and filled[0] > wordy[0] and is_number(cells[filled[-1]]):
            label = cells[filled[0]]
            if columns[filled[0]].numeric and re.search(r"[^\W\d]{3}", label):
                cells[wordy[0]], cells[filled[0]] = label, ""


def foot(rows: list[Row]) -> set[Row]:
    """The rows under the subtotal, which itself stays to be checked against the items."""
    labels = [next((c for c in row.cells if c and not is_number(c)), "") for row in rows]
    counts = [sum(map(bool, row.cells)) for row in rows]
    sparse = [count <= 2 + (max(counts) > 4) < max(counts) for count in counts]
    start = len(rows)
    while start and (sparse[start - 1] or names_foot(labels[start - 1])):
        start -= 1
    if not start or len(rows) - start > _MOST_ROWS:
        return set()
    total = next((n for n in range(start, len(rows)) if is_total_label(labels[n])), len(rows))
    tax = next((n for n in range(start, len(rows)) if TAX.search(labels[n])), len(rows))
    if tax < total and _adds_up(cents_of(rows, [-1])[-1], tax):
        return set(rows[tax:])
    under = labels[total + 1 :]
    # In accounts, the costs follow the total of the income.
    named = sum(map(names_foot, under)) * 2 >= len(under) and all(sparse[start:])
    invoiced = named or any(TAX.search(label) or PAYING.search(label) for label in under)
    return set(rows[total + 1 :]) if invoiced else set()


def _adds_up(amounts: Cents, tax: int) -> bool:
    """Whether the row over the tax, or one under it, is the sum of all before it."""
    values = [amount or 0 for amount in amounts]
    return any(values[n] == sum(values[:n]) != 0 for n in range(max(tax - 1, 1), len(values)))
