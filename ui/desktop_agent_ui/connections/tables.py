"""In the Files tab: the tables of the task's connections, each with its columns."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from desktop_agent.cancel import Cancel
from desktop_agent.connections.connector.orders import Catalog, RemoteTable
from desktop_agent.problems import Problem
from desktop_agent.settings import Connection
from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import run_in_background
from desktop_agent_ui.controls import button, column, paragraph, say, tooltip

MOST_TABLES, FEW_TABLES = 300, 8
TABLE = Qt.ItemDataRole.UserRole


class ConnectionTables(QWidget):
    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._given: tuple[Connection, ...] = ()
        self._runs = 0
        # None while it is being fetched.
        self._known: dict[Connection, Catalog | Problem | None] = {}
        self._tables: list[RemoteTable] = []
        self._state = paragraph(role="small")
        self._again = button("Try again", self._forget_failures, "link", "List the tables again")
        self._filter = QLineEdit(
            placeholderText="Find a table or a column", clearButtonEnabled=True
        )
        self._filter.setAccessibleName("Find a table or a column")
        self.tree = QTreeWidget(columnCount=2)
        self.tree.setHeaderHidden(True)
        self.tree.setUniformRowHeights(True)
        self.tree.setIndentation(14)
        self.tree.setProperty("role", "files")
        self.tree.setAccessibleName("Tables of the connections")
        self.tree.setMinimumHeight(110)
        self.tree.header().setStretchLastSection(False)
        self.tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.tree.header().resizeSection(
            1, self.fontMetrics().horizontalAdvance("numeric(12,2)") + 24
        )
        self.setLayout(column(self._filter, self.tree, self._state, self._again))
        self._filter.textChanged.connect(self._fill)
        self.tree.itemExpanded.connect(self._add_columns)
        self.hide()

    def show_connections(self, given: tuple[Connection, ...], runs: int) -> None:
        """A run may have fetched a driver, so what failed before one is tried again."""
        if (given, runs) != (self._given, self._runs):
            self._given, self._runs = given, runs
            self.setVisible(bool(given))
            self._forget_failures()

    def _forget_failures(self) -> None:
        backend = self._backend

        def catalog(name: str) -> Catalog:
            return backend.service.connections.catalog(name, Cancel())

        for each in self._given:
            if each not in self._known or isinstance(self._known[each], Problem):
                self._known[each] = None
                take = partial(self._take, each)
                run_in_background(self, partial(catalog, each.name), take, take)
        self._fill()

    def _take(self, connection: Connection, found: Catalog | Problem) -> None:
        self._known[connection] = found
        self._fill()

    def _fill(self) -> None:
        wanted, states, count = self._filter.text().strip().casefold(), [], 0
        self.tree.clear()
        self._tables = []
        for connection in self._given:
            known = self._known[connection]
            if not isinstance(known, Catalog):
                states.append(str(known or f"Looking at {connection.name}…"))
                continue
            count += len(known.tables)
            noun = "file" if connection.url.startswith("s3") else "table"
            top = self._item(self.tree, connection.name, counted(len(known.tables), noun))
            found = [table for table in known.tables if _fits(table, wanted)]
            for table in found[:MOST_TABLES]:
                rows = f"≈ {counted(table.rows, 'row')}" if table.rows else ""
                item = self._item(
                    top, table.name if noun == "file" else table.written, rows, table.comment
                )
                item.setData(0, TABLE, len(self._tables))
                self._tables.append(table)
                if table.columns:
                    item.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
            if (more := len(found) - MOST_TABLES) > 0:
                states.append(
                    f"{more:,} more in {connection.name}. Type part of a name to find them."
                )
            top.setExpanded(True)
        self._filter.setVisible(count > FEW_TABLES or bool(wanted))
        self.tree.setVisible(bool(self.tree.topLevelItemCount()))
        self._again.setVisible(any(isinstance(self._known[each], Problem) for each in self._given))
        say(self._state, "\n".join(states))

    def _add_columns(self, item: QTreeWidgetItem) -> None:
        if (at := item.data(0, TABLE)) is not None and not item.childCount():
            for each in self._tables[at].columns:
                refers = f" → {each.refers_to[0]}" if each.refers_to else " (key)" * each.is_key
                self._item(item, each.name + refers, each.type, each.comment)

    def _item(
        self, parent: QTreeWidget | QTreeWidgetItem, name: str, fact: str, comment: str = ""
    ) -> QTreeWidgetItem:
        item = QTreeWidgetItem(parent, [name, fact])
        for position in (0, 1):
            item.setToolTip(position, tooltip("\n".join(filter(None, (name, fact, comment)))))
        item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        item.setForeground(1, self.palette().placeholderText())
        return item


def _fits(table: RemoteTable, wanted: str) -> bool:
    return wanted in table.written.casefold() or any(
        wanted in c.name.casefold() for c in table.columns
    )
