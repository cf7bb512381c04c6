"""The cells that were edited, the results that moved, and the formulas that were broken."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from desktop_agent_sandbox.protocol.review import CellChange, MarkKind
from desktop_agent_sandbox.protocol.sheets import column_letters
from desktop_agent_sandbox.review.formulas import Move, follows
from desktop_agent_sandbox.review.labels import Labels
from desktop_agent_sandbox.review.limits import Deadline
from desktop_agent_sandbox.review.pairing import SheetPair
from desktop_agent_sandbox.review.sheets import PLAIN, StoredSheet, Style, as_text
from desktop_agent_sandbox.workbook.cells import ERRORS
from desktop_agent_sandbox.workbook.miniature import Formatted, as_number, shown_texts

_GROUPED_FORMAT = re.compile(r"#,##0(?:\.(0+))?")
_CURRENCY = re.compile("[$£€]")
_NUMBER = re.compile(r"-?\d+(?:\.(\d+))?")
Mark = tuple[MarkKind, int, int]


class _Cell(NamedTuple):
    sheet: StoredSheet
    row: int
    column: int

    @property
    def text(self) -> str:
        return self.sheet.cell(self.row, self.column)

    @property
    def is_spilled(self) -> bool:
        return (self.row, self.column) in self.sheet.spilled

    @property
    def result(self) -> object:
        if self.is_spilled:
            return float(self.text) if _NUMBER.fullmatch(self.text) else self.text
        return self.sheet.results.get((self.row, self.column))

    @property
    def formatted_result(self) -> Formatted:
        return self.result, self.sheet.style(self.row, self.column).number_format or "General"

    @property
    def shown(self) -> str:
        """Its text with its thousands separators, where that hides no digit."""
        code = self.sheet.style(self.row, self.column).number_format
        layout = _GROUPED_FORMAT.search(code)
        if layout and len(self.text) < 16 and (number := _NUMBER.fullmatch(self.text)):
            pence = 2 if number[1] and _CURRENCY.search(code) else 0
            decimals = max(len(layout[1] or ""), len(number[1] or ""), pence)
            return f"{float(self.text):,.{decimals}f}"
        return self.text


_NO_CELL = _Cell(StoredSheet(None, []), 0, 0)


class CellReport:
    """A comparer of cells, which adds what it finds to `counts`."""

    def __init__(
        self,
        counts: Counter[str],
        listed: int,
        moves: Mapping[str | None, Move],
        shifted: bool,
        deadline: Deadline,
    ) -> None:
        self.cut = False
        self._counts, self._listed, self._deadline = counts, listed, deadline
        self._moves, self._shifted = moves, shifted
        self._found: dict[MarkKind, list[tuple[_Cell, _Cell]]] = {
            "edited": [],
            "result": [],
            "broken": [],
        }
        self._labels: dict[str | None, Labels] = {}

    def compare(self, pair: SheetPair, columns: list[tuple[int, int]]) -> tuple[Mark, ...]:
        old, new = pair.old, pair.new
        styled = old.styles is not None and new.styles is not None
        in_place = all(a == b for a, b in columns)
        known = {style for row in set(old.styles or ()) for style in row} - {PLAIN}
        marks = []
        for i, j in pair.pairing.rows.pairs:
            self._deadline.check()
            if in_place and old.rows[i] == new.rows[j] and not (styled and old.rows[i]):
                continue
            for a, b in columns:
                was, now = old.cell(i, a), new.cell(j, b)
                restyled = False
                if styled and (before := old.style(i, a)) != (after := new.style(j, b)):
                    lost = now and _is_lost(before, after, known)
                    restyled = bool(lost or was == now)
                    self._counts["unstyled" if lost else "restyled"] += restyled
                kinds: list[MarkKind] = []
                if was != now or old.is_formula(was):
                    cells = _Cell(old, i, a), _Cell(new, j, b)
                    kinds = [self._add(kind, *cells) for kind in self._kinds(*cells)]
                if kinds or restyled:
                    marks.append((kinds[-1] if kinds else "format", j + 1, b + 1))
        rows, paired = {j for _, j in pair.pairing.rows.pairs}, {b for _, b in columns}
        return (*marks, *self._new_errors(new, rows, paired))

    def of_new_sheet(self, sheet: StoredSheet) -> tuple[Mark, ...]:
        return tuple(self._new_errors(sheet, set(), set()))

    def changes(self, kind: MarkKind) -> tuple[CellChange, ...]:
        found = self._found[kind]
        results = shown_texts([cell.formatted_result for cells in found for cell in cells])
        changes = []
        for (old, new), was, now in zip(found, results[::2], results[1::2], strict=True):
            before, after, result = old.shown, new.shown, now.strip()
            if kind == "result":
                before, after, result = was.strip(), now.strip(), ""
                # The number format may hide the difference.
                if before == after:
                    before, after = as_text(old.result), as_text(new.result)
            sheet, name = new.sheet, f"{column_letters(new.column + 1)}{new.row + 1}"
            if sheet.name not in self._labels:
                self._labels[sheet.name] = Labels(sheet)
            label, heading = self._labels[sheet.name].of(new.row, new.column)
            changes.append(CellChange(sheet.name, name, before, after, label, heading, result))
        return tuple(changes)

    def _kinds(self, old: _Cell, new: _Cell) -> Iterator[MarkKind]:
        """What happened to a cell, with the gravest last."""
        was, now, name = old.text, new.text, old.sheet.name
        had_formula, has_formula = old.sheet.is_formula(was), new.sheet.is_formula(now)
        stale = had_formula and was == now and self._shifted
        stale = stale and not follows(was, now, name, self._moves)
        kept = was == now or (had_formula and has_formula and follows(was, now, name, self._moves))
        failed = _fails(old, new, kept)
        if (old.is_spilled or not was) and (new.is_spilled or not now):
            yield "result"
        elif not kept:
            if had_formula and not has_formula:
                self._counts["frozen" if now else "cleared"] += 1
            elif re.fullmatch(r"'?0\d+", was) and now.removesuffix(".0") == was.lstrip("'0"):
                self._counts["zeros"] += 1
            self._counts["cell"] += 1
            yield "edited"
        elif not (stale or failed) and _moved(old.result, new.result):
            yield "result"
        if stale or failed:
            self._counts["stale" if stale else "error"] += 1
            yield "broken"

    def _new_errors(self, sheet: StoredSheet, rows: set[int], columns: set[int]) -> Iterator[Mark]:
        """Among the cells that the original does not have."""
        for row, column in sheet.results:
            cell = _Cell(sheet, row, column)
            if not (row in rows and column in columns) and _fails(_NO_CELL, cell, kept=False):
                self._counts["error"] += 1
                yield self._add("broken", _NO_CELL, cell), row + 1, column + 1

    def _add(self, kind: MarkKind, old: _Cell, new: _Cell) -> MarkKind:
        self._counts["result"] += kind == "result"
        if len(self._found[kind]) < self._listed:
            self._found[kind].append((old, new))
        else:
            self.cut = True
        return kind


def _fails(old: _Cell, new: _Cell, kept: bool) -> bool:
    """Whether a formula gives an error that it did not give before."""
    if not new.sheet.is_formula(new.text):
        return False
    if new.text.count("#REF!") > old.text.count("#REF!"):
        return True
    # NA() is how a gap is left in a chart. With no earlier result, the error may be an old one.
    meant = new.result == "#N/A" and "NA()" in new.text
    is_old = old.result in ERRORS or (kept and old.result is None)
    return new.result in ERRORS and not meant and not is_old


def _moved(was: object, now: object) -> bool:
    old, new = as_number(was), as_number(now)
    if old is not None and new is not None:
        # Programs differ in the order in which they add up.
        return not math.isclose(old, new, rel_tol=1e-12, abs_tol=1e-9)
    return was is not None and now is not None and was != now


def _is_lost(before: Style, after: Style, known: set[Style]) -> bool:
    """One of the sheet's `known` styles was copied on purpose, but a number needs its format."""
    lacks = [bool(was and not now) for was, now in zip(before, after, strict=True)]
    return lacks[0] or (any(lacks) and after not in known)
