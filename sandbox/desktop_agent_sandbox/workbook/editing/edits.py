"""What is remembered of an openpyxl workbook between its loading and its saving."""

from copy import copy
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from openpyxl.worksheet.formula import ArrayFormula, DataTableFormula

from desktop_agent_sandbox.workbook.editing.references import Change, Place
from desktop_agent_sandbox.workbook.saving import Origin

ARRAYS = (ArrayFormula, DataTableFormula)


class EditError(Exception):
    """An edit that cannot be made whole. The message names a way that works."""


class Held(NamedTuple):
    """What a cell held when it was loaded."""

    value: Any = None
    kind: str = "n"
    style: bytes = b""


_EMPTY = Held()


@dataclass
class Loaded:
    """A sheet as it was in the file."""

    title: str
    # These follow each change, so that they stay like the file once it has followed too.
    cells: dict[Place, Held]
    drawn: list[Any]
    tables: set[str]
    # For each table whose rows were all deleted, the styles of the first, by column.
    emptied: dict[str, dict[int, Any]] = field(default_factory=dict)


@dataclass
class Edits:
    origin: Origin | None = None
    sheets: dict[Any, Loaded] = field(default_factory=dict)
    # Whether it was loaded with results in place of its formulas.
    results_only: bool = False
    active: Any = None
    changes: list[Change] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def held(self, sheet: Any) -> dict[Place, Held]:
        return self.sheets[sheet].cells if sheet in self.sheets else {}

    def changed(self, sheet: Any) -> tuple[set[Place], set[Place]]:
        """The cells with a new value, and those with a new style.

        They are found by comparing: code may set a cell's private fields, and a cell that is
        given the text it had must keep the formatting within it.
        """
        held = self.held(sheet)
        written = held.keys() - sheet._cells.keys()
        styled = set(written)
        for place, cell in sheet._cells.items():
            before, value = held.get(place, _EMPTY), cell._value
            if isinstance(value, ARRAYS) and isinstance(before.value, ARRAYS):
                if vars(value) != vars(before.value):
                    written.add(place)
            elif value != before.value or (value is not None and cell.data_type != before.kind):
                written.add(place)
            if _style(cell) != before.style:
                styled.add(place)
        if self.results_only:
            # Here, giving a cell its own value puts the result in place of the formula.
            written |= sheet.parent._paper_ledger.value_overwrites.get(sheet, set())
        return written, styled


def edits_of(book: Any) -> Edits:
    if not hasattr(book, "_edits"):
        book._edits = Edits()
    edits: Edits = book._edits
    return edits


def remember(book: Any, origin: Origin) -> None:
    """Note what a workbook that was just loaded holds."""
    edits = book._edits = Edits(origin, results_only=book.data_only, active=book.active)
    # paper-xlsx would refuse most edits of such a workbook.
    book._data_only = False
    for sheet in book._sheets:
        cells = {
            place: Held(copy(value) if isinstance(value, ARRAYS) else value, cell.data_type, style)
            for place, cell in getattr(sheet, "_cells", {}).items()
            for value, style in [(cell._value, _style(cell))]
        }
        tables = set(getattr(sheet, "tables", ()))
        edits.sheets[sheet] = Loaded(sheet.title, cells, drawn_on(sheet), tables)


def drawn_on(sheet: Any) -> list[Any]:
    return [*sheet._charts, *getattr(sheet, "_images", ())]


def _style(cell: Any) -> bytes:
    style = cell._style
    return bytes(style) if style and any(style) else b""
