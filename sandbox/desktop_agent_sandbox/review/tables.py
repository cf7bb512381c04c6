"""The cells, rows, columns and sheets that an edit changed."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from openpyxl.utils import get_column_letter

from desktop_agent_sandbox.protocol.review import CellChange, ColumnChange, Comparison, RowChange
from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_sandbox.review.formulas import Axis, Move, follows
from desktop_agent_sandbox.review.limits import Deadline
from desktop_agent_sandbox.review.pairing import Pairing, pair_cells, pair_sheets, unpaired
from desktop_agent_sandbox.review.sheets import StoredSheet
from desktop_agent_sandbox.review.wording import formulas_became_values

Kind = Literal["inserted", "deleted"]

_GROUPED_FORMAT = re.compile(r"#,##0(?:\.(0+))?")
_NUMBER = re.compile(r"-?\d+(?:\.(\d+))?")
# For each thing that is counted, how to say it of one and of several.
_CHANGES = {
    "cell": ("cell", "cells"),
    **{
        f"{thing} {verb}": (f"{thing} {verb}", f"{thing}s {verb}")
        for thing, verbs in {
            "row": ("inserted", "deleted"),
            "column": ("inserted", "deleted", "moved"),
            "sheet": ("added", "removed", "renamed", "hidden", "shown"),
        }.items()
        for verb in verbs
    },
    "restyled": ("cell reformatted", "cells reformatted"),
}
_DAMAGE = {
    "cleared": ("formula was removed", "formulas were removed"),
    "stale": (
        "formula was not adjusted, and now points at other cells",
        "formulas were not adjusted, and now point at other cells",
    ),
    "zeros": ("value lost its leading zeros", "values lost their leading zeros"),
    "unstyled": ("cell lost formatting", "cells lost formatting"),
}


class _SheetPair(NamedTuple):
    old: StoredSheet
    new: StoredSheet
    pairing: Pairing


def describe_sheets(sheets: list[StoredSheet]) -> str:
    """The first row of each sheet is taken for its header."""
    filled = [sheet for sheet in sheets if sheet.rows]
    rows = counted(sum(sum(map(bool, sheet.rows)) - 1 for sheet in filled), "row")
    if len(filled) == 1:
        columns = {at for row in filled[0].rows for at, cell in enumerate(row) if cell}
        return f"{rows}, {counted(len(columns), 'column')}"
    return f"{counted(len(filled), 'sheet')}, {rows}" if filled else "No rows"


def compare_tables(
    old: list[StoredSheet], new: list[StoredSheet], listed: int, deadline: Deadline
) -> Comparison:
    """The summary names the changes alone, and is empty if there are none."""
    places = pair_sheets(old, new, deadline)
    pairs = [_SheetPair(old[i], new[j], pair_cells(old[i], new[j], deadline)) for i, j in places]
    moves = {p.old.name: Move(p.new.name, p.pairing.rows, p.pairing.columns) for p in pairs}
    # After a sort, a formula that stayed as it was is as it should be.
    shifted = not any(p.pairing.reordered for p in pairs) and any(
        p.old.name != p.new.name or _shifted(p.pairing.rows) or _shifted(p.pairing.columns)
        for p in pairs
    )

    report = _Report(listed)
    for pair in pairs:
        report.sheet(pair)
        report.cells(pair, report.columns(pair), moves, shifted, deadline)
        report.rows(pair)
    for i in unpaired(len(old), (i for i, _ in places)):
        report.whole_sheet(old[i], "deleted")
    for j in unpaired(len(new), (j for _, j in places)):
        report.whole_sheet(new[j], "inserted")
    if [j for _, j in places] != sorted(j for _, j in places):
        report.rearranged("The sheets are in a different order.", "sheets reordered")
    return report.comparison()


def _shifted(axis: Axis) -> bool:
    return any(old != new for old, new in axis.pairs)


def _unpaired(pair: _SheetPair, axis: Axis) -> Iterator[tuple[Kind, StoredSheet, int, bool]]:
    """Each line that only one version has, and whether it lies past all that both have."""
    sides: list[tuple[Kind, StoredSheet, int]] = [
        ("deleted", pair.old, axis.old_length),
        ("inserted", pair.new, axis.new_length),
    ]
    for side, (kind, sheet, length) in enumerate(sides):
        last = axis.pairs[-1][side] if axis.pairs else -1
        for at in unpaired(length, (each[side] for each in axis.pairs)):
            yield kind, sheet, at, at > last


def _shown(sheet: StoredSheet, row: int, column: int) -> str:
    """A cell's text with its thousands separators, where that hides no digit."""
    text = sheet.cell(row, column)
    layout = _GROUPED_FORMAT.search(sheet.style(row, column).number_format)
    if layout and len(text) < 16 and (number := _NUMBER.fullmatch(text)):
        return f"{float(text):,.{max(len(layout[1] or ''), len(number[1] or ''))}f}"
    return text


class _Report:
    def __init__(self, listed: int) -> None:
        self._listed = listed
        self._counts: Counter[str] = Counter()
        self._remarks: list[str] = []
        self._layout: list[str] = []
        self._lost_sheets: list[str] = []
        self._cells: list[CellChange] = []
        self._rows: list[RowChange] = []
        self._columns: list[ColumnChange] = []
        self._cut = False

    def comparison(self) -> Comparison:
        def said(phrases: Mapping[str, tuple[str, str]]) -> list[str]:
            return [counted(n, *phrases[key]) for key in phrases if (n := self._counts[key])]

        frozen = [formulas_became_values(self._counts["frozen"])] if self._counts["frozen"] else []
        return Comparison(
            "table",
            ", ".join([*dict.fromkeys(self._remarks), *said(_CHANGES)]),
            losses=(*frozen, *self._lost_sheets, *said(_DAMAGE)),
            layout=tuple(self._layout),
            cells=tuple(self._cells),
            rows=tuple(self._rows),
            columns=tuple(self._columns),
            cut=self._cut,
        )

    def rearranged(self, sentence: str, remark: str) -> None:
        self._layout.append(sentence)
        self._remarks.append(remark)

    def sheet(self, pair: _SheetPair) -> None:
        old, new = pair.old, pair.new
        if old.name != new.name and old.name and new.name:
            self._note("sheet renamed", f"Sheet “{old.name}” was renamed “{new.name}”.")
        if old.hidden != new.hidden:
            verb = "hidden" if new.hidden else "shown"
            self._note(f"sheet {verb}", f"Sheet “{new.name}” is now {verb}.")
        if pair.pairing.reordered:
            self.rearranged(f"The same rows{_of(new)} are in a different order.", "rows reordered")

    def whole_sheet(self, sheet: StoredSheet, kind: Kind) -> None:
        verb = "added" if kind == "inserted" else "removed"
        size = describe_sheets([sheet]).lower()
        self._note(f"sheet {verb}", f"Sheet “{sheet.name}” was {verb} ({size}).")
        if kind == "deleted" and sheet.rows:
            self._lost_sheets.append(f"sheet “{sheet.name}” is gone")
        for at, row in enumerate(sheet.rows):
            if row and self._has_room(self._rows):
                self._rows.append(RowChange(sheet.name, kind, at + 1, row))

    def rows(self, pair: _SheetPair) -> None:
        for kind, sheet, at, at_end in _unpaired(pair, pair.pairing.rows):
            if sheet.rows[at] or not at_end:
                self._counts[f"row {kind}"] += 1
                if self._has_room(self._rows):
                    self._rows.append(RowChange(pair.new.name, kind, at + 1, sheet.rows[at]))

    def columns(self, pair: _SheetPair) -> list[tuple[int, int]]:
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

    def cells(
        self,
        pair: _SheetPair,
        columns: list[tuple[int, int]],
        moves: Mapping[str | None, Move],
        shifted: bool,
        deadline: Deadline,
    ) -> None:
        old, new = pair.old, pair.new
        styled = old.styles is not None and new.styles is not None
        in_place = all(a == b for a, b in columns)
        for i, j in pair.pairing.rows.pairs:
            deadline.check()
            if in_place and old.rows[i] == new.rows[j] and not (styled and old.rows[i]):
                continue
            for a, b in columns:
                was, now = old.cell(i, a), new.cell(j, b)
                if styled and (before := old.style(i, a)) != (after := new.style(j, b)):
                    lost = now and any(x and not y for x, y in zip(before, after, strict=True))
                    self._counts["unstyled" if lost else "restyled"] += bool(lost or was == now)
                if was == now:
                    if shifted and old.is_formula(was):
                        self._counts["stale"] += not follows(was, now, old.name, moves)
                    continue
                if old.is_formula(was):
                    if not new.is_formula(now):
                        self._counts["frozen" if now else "cleared"] += 1
                    elif follows(was, now, old.name, moves):
                        continue
                elif re.fullmatch(r"'?0\d+", was) and now.removesuffix(".0") == was.lstrip("'0"):
                    self._counts["zeros"] += 1
                self._counts["cell"] += 1
                if self._has_room(self._cells):
                    name = f"{_letter(b)}{j + 1}"
                    self._cells.append(
                        CellChange(new.name, name, _shown(old, i, a), _shown(new, j, b))
                    )

    def _name_columns(self, changes: list[ColumnChange], sheet: StoredSheet) -> None:
        arrivals = {c.values: c for c in changes if c.kind == "inserted" and any(c.values)}
        arrived = set()
        for change in changes:
            heading = _first(change.values)
            name = f"Column {change.column}{heading and f' (“{heading}”)'}{_of(sheet)}"
            if change.kind == "deleted" and (arrival := arrivals.pop(change.values, None)):
                arrived.add(arrival.column)
                self._note("column moved", f"{name} moved to {arrival.column}.")
            elif change.kind == "deleted" or change.column not in arrived:
                self._note(f"column {change.kind}", f"{name} was {change.kind}.")

    def _note(self, change: str, sentence: str) -> None:
        self._counts[change] += 1
        self._layout.append(sentence)

    def _has_room(self, changes: list[CellChange] | list[RowChange]) -> bool:
        self._cut |= len(changes) >= self._listed
        return len(changes) < self._listed


def _letter(column: int) -> str:
    return str(get_column_letter(column + 1))


def _first(values: Iterable[str]) -> str:
    return next(filter(None, values), "")[:40]


def _of(sheet: StoredSheet) -> str:
    return f" of “{sheet.name}”" if sheet.name else ""
