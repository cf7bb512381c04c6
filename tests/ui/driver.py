"""Uses the window as a person does: by what is on the screen."""

import time

from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence, QMouseEvent, QTextCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QDialog,
    QFileDialog,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QTabWidget,
    QTextEdit,
    QWidget,
)
from shiboken6 import isValid

from desktop_agent_ui.app import open_window
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.charts.picture import ChartPicture
from desktop_agent_ui.views.long_list import LongList

PATIENCE_SECONDS = 120


class Person:
    def __init__(self, qtbot, places, service, size):
        self.qtbot = qtbot
        self.window = open_window(Backend(places, service))
        if size:
            self.window.resize(*size)
        self.window.show()
        self.until(lambda: self.all(QTabWidget))

    def until(self, condition):
        """Waits for a true value, and returns it."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (found := condition()):
            assert time.monotonic() < deadline, f"It never happened. On screen:\n{self.screen()}"
            self.qtbot.wait(40)
        return found

    def all(self, kind, within=None):
        return [w for w in (within or self.window).findChildren(kind) if w.isVisible()]

    def one(self, kind):
        return self.until(lambda: self.all(kind))[-1]

    def named(self, name, kind=QWidget):
        return self.until(lambda: [w for w in self.all(kind) if w.accessibleName() == name])[-1]

    def screen(self, within=None):
        texts = [w.text() for kind in (QLabel, QAbstractButton) for w in self.all(kind, within)]
        texts += [
            w.toPlainText() for kind in (QTextEdit, QPlainTextEdit) for w in self.all(kind, within)
        ]
        return "\n".join(filter(None, texts))

    def sees(self, text):
        self.until(lambda: text in self.screen())

    def buttons(self, name):
        dialogs = self.all(QDialog)
        shown = self.all(QAbstractButton, dialogs[-1] if dialogs else None)
        return [b for b in shown if name in (b.text(), b.accessibleName()) and b.isEnabled()]

    def click(self, name):
        self.until(lambda: self.buttons(name))[-1].click()

    def pick(self, chip, start):
        chip.menu().aboutToShow.emit()
        next(a for a in chip.menu().actions() if a.text().startswith(start)).trigger()

    def fill(self, name, text):
        self.named(name, QLineEdit).setText(text)

    def give_path(self, path):
        dialog = self.one(QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    def start(self, request):
        self.qtbot.keyClicks(self.window.composer.field, request)
        self.click("Run")

    def ask(self, request):
        self.start(request)
        self.wait_for_the_end()

    def wait_for_the_end(self):
        self.until(lambda: not self.window.task.running)
        self.settle()

    def settle(self):
        """Cards out of sight are built a moment after those in view."""
        QApplication.processEvents()
        self.until(lambda: all(each.settled for each in self.all(LongList)))

    def press(self, keys):
        """Shortcuts too, which only an active window gets."""
        self.until(QApplication.focusWidget)
        QTest.keySequence(QApplication.focusWidget(), QKeySequence(keys))
        QApplication.processEvents()

    def menu(self, name, start):
        actions = self.window.menus[name].actions()
        next(a for a in actions if a.text().replace("&", "").startswith(start)).trigger()

    def tab(self, position):
        self.one(QTabWidget).setCurrentIndex(position)

    def history(self):
        rows = self.window.history.list
        items = [rows.item(n) for n in range(rows.count())]
        return {i.text(): i for i in items if i.flags() & Qt.ItemFlag.ItemIsSelectable}

    def open_from_history(self, title):
        item, rows = self.until(lambda: self.history().get(title)), self.window.history.list
        self.qtbot.mouseClick(
            rows.viewport(), Qt.MouseButton.LeftButton, pos=rows.visualItemRect(item).center()
        )
        self.until(lambda: self.window.history.titles.get(self.window.task.id) == title)
        self.settle()

    def click_words(self, view, words):
        cursor = view.document().find(words)
        cursor.setPosition(cursor.selectionStart(), QTextCursor.MoveMode.MoveAnchor)
        place = view.cursorRect(cursor).center() + QPoint(4, 0)
        self.qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=place)

    def point_at(self, label, series=""):
        """Move the pointer to a mark of the last chart that has it. Gives the chart and place."""

        def found():
            return [
                (picture, picture.place_of(hit))
                for picture in self.all(ChartPicture)
                for hit in picture.marks.hits
                if hit.mark.label == label and series in ("", hit.mark.series)
            ]

        picture, place = self.until(found)[-1]
        none, keys = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
        move = QMouseEvent(
            QEvent.Type.MouseMove, place, picture.mapToGlobal(place), none, none, keys
        )
        QApplication.sendEvent(picture, move)
        return picture, place.toPoint()

    def click_mark(self, label, series=""):
        picture, place = self.point_at(label, series)
        self.qtbot.mouseClick(picture, Qt.MouseButton.LeftButton, pos=place)

    def drop(self, *paths):
        data, task = QMimeData(), self.window.task
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        how = (
            Qt.DropAction.CopyAction,
            data,
            Qt.MouseButton.LeftButton,
            Qt.KeyboardModifier.NoModifier,
        )
        for kind in (QDragEnterEvent, QDropEvent):
            QApplication.sendEvent(self.window, kind(QPointF(600, 300), *how))
        self.until(lambda: self.window.task is not task)

    def quit(self):
        if not isValid(self.window):
            return
        self.window.hide()
        self.window.shut_down()
        self.window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def shown_rows(table_view, most=5):
    model = table_view.view.model()
    columns = range(model.columnCount())
    return [[model.index(y, x).data() for x in columns] for y in range(min(most, model.rowCount()))]
