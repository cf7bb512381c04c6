"""The cells, rows, columns and sheets that an edit changed."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal

from desktop_agent_sandbox.protocol.review import ColumnChange, Comparison, Marks, RowChange
from desktop_agent_sandbox.protocol.sheets import column_letters
from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_sandbox.review.cells import CellReport
from desktop_agent_sandbox.review.charts import chart_changes
from desktop_agent_sandbox.review.formulas import Axis, Move
from desktop_agent_sandbox.review.limits import MARKED, Deadline
from desktop_agent_sandbox.review.pairing import SheetPair, pair_cells, pair_sheets, unpaired
from desktop_agent_sandbox.review.sheets import StoredSheet
from desktop_agent_sandbox.workbook.charts import Chart

Kind = Literal["inserted", "deleted"]

# For each thing that is counted, how to say it of one and of several.
_CHANGES = {
    "cell": ("cell", "cells"),
    **{
        f"{thing} {verb}": (f"{thing} {verb}", f"{thing}s {verb}")
        for thing, verbs in {
            "row": ("inserted", "deleted"),
            "column": ("inserted", "deleted", "moved"),
            "sheet": ("added", "removed", "renamed", "hidden", "shown"),
            "chart": ("added", "altered"),
        }.items()
        for verb in verbs
    },
    "restyled": ("cell reformatted", "cells reformatted"),
}
_FROZEN = {"frozen": ("formula became a value", "formulas became values")}
_DAMAGE = {
    "cleared": ("formula was removed", "formulas were removed"),
    "stale": (
        "formula was not adjusted, and now points at other cells",
        "formulas were not adjusted, and now point at other cells",
    ),
    "error": ("formula now gives an error", "formulas now give an error"),
    "chart stale": (
        "chart was not adjusted, and now draws other cells",
        "charts were not adjusted, and now draw other cells",
    ),
    "chart broken": ("chart lost the cells that it drew", "charts lost the cells that they drew"),
    "zeros": ("value lost its leading zeros", "values lost their leading zeros"),
    "unstyled": ("cell lost formatting", "cells lost formatting"),
}


def describe_sheets(sheets: list[StoredSheet]) -> str:
    """The first row of each sheet is taken for its header."""
    filled = [sheet for sheet in sheets if sheet.rows]
    rows = counted(sum(sum(map(bool, sheet.rows)) - 1 for sheet in filled), "row")
    if len(filled) == 1:
        columns = {at for row in filled[0].rows for at, cell in enumerate(row) if cell}
        return f"{rows}, {counted(len(columns), 'column')}"
    return f"{counted(len(filled), 'sheet')}, {rows}" if filled else "No rows"


def compare_tables(
    old: list[StoredSheet],
    new: list[StoredSheet],
    listed: int,
    deadline: Deadline,
    charts: tuple[Sequence[Chart], Sequence[Chart]] = ((), ()),
) -> Comparison:
    """The summary names the changes alone, and is empty if there are none."""
    places = pair_sheets(old, new, deadline)
    pairs = [SheetPair(old[i], new[j], pair_cells(old[i], new[j], deadline)) for i, j in places]
    moves = {p.old.name: Move(p.new.name, p.pairing.rows, p.pairing.columns) for p in pairs}
    # After a sort, a formula that stayed as it was is as it should be.
    shifted = not any(p.pairing.reordered for p in pairs) and any(
        p.old.name != p.new.name or _shifted(p.pairing.rows) or _shifted(p.pairing.columns)
        for p in pairs
    )

    report = _Report(listed, moves, shifted, deadline)
    for pair in pairs:
        report.sheet(pair)
        report.cells(pair, report.columns(pair))
        report.rows(pair)
    for i in unpaired(len(old), (i for i, _ in places)):
        report.whole_sheet(old[i], "deleted")
    for j in unpaired(len(new), (j for _, j in places)):
        report.whole_sheet(new[j], "inserted")
    if [j for _, j in places] != sorted(j for _, j in places):
        report.rearranged("The sheets are in a different order.", "sheets reordered")
    for change, sentence in chart_changes(*charts, moves, shifted):
        report.note(change, sentence)
    return report.comparison()


def _shifted(axis: Axis) -> bool:
    return any(old != new for old, new in axis.pairs)


def _unpaired(pair: SheetPair, axis: Axis) -> Iterator[tuple[Kind, StoredSheet, int, bool]]:
    """Each line that only one version has, and whether it lies past all that both have."""
    sides: list[tuple[Kind, StoredSheet, int]] = [
        ("deleted", pair.old, axis.old_length),
        ("inserted", pair.new, axis.new_length),
    ]
    for side, (kind, sheet, length) in enumerate(sides):
        last = axis.pairs[-1][side] if axis.pairs else -1
        for at in unpaired(length, (each[side] for each in axis.pairs)):
            yield kind, sheet, at, at > last


class _Report:
    def __init__(
        self, listed: int, moves: Mapping[str | None, Move], shifted: bool, deadline: Deadline
    ) -> None:
        self._listed = listed
        self._counts: Counter[str] = Counter()
        self._remarks: list[str] = []
        self._layout: list[str] = []
        self._lost_sheets: list[str] = []
        self._cells = CellReport(self._counts, listed, moves, shifted, deadline)
        self._marks: list[Marks] = []
        self._rows: list[RowChange] = []
        self._columns: list[ColumnChange] = []
        self._cut = False

    def comparison(self) -> Comparison:
        def said(phrases: Mapping[str, tuple[str, str]]) -> list[str]:
            return [counted(n, *phrases[key]) for key in phrases if (n := self._counts[key])]

        changes = [*dict.fromkeys(self._remarks), *said(_CHANGES)]
        return Comparison(
            "table",
            ", ".join(changes),
            brief=", ".join(changes + said({"result": ("result moved", "results moved")})),
            losses=(*said(_FROZEN), *self._lost_sheets, *said(_DAMAGE)),
            layout=tuple(self._layout),
            cells=self._cells.changes("edited"),
            results=self._cells.changes("result"),
            broken=self._cells.changes("broken"),
            marks=tuple(self._marks),
            rows=tuple(self._rows),
            columns=tuple(self._columns),
            cut=self._cut or self._cells.cut,
        )

    def rearranged(self, sentence: str, remark: str) -> None:
        self._layout.append(sentence)
        self._remarks.append(remark)

    def sheet(self, pair: SheetPair) -> None:
        old, new = pair.old, pair.new
        if old.name != new.name and old.name and new.name:
            self.note("sheet renamed", f"Sheet “{old.name}” was renamed “{new.name}”.")
        if old.hidden != new.hidden:
            verb = "hidden" if new.hidden else "shown"
            self.note(f"sheet {verb}", f"Sheet “{new.name}” is now {verb}.")
        if pair.pairing.reordered:
            self.rearranged(f"The same rows{_of(new)} are in a different order.", "rows reordered")

    def whole_sheet(self, sheet: StoredSheet, kind: Kind) -> None:
        verb = "added" if kind == "inserted" else "removed"
        size = describe_sheets([sheet]).lower()
        self.note(f"sheet {verb}", f"Sheet “{sheet.name}” was {verb} ({size}).")
        if kind == "deleted" and sheet.rows:
            self._lost_sheets.append(f"sheet “{sheet.name}” is gone")
        if kind == "inserted":
            self._marks.append(Marks(None, sheet.name, self._cells.of_new_sheet(sheet)))
        else:
            self._marks.append(Marks(sheet.name, None))
        for at, row in enumerate(sheet.rows):
            if row and self._has_room(self._rows):
                self._rows.append(RowChange(sheet.name, kind, at + 1, row))

    def cells(self, pair: SheetPair, columns: list[tuple[int, int]]) -> None:
        marked, rows = self._cells.compare(pair, columns), pair.pairing.rows.pairs

        def lone(length: int, pairs: list[tuple[int, int]], side: int) -> tuple[int, ...]:
            return tuple(at + 1 for at in unpaired(length, (each[side] for each in pairs)))

        marks = Marks(
            pair.old.name,
            pair.new.name,
            marked[:MARKED],
            inserted_rows=lone(len(pair.new.rows), rows, 1),
            inserted_columns=lone(pair.new.width(), columns, 1),
            deleted_rows=lone(len(pair.old.rows), rows, 0),
            deleted_columns=lone(pair.old.width(), columns, 0),
            cut=len(marked) > MARKED,
        )
        self._marks += [marks] if pair.new.name else []

    def rows(self, pair: SheetPair) -> None:
        for kind, sheet, at, at_end in _unpaired(pair, pair.pairing.rows):
            if sheet.rows[at] or not at_end:
                self._counts[f"row {kind}"] += 1
                if self._has_room(self._rows):
                    self._rows.append(RowChange(pair.new.name, kind, at + 1, sheet.rows[at]))

    def columns(self, pair: SheetPair) -> list[tuple[int, int]]:
        """The pairs of columns to compare cell by cell."""
        axis = pair.pairing.columns
        compared = list(axis.pairs)
        if not pair.pairing.rows.pairs:
            return compared  # Its rows say it all.
        changes: list[ColumnChange] = []
        beside: list[ColumnChange] = []
        for kind, sheet, at, at_end in _unpaired(pair, axis):
            values = tuple(sheet.cell(row, at) for row in range(len(sheet.rows)))
            if any(values) or not at_end:
                change = ColumnChange(pair.new.name, kind, _letter(at), values)
                (beside if at_end else changes).append(change)

        # A few cells beside the table are no column.
        sparse = all(sum(map(bool, c.values)) * 2 < len(c.values) for c in beside)
        if axis.pairs and sparse and len({change.kind for change in beside}) == 1:
            i, j = axis.pairs[-1]
            extra = max(axis.old_length - i, axis.new_length - j)
            compared += [(i + step, j + step) for step in range(1, extra)]
        else:
            changes = sorted(changes + beside, key=lambda change: change.kind)
        deleted = (value for c in changes if c.kind == "deleted" for value in c.values)
        self._counts["cleared"] += sum(map(pair.old.is_formula, deleted))
        self._name_columns(changes, pair.new)
        self._columns += changes
        return compared

    def _name_columns(self, changes: list[ColumnChange], sheet: StoredSheet) -> None:
        arrivals = {c.values: c for c in changes if c.kind == "inserted" and any(c.values)}
        arrived = set()
        for change in changes:
            heading = _first(change.values)
            name = f"Column {change.column}{heading and f' (“{heading}”)'}{_of(sheet)}"
            if change.kind == "deleted" and (arrival := arrivals.pop(change.values, None)):
                arrived.add(arrival.column)
                self.note("column moved", f"{name} moved to {arrival.column}.")
            elif change.kind == "deleted" or change.column not in arrived:
                self.note(f"column {change.kind}", f"{name} was {change.kind}.")

    def note(self, change: str, sentence: str) -> None:
        self._counts[change] += 1
        self._layout.append(sentence)

    def _has_room(self, changes: list[RowChange]) -> bool:
        self._cut |= len(changes) >= self._listed
        return len(changes) < self._listed


def _letter(column: int) -> str:
    return column_letters(column + 1)


def _first(values: Iterable[str]) -> str:
    return next(filter(None, values), "")[:40]


def _of(sheet: StoredSheet) -> str:
    return f" of “{sheet.name}”" if sheet.name else ""
