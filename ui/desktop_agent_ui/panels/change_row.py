"""One change in the Changes tab, with what it does to the file's content."""

from pathlib import PurePosixPath

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from desktop_agent.folder import Change
from desktop_agent.problems import Problem
from desktop_agent_sandbox.protocol.review import Comparison
from desktop_agent_sandbox.protocol.text import file_size
from desktop_agent_ui.controls import (
    STRETCH,
    Line,
    button,
    clear,
    column,
    frame,
    label,
    paragraph,
    row,
    say,
)
from desktop_agent_ui.documents.pane import DocumentPane, Source
from desktop_agent_ui.sheets.change_list import Target, change_lists, losses_text
from desktop_agent_ui.sheets.workbook import is_workbook
from desktop_agent_ui.views.code import CodeView
from desktop_agent_ui.views.picture import Picture, read_png

KINDS = {"new": "good", "moved": "info", "changed": "caution", "deleted": "bad"}
INDENT = 25
# Reasons for waiting that the row's own label already gives.
OBVIOUS = ("It is new", "It moves", "It deletes", "It replaces a file")
CARRIED_OVER = "This request did not write it"


class ChangeRow(QWidget):
    ticked = Signal(bool)
    replace_wanted = Signal()
    comparison_wanted = Signal()
    # With the comparison, and the `Target` to go to or None.
    sheet_wanted = Signal(object, object)

    def __init__(self, change: Change, ticked: bool) -> None:
        super().__init__()
        self.change = change
        # Whether the row still says "Comparing…", and so does not show what Apply would do.
        self.comparing = False
        # For a document: where the rest of it can be read, and the figures to mark in it.
        self._source: Source | None = None
        self._doubted: list[str] = []
        self._comparison: Comparison | None = None
        self._open = self.is_edit and change.state == "waiting"
        name = (change.source or change.path) + ("/" if change.is_dir else "")
        waits = change.state == "waiting"
        mark: QWidget = label(
            "✓" if change.state == "applied" else "–",
            "good" if change.state == "applied" else "section",
        )
        if waits:
            mark = box = QCheckBox()
            box.setChecked(ticked)
            box.setAccessibleName(f"{change.kind.title()}: {name}")
            box.toggled.connect(self.ticked)
        mark.setFixedWidth(INDENT)
        self._summary = paragraph(self._described(_at_a_glance(change)), "small")
        self._toggle = button("Show", self._toggle_content, "quiet", f"Show the change to {name}")
        self._losses = paragraph(role="error")
        facts = row(self._summary, self._toggle)
        facts.setStretch(0, 1)
        self._sheet = button(
            "Review in the sheet" if self.is_edit else "See the sheet",
            lambda: self._open_sheet(None),
            "link",
            f"See {change.path} as a sheet",
        )
        self._has_sheet = self.comparable and change.kind != "deleted" and is_workbook(change.path)
        notes = column(
            facts, self._losses, row(self._sheet, STRETCH), gap=3, margins=(INDENT, 0, 0, 0)
        )
        self._content = column(gap=6)
        heading = row(
            mark, Line(name, "strong"), label(change.kind.title(), KINDS[change.kind]), gap=0
        )
        self.setLayout(column(heading, notes, self._content, gap=2))
        self._losses.hide()
        self._sheet.setVisible(self._has_sheet and not self.is_edit)
        self._replace: QWidget | None = None
        self._toggle.setVisible(self.comparable)
        if change.conflict:
            notes.addWidget(paragraph(f"Conflict. {change.reason}", "warning"))
            replace = button("Replace", self.replace_wanted.emit, "chip", f"Replace {change.path}")
            self._replace = replace
            notes.addLayout(row(replace, STRETCH))
        elif change.reason and not (waits and change.reason.startswith(OBVIOUS)):
            calm = not waits or change.reason.startswith(CARRIED_OVER)
            notes.addWidget(paragraph(change.reason, "small" if calm else "warning"))

    @property
    def comparable(self) -> bool:
        change = self.change
        return not change.is_dir and change.kind != "moved" and change.state != "discarded"

    @property
    def is_edit(self) -> bool:
        """Whether there is an earlier version to review it against."""
        return self.change.kind == "changed" or bool(self.change.origin)

    def set_document(self, source: Source, doubted: list[str]) -> None:
        self._source, self._doubted = source, doubted
        self._open |= bool(doubted) and self.change.state == "waiting"

    def offer_replace(self, free: bool) -> None:
        if self._replace:
            self._replace.setEnabled(free and not self.comparing)

    def show_comparing(self) -> None:
        if self.is_edit:
            self.comparing = True
            self._summary.setText(self._described("Comparing…"))

    def show_comparison(self, comparison: Comparison) -> None:
        self._comparison, self.comparing = comparison, False
        facts = comparison.brief or comparison.summary or _at_a_glance(self.change)
        if self.change.origin and comparison.brief:
            facts = f"Against {self.change.origin}: {facts[:1].lower()}{facts[1:]}"
        self._summary.setText(self._described(facts))
        say(self._losses, losses_text(comparison))
        self._sheet.setVisible(self._has_sheet)
        self._draw()

    def show_problem(self, problem: Problem) -> None:
        self.comparing = False
        self._summary.setText(self._described(f"Not compared. {problem}"))

    def _described(self, facts: str) -> str:
        return facts if self.change.state == "waiting" else f"{self.change.state.title()} · {facts}"

    def _toggle_content(self) -> None:
        if self._comparison is None:
            self._open = True
            self.comparison_wanted.emit()
        else:
            self._open = not self._open
            self._draw()

    def _open_sheet(self, target: Target | None) -> None:
        self.sheet_wanted.emit(self._comparison, target)

    def _draw(self) -> None:
        clear(self._content)
        comparison = self._comparison
        assert comparison
        pictures = comparison.before_png or comparison.after_png
        self._toggle.setVisible(
            bool(
                comparison.layout
                or comparison.cells
                or comparison.results
                or comparison.broken
                or comparison.rows
                or comparison.columns
                or comparison.diff
                or comparison.document
                or pictures
            )
        )
        self._toggle.setText("Hide" if self._open else "Show")
        if not self._open or self._toggle.isHidden():
            return
        add = self._content.addWidget
        self._content.addSpacing(5)
        for sentence in comparison.layout:
            add(paragraph(sentence, "small"))
        for section in change_lists(comparison, self._open_sheet if self._has_sheet else None):
            add(section)
        if comparison.cut:
            add(paragraph("Only the first differences are listed.", "small"))
        if comparison.document:
            source = None if self.change.kind == "deleted" else self._source
            add(DocumentPane(self.change.path, source, comparison.document, self._doubted))
        elif comparison.diff:
            add(diff := CodeView(f"Differences in {self.change.path}", most_lines=14))
            diff.show_diff(comparison.diff)
        if pictures:
            add(_before_and_after(comparison))


def _at_a_glance(change: Change) -> str:
    if change.source:
        old, new = PurePosixPath(change.source), PurePosixPath(change.path)
        if old.parent == new.parent:
            return f"renamed to {new.name}"
        if old.name != new.name:
            return f"to {new}"
        return f"to {new.parent}/" if new.parent.name else "to the top of the folder"
    return "folder" if change.is_dir else file_size(change.size)


def _before_and_after(comparison: Comparison) -> QWidget:
    sides = row(margins=(10, 8, 10, 10))
    for title, png in (("Before", comparison.before_png), ("After", comparison.after_png)):
        if png:
            try:
                image = read_png(png)
                shown: QWidget = Picture(image, title, image.size().boundedTo(QSize(280, 220)))
            except Problem as problem:
                shown = paragraph(problem.cause, "error")
            side = column(label(title, "section"), shown, gap=5)
            side.setAlignment(Qt.AlignmentFlag.AlignTop)
            sides.addLayout(side, 1)
    return frame(sides, "well")
