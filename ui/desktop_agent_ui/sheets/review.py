"""The review of a workbook: the sheet before and after, marked, beside the list of changes."""

import re
from functools import cache

from PySide6.QtWidgets import QLayout, QTabBar, QWidget

from desktop_agent_sandbox.protocol.review import Comparison, Marks
from desktop_agent_sandbox.protocol.sheets import column_number
from desktop_agent_ui.controls import STRETCH, column, label, paragraph, row, scrolling
from desktop_agent_ui.sheets.change_list import Target, change_lists, losses_text
from desktop_agent_ui.sheets.geometry import Place
from desktop_agent_ui.sheets.marks import COLOURS, NAMES, Marking, carrier, has_changes, marking
from desktop_agent_ui.sheets.workbook import Load, WorkbookView, remembering

LIST_WIDTH, LISTED_AT_FIRST = 330, 20
BEFORE, AFTER = 0, 1


class WorkbookReview(QWidget):
    def __init__(
        self, name: str, comparison: Comparison, before: Load, after: Load, origin: str = ""
    ) -> None:
        super().__init__()
        self._comparison = comparison
        self._loads = remembering(before), remembering(after)
        self._marking = cache(self._marking_of)
        self.workbook = WorkbookView(name, self._loads[AFTER])
        self._sides = QTabBar()
        self._sides.setProperty("role", "sheets")
        self._sides.setAccessibleName("Version")
        self._sides.setDrawBase(False)
        for title in ("Before", "After"):
            self._sides.addTab(title)
        self._sides.setCurrentIndex(AFTER)
        self._sides.currentChanged.connect(self._switch)
        self.workbook.marking = lambda sheet: self._marking(sheet, self._sides.currentIndex())

        sentences = [f"It is compared with {origin}, from which it was made."] * bool(origin)
        sentences += comparison.layout
        if any(marks.cut for marks in comparison.marks):
            sentences.append("Only the first changed cells are marked.")
        if comparison.cut:
            sentences.append("Only the first differences are listed.")
        changes = scrolling(
            column(
                paragraph(comparison.brief or comparison.summary, "strong"),
                *([paragraph(losses_text(comparison), "error")] if comparison.losses else []),
                *(paragraph(sentence, "small") for sentence in sentences),
                *change_lists(comparison, self.go_to, LISTED_AT_FIRST),
                STRETCH,
                margins=(0, 6, 4, 0),
            )
        )
        changes.setFixedWidth(LIST_WIDTH)
        top = row(self._sides, STRETCH, *_legend(comparison), gap=14)
        self.setLayout(row(column(top, self.workbook, gap=6), changes, gap=16))
        self.setFocusProxy(self.workbook)

    def go_to(self, target: Target | None) -> None:
        """With no target, to the first change."""
        if target is None:
            changed = (m for m in self._comparison.marks if m.after and has_changes(m))
            self.workbook.go_to(*next(((m.after, _first_mark(m)) for m in changed), (None, None)))
            return
        side = BEFORE if target.before else AFTER
        self._sides.blockSignals(True)
        self._sides.setCurrentIndex(side)
        self._sides.blockSignals(False)
        # A change names its sheet as the edited file does.
        marks = self._marks(target.sheet, AFTER)
        sheet = marks.before if marks and target.before else target.sheet
        self.workbook.go_to(sheet, _place(target.cell), self._loads[side])

    def _switch(self, side: int) -> None:
        view, place = self.workbook.view, self.workbook.grid.place
        sheet = view.sheet if view else None
        if marks := self._marks(sheet, 1 - side):
            sheet, place = (marks.before, marks.after)[side], carrier(marks, side == BEFORE)(place)
        self.workbook.go_to(sheet, place if sheet else None, self._loads[side])

    def _marks(self, sheet: str | None, side: int) -> Marks | None:
        named = (m for m in self._comparison.marks if sheet and (m.before, m.after)[side] == sheet)
        return next(named, None)

    def _marking_of(self, sheet: str, side: int) -> Marking:
        marks = self._marks(sheet, side)
        return marking(marks, side == BEFORE) if marks else Marking({})


def _first_mark(marks: Marks) -> Place | None:
    places = [(y, x) for _, y, x in marks.cells[:1]] + [(y, 1) for y in marks.inserted_rows[:1]]
    return min(places + [(1, x) for x in marks.inserted_columns[:1]], default=None)


def _place(cell: str) -> Place | None:
    found = re.fullmatch(r"([A-Z]{1,3})(\d{1,7})", cell)
    return (int(found[2]), column_number(found[1])) if found else None


def _legend(comparison: Comparison) -> list[QLayout]:
    kinds: set[str] = {kind for marks in comparison.marks for kind, _, _ in marks.cells}
    for marks in comparison.marks:
        kinds |= {"inserted"} if marks.inserted_rows or marks.inserted_columns else set()
        kinds |= {"deleted"} if marks.deleted_rows or marks.deleted_columns else set()
    keys: list[QLayout] = []
    for kind in (kind for kind in NAMES if kind in kinds):
        swatch = label()
        swatch.setStyleSheet(f"background: {COLOURS[kind]}; border-radius: 2px")
        swatch.setFixedSize(10, 10)
        keys.append(row(swatch, label(NAMES[kind], "small"), gap=5))
    return keys
