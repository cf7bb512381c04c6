"""After an @, the request box offers the names of the task's files and columns."""

import re

from PySide6.QtCore import QEvent, QModelIndex, QObject, QStringListModel, Qt
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QCompleter, QListView

from desktop_agent.events import MadeFile
from desktop_agent_sandbox.protocol.text import some_of
from desktop_agent_ui.background import Newest, run_in_background
from desktop_agent_ui.open_task import selection_of
from desktop_agent_ui.window import Window

# Not in an address, and not in "5 @ 20%".
MENTION = re.compile(r"(?<![\w@])@(?!\s)([^@]{0,80})$")
MOST_OFFERED, WIDTH = 50, 420
TAKING = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab)


class Completion(QObject):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window = window
        self._field = window.composer.field
        # Each name, with what it is. None until an @ is typed.
        self._names: dict[str, str] | None = None
        self._offered: list[str] = []
        self._loads = Newest()
        self._lines = QStringListModel(self)
        self._completer = QCompleter(self._lines, self)
        self._completer.setWidget(self._field)
        self._completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self._list = QListView()
        self._list.setProperty("role", "offers")
        self._list.setAccessibleName("Files and columns")
        self._list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self._list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._completer.setPopup(self._list)
        # Before the completer, which would hand Enter to the box, and so run the request.
        self._list.installEventFilter(self)
        self._list.clicked.connect(self._take)
        self._field.textChanged.connect(self._typed)
        # The columns are known once the sandbox has looked at the files.
        window.tasks.adopted.connect(lambda task: task.state_changed.connect(self._load))
        window.task.state_changed.connect(self._load)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_press = event.type() == QEvent.Type.KeyPress
        if is_press and isinstance(event, QKeyEvent) and event.key() in TAKING:
            self._take(self._list.currentIndex())
            return True
        return False

    def _mention(self) -> re.Match[str] | None:
        cursor = self._field.textCursor()
        cursor.clearSelection()
        cursor.movePosition(QTextCursor.MoveOperation.StartOfBlock, QTextCursor.MoveMode.KeepAnchor)
        return MENTION.search(cursor.selectedText()[-100:])

    def _typed(self) -> None:
        if self._mention() is None:
            self._names = None
            self._loads.next()
        elif self._names is None:
            self._names = {}
            self._load()
        self._offer()

    def _load(self) -> None:
        task, backend = self._window.task, self._window.backend
        if self._names is None or not (folder := task.folder):
            return
        given, private = selection_of(task.only, task.without), task.privacy == "structure"
        made = [i.content.path for i in task.transcript.items if isinstance(i.content, MadeFile)]

        def work() -> dict[str, str]:
            files, columns = backend.service.names(folder, given, task.direct, private)
            kinds = {name: f"column in {some_of(paths, 1)}" for name, paths in columns.items()}
            return dict.fromkeys([*files, *made], "file") | kinds

        def take(names: dict[str, str]) -> None:
            if names != self._names:
                self._names = names
                self._offer()

        self._loads.next()
        run_in_background(self, work, self._loads.only(take), lambda problem: None)

    def _offer(self) -> None:
        mention, names = self._mention(), self._names or {}
        typed = mention[1].casefold() if mention else ""
        found = [name for name in names if typed in name.casefold()]
        found.sort(key=lambda name: not name.rpartition("/")[2].casefold().startswith(typed))
        self._offered = found[:MOST_OFFERED]
        self._lines.setStringList([" ".join(f"{n} · {names[n]}".split()) for n in self._offered])
        if not (self._offered and mention):
            self._list.hide()
            return
        place = self._field.cursorRect()
        place.setWidth(WIDTH)
        self._completer.complete(place)
        self._list.setCurrentIndex(self._completer.completionModel().index(0, 0))

    def _take(self, index: QModelIndex) -> None:
        self._list.hide()
        if (mention := self._mention()) and index.isValid():
            name, cursor = self._offered[index.row()], self._field.textCursor()
            # Qt counts in UTF-16.
            start = cursor.position() - len(mention[0].encode("utf-16-le", "replace")) // 2
            cursor.setPosition(start, QTextCursor.MoveMode.KeepAnchor)
            cursor.insertText(f"{name} " if re.fullmatch(r"[\w./-]+", name) else f'"{name}" ')
