"""The Files tab: what the task is given, what it is not, and what `read_table` sees in a file."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QHeaderView, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from desktop_agent.folder import Entry, Listing, Selection
from desktop_agent.folder.listing import BY_CHOICE
from desktop_agent.history.receipt_text import plain_note
from desktop_agent.problems import Problem
from desktop_agent_sandbox.protocol.documents import has_pages
from desktop_agent_sandbox.protocol.tables import Preview, TableInfo
from desktop_agent_sandbox.protocol.text import counted, file_size
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import Newest, run_in_background
from desktop_agent_ui.connections.tables import ConnectionTables
from desktop_agent_ui.controls import (
    Line,
    button,
    clear,
    column,
    frame,
    paragraph,
    row,
    say,
    tooltip,
)
from desktop_agent_ui.documents.pane import DocumentPane, Source
from desktop_agent_ui.documents.scan import ScanOffer
from desktop_agent_ui.open_task import OpenTask
from desktop_agent_ui.sheets.workbook import is_workbook, small_workbook
from desktop_agent_ui.views.code import CodeView
from desktop_agent_ui.views.fit_scroll import SnugScrollArea
from desktop_agent_ui.views.picture import Picture, read_png
from desktop_agent_ui.views.table import TableView

MOST_FILES, MOST_LEFT_OUT, MOST_TABLES, MOST_COLUMNS = 1_000, 6, 20, 60
PATH = Qt.ItemDataRole.UserRole
TICKED, UNTICKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class FilesTab(QWidget):
    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._task: OpenTask | None = None
        self._listing: Listing | None = None
        # Once the person has had one scan read, the others are read unasked.
        self._reads_scans = False
        self._listings, self._previews = Newest(), Newest()
        self._summary = paragraph(role="muted")
        self._left_out = paragraph(role="small")
        self._more = paragraph(role="small")
        self._filter = QLineEdit(placeholderText="Find a file", clearButtonEnabled=True)
        self._filter.setAccessibleName("Find a file")
        self.list = QTreeWidget(columnCount=2)
        self.list.setHeaderHidden(True)
        self.list.setRootIsDecorated(False)
        self.list.setUniformRowHeights(True)
        self.list.setProperty("role", "files")
        self.list.setAccessibleName("Files. Untick one to leave it out of the task")
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.list.setMinimumHeight(110)
        header = self.list.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        header.resizeSection(1, self.fontMetrics().horizontalAdvance(file_size(888)) + 24)
        tick = button(
            "All", lambda: self._give(self._matching(), True), "quiet", "Give all these files"
        )
        untick = button(
            "None",
            lambda: self._give(self._matching(), False),
            "quiet",
            "Leave all these files out",
        )
        self._tools = frame(row(self._filter, tick, untick, gap=4))
        self._inside = column(margins=(19, 12, 19, 14))
        self._facts = column()
        self._preview = SnugScrollArea("Preview of the file", self._inside)
        self._preview.setProperty("role", "footer")
        self.tables = ConnectionTables(backend)
        top = column(
            self.tables,
            self._summary,
            self._left_out,
            self._tools,
            self.list,
            self._more,
            margins=(19, 16, 19, 8),
        )
        layout = column(top, self._preview, gap=0)
        layout.setStretch(0, 2)
        layout.setStretch(1, 4)
        self.setLayout(layout)
        self._filter.textChanged.connect(self._fill)
        backend.settings_changed.connect(self.show_connections)
        self.list.itemChanged.connect(self._ticked)
        self.list.itemSelectionChanged.connect(self._look_inside)

    def show_task(self, task: OpenTask) -> None:
        self._task = task
        self._filter.clear()
        self._show_nothing(
            "Reading the folder…"
            if task.folder
            else "Choose a folder, and its files are listed here."
        )
        self.refresh()

    def show_connections(self) -> None:
        if task := self._task:
            given = (c for c in self._backend.settings.connections if c.name in task.connections)
            ended = len(task.runs) - task.running
            self.tables.show_connections(tuple(given), ended)

    def refresh(self) -> None:
        self._listings.next()
        if self._task and (folder := self._task.folder):
            backend, given, direct = self._backend, Selection(self._task.only), self._task.direct
            run_in_background(
                self,
                lambda: backend.service.list_folder(folder, given, direct),
                self._listings.only(self._show),
                self._listings.only(lambda problem: self._show_nothing(str(problem))),
            )

    def _show_nothing(self, reason: str) -> None:
        self._listing = None
        self._summary.setText(reason)
        self.list.clear()
        for part in (self._left_out, self._tools, self._more):
            part.hide()
        self._look_inside()

    def _show(self, listing: Listing) -> None:
        if listing != self._listing:
            self._listing = listing
            self._tools.setVisible(len(listing.files) > 8)
            self._fill()
            self._look_inside()

    def _matching(self) -> list[Entry]:
        wanted = self._filter.text().strip().casefold()
        files = self._listing.files if self._listing else ()
        found = (file for file in files if wanted in file.path.casefold())
        return sorted(found, key=lambda file: file.path.casefold())

    def _fill(self) -> None:
        if not (self._task and self._listing):
            return
        without, files = set(self._task.without), self._matching()
        chosen = [item.data(0, PATH) for item in self.list.selectedItems()]
        place = self.list.verticalScrollBar().value()
        self.list.blockSignals(True)
        self.list.clear()
        for file in files[:MOST_FILES]:
            item = QTreeWidgetItem(self.list, [file.path, file_size(file.size)])
            item.setData(0, PATH, file.path)
            item.setToolTip(0, tooltip(file.path))
            item.setCheckState(0, UNTICKED if file.path in without else TICKED)
            item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            item.setForeground(1, self.palette().placeholderText())
            item.setSelected(file.path in chosen)
        self.list.blockSignals(False)
        self.list.doItemsLayout()
        self.list.verticalScrollBar().setValue(place)
        hidden = len(files) - MOST_FILES
        say(self._more, f"{hidden:,} more. Type part of a name to find them." if hidden > 0 else "")
        self._describe(self._task, self._listing)

    def _describe(self, task: OpenTask, listing: Listing) -> None:
        without = set(task.without)
        given = [file for file in listing.files if file.path not in without]
        self.list.setVisible(bool(listing.files) or not task.has_no_folder)
        if task.has_no_folder and not listing.files:
            summary = f"Files that this task makes go to {task.folder}."
        elif not listing.files:
            summary = "This folder has no files yet."
        elif len(given) < len(listing.files):
            summary = f"The task gets {len(given):,} of {counted(len(listing.files), 'file')}."
        else:
            size = file_size(sum(file.size for file in given))
            summary = f"{counted(len(given), 'file')}, {size}. Untick one to leave it out."
        self._summary.setText(summary)
        unasked = [item for item in listing.left_out if item.reason != BY_CHOICE]
        lines = [f"Left out: {item.path} ({item.reason})" for item in unasked]
        lines += [f"Too large to copy, so read-only: {path}" for path in listing.read_only]
        if (more := len(lines) - MOST_LEFT_OUT) > 0:
            lines[MOST_LEFT_OUT:] = [f"…and {more:,} more"]
        if task.only:
            lines.insert(0, "The task gets only what you dropped.")
        say(self._left_out, "\n".join(lines))

    def _ticked(self, item: QTreeWidgetItem) -> None:
        self._set_given({item.data(0, PATH)}, item.checkState(0) == TICKED)

    def _give(self, files: list[Entry], given: bool) -> None:
        self._set_given({file.path for file in files}, given)
        self._fill()

    def _set_given(self, paths: set[str], given: bool) -> None:
        if self._task and self._listing:
            without = set(self._task.without)
            self._task.leave_out(tuple(sorted(without - paths if given else without | paths)))
            self._describe(self._task, self._listing)

    def _look_inside(self) -> None:
        self._previews.next()
        chosen = self.list.selectedItems()
        self._preview.setVisible(bool(chosen))
        if chosen and self._task and (folder := self._task.folder):
            backend, path = self._backend, chosen[0].data(0, PATH)
            clear(self._inside)
            self._inside.addWidget(Line(path, "strong"))
            self._facts = column()
            if has_pages(path):
                self._look_at_document(folder, path)
                return
            if is_workbook(path):
                load = partial(backend.service.sheet, folder, path)
                self._inside.addWidget(small_workbook(path, load))
            self._inside.addLayout(self._facts)
            self._set_facts([paragraph("Reading it in the sandbox…", "small")])
            run_in_background(
                self,
                lambda: backend.service.preview(folder, path),
                self._previews.only(partial(self._show_preview, folder, path)),
                self._previews.only(
                    lambda problem: self._set_facts([paragraph(str(problem), "error")])
                ),
            )

    def _show_preview(self, folder: Path, path: str, preview: Preview) -> None:
        """A scan's picture stays in sight, above what is then read from it."""
        picture = _preview(path, Preview(png=preview.png)) if preview.png else []
        for part in picture:
            self._inside.insertWidget(1, part)
        # A document's pages show its text.
        is_shown = picture or (has_pages(path) and not preview.info)
        parts = [] if is_shown else _preview(path, preview)
        if not preview.is_scan:
            self._set_facts(parts)
            return

        def show(read: Preview) -> None:
            self._reads_scans |= read.error is None
            self._set_facts(_preview(path, read))

        offer = ScanOffer(self._backend, folder, path, self._previews.only(show))
        self._set_facts([offer, *parts])
        if self._reads_scans:
            offer.read()

    def _set_facts(self, parts: list[QWidget]) -> None:
        clear(self._facts)
        for part in parts:
            self._facts.addWidget(part)

    def _look_at_document(self, folder: Path, path: str) -> None:
        """Its pages come first, and then the tables that `read_table` finds in them."""
        backend = self._backend

        add_tables = self._previews.only(partial(self._show_preview, folder, path))

        def find_tables() -> None:
            ask = partial(backend.service.preview, folder, path)
            run_in_background(pane, ask, add_tables, lambda _: None)

        pane = DocumentPane(path, Source(backend, lambda: (folder, folder / path)))
        if path.lower().endswith(".pdf"):
            pane.read.connect(find_tables, Qt.ConnectionType.SingleShotConnection)
        self._inside.addWidget(pane)
        self._inside.addLayout(self._facts)


def _preview(path: str, preview: Preview) -> list[QWidget]:
    parts: list[QWidget] = []
    info = preview.info
    if error := preview.error or (info and info.error):
        parts.append(paragraph(error, "error"))
    tables = info.tables if info else ()
    for number, table in enumerate(tables[:MOST_TABLES]):
        heading, *facts = _table_facts(table)
        parts.append(heading)
        if number == 0 and preview.grid:
            parts.append(
                frame(column(TableView(preview.grid, path, most_rows=5, tools=False)), "card")
            )
        parts += facts
    if len(tables) > MOST_TABLES:
        parts.append(paragraph(f"…and {counted(len(tables) - MOST_TABLES, 'more table')}", "small"))
    if preview.png:
        try:
            image = read_png(preview.png)
            parts.append(Picture(image, path, image.size().boundedTo(QSize(480, 320))))
        except Problem as problem:
            parts.append(paragraph(problem.cause, "error"))
    elif preview.text:
        parts.append(text := CodeView(f"Start of {path}", most_lines=12))
        text.show_text(preview.text)
    return parts or [paragraph("There is no preview for this kind of file.", "small")]


def _table_facts(table: TableInfo) -> list[QWidget]:
    rows = "Only the first rows were read" if table.rows is None else counted(table.rows, "row")
    size = [rows, counted(len(table.columns), "column")]
    heading = (f"{table.sheet}: " if table.sheet else "") + ", ".join(size)
    columns = ", ".join(f"{each.name} ({each.type})" for each in table.columns[:MOST_COLUMNS])
    return [
        paragraph(heading, "section"),
        paragraph(columns + (", …" if len(table.columns) > MOST_COLUMNS else ""), "small"),
        *(
            paragraph(f"• {plain_note(note)}", "warning" if note.kind == "ambiguous" else "small")
            for note in table.notes
        ),
    ]
