"""Up and Down in an empty request box go through the earlier requests."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QTextCursor

from desktop_agent_ui.background import run_in_background
from desktop_agent_ui.window import Window

Move = QTextCursor.MoveOperation
WAYS: dict[int, tuple[int, Move]] = {Qt.Key.Key_Up: (1, Move.Up), Qt.Key.Key_Down: (-1, Move.Down)}


class Recall(QObject):
    """What the person has typed or changed is never replaced."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window = window
        self._field = window.composer.field
        # The empty box, and then the requests, newest first.
        self._texts, self._at = [""], 0
        self._field.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        # macOS counts the arrows as part of the keypad.
        if event.key() not in WAYS or event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier:
            return False
        way, move = WAYS[event.key()]
        text = self._field.toPlainText()
        if not text and way > 0:
            self._begin()
        elif (
            text
            and text == self._texts[self._at]
            and not self._field.textCursor().movePosition(move)
        ):
            self._show(min(self._at + way, len(self._texts) - 1))
        else:
            return False
        return True

    def _begin(self) -> None:
        task, backend = self._window.task, self._window.backend

        def take(requests: list[str]) -> None:
            if requests and task is self._window.task and not task.draft:
                self._texts = ["", *dict.fromkeys(requests)]
                self._show(1)

        if own := [text for run, text in reversed(task.runs) if not task.script_of(run)]:
            take(own)
        else:
            run_in_background(self, lambda: backend.service.last_requests(), take)

    def _show(self, at: int) -> None:
        self._at = at
        self._window.composer.offer(self._texts[at])
        # The box may spell a line's end or a space otherwise.
        self._texts[at] = self._field.toPlainText()
