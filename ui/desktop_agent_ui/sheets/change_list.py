"""The list of what an edit did to a table's cells, rows and columns."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtWidgets import QBoxLayout, QFrame, QWidget

from desktop_agent_sandbox.protocol.review import CellChange, ColumnChange, Comparison, RowChange
from desktop_agent_ui.controls import Line, button, clear, column, label, row
from desktop_agent_ui.sheets.wrapped import Wrapped

AT_FIRST, MORE = 8, 60
LONGEST_ROW = 200
# Up to this many characters, before and after stand side by side.
SHORT = 16


class Target(NamedTuple):
    """A cell to go to."""

    sheet: str | None
    # Such as B2.
    cell: str
    # Whether only the original has it.
    before: bool = False


Change = CellChange | RowChange | ColumnChange
GoTo = Callable[[Target], object]


def change_lists(
    comparison: Comparison, go_to: GoTo | None, at_first: int = AT_FIRST
) -> list[QWidget]:
    """With `go_to`, each change is a link to its cell."""
    edits: list[Change] = [*comparison.cells, *comparison.rows, *comparison.columns]
    sections: dict[str, list[Change]] = {
        "Broken formulas": [*comparison.broken],
        "Edited": edits,
        "Results that moved": [*comparison.results],
    }
    return [
        _Section(title, changes, go_to, at_first) for title, changes in sections.items() if changes
    ]


class _Section(QFrame):
    def __init__(self, title: str, changes: list[Change], go_to: GoTo | None, most: int) -> None:
        super().__init__()
        self.setProperty("role", "well")
        self.setAccessibleName(title)
        sheets = list(dict.fromkeys(change.sheet for change in changes))
        self._changes = sorted(changes, key=lambda change: sheets.index(change.sheet))
        self._title, self._go_to = title, go_to
        self._layout = column(gap=7, margins=(13, 10, 10, 11))
        self.setLayout(self._layout)
        self._draw(most)

    def _draw(self, most: int) -> None:
        clear(self._layout)
        self._layout.addWidget(label(self._title, "strong"))
        sheet = None
        for change in self._changes[:most]:
            if change.sheet != sheet:
                sheet = change.sheet
                self._layout.addWidget(Line(f"Sheet {sheet}", "section"))
            entry = self._cell(change) if isinstance(change, CellChange) else self._line(change)
            self._layout.addLayout(entry)
        if (left := len(self._changes) - most) > 0:
            more = button(f"Show more ({left:,} left)", lambda: self._draw(most + MORE), "link")
            self._layout.addWidget(more)

    def _cell(self, change: CellChange) -> QBoxLayout:
        called = " · ".join(filter(None, (change.label, change.heading)))
        heading = row(
            self._link(change.cell, Target(change.sheet, change.cell)), Line(called), gap=5
        )
        before, after = change.before or "(empty)", change.after or "(empty)"
        values = column(gap=1, margins=(4, 0, 0, 0))
        if before == after:
            values.addWidget(Wrapped(after, "formula"))
        elif max(len(before), len(after)) <= SHORT:
            sides = label(before, "before"), label("→", "small"), Line(after, "after")
            values.addLayout(row(*sides, gap=6))
        else:
            values.addWidget(Wrapped(before, "before"))
            values.addWidget(Wrapped(f"→ {after}", "after"))
        if change.result:
            values.addWidget(Line(f"comes to {change.result}", "small"))
        return column(heading, values, gap=0)

    def _line(self, change: RowChange | ColumnChange) -> QBoxLayout:
        if isinstance(change, RowChange):
            name, cell = f"Row {change.row}", f"A{change.row}"
        else:
            name, cell = f"Column {change.column}", f"{change.column}1"
        deleted = change.kind == "deleted"
        link = self._link(name, Target(change.sheet, cell, deleted))
        values = ", ".join(filter(None, change.values)) or "(empty)"
        text = Wrapped(
            values[:LONGEST_ROW] + "…" * (len(values) > LONGEST_ROW),
            "before" if deleted else "after",
        )
        heading = row(link, Line(change.kind.title()), gap=5)
        return column(heading, column(text, margins=(4, 0, 0, 0)), gap=0)

    def _link(self, text: str, target: Target) -> QWidget:
        if self._go_to is None:
            return label(text, "cell")
        return button(text, partial(self._go_to, target), "link", f"Go to {text} of {target.sheet}")


def losses_text(comparison: Comparison) -> str:
    losses = "".join(f"\n• {loss}" for loss in comparison.losses)
    return losses and f"Lost or broken in this edit:{losses}"
