"""Where a request is typed, with the choices that it runs under."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from desktop_agent_ui.backend import Backend
from desktop_agent_ui.controls import (
    STRETCH,
    Line,
    ProgressLine,
    button,
    column,
    frame,
    paragraph,
    reading_margins,
    row,
    say,
    set_role,
)
from desktop_agent_ui.open_task import OpenTask
from desktop_agent_ui.panels.chips import (
    ConnectionsChip,
    FolderChip,
    ModelChip,
    NetworkChip,
    PrivacyChip,
)

FEWEST_LINES, MOST_LINES = 2, 8
# What the box and its Run button take of a row.
GAP, BESIDE_CHIPS = 7, 100


class RequestField(QPlainTextEdit):
    """Grows with its text. Enter runs, and Shift+Enter starts a new line."""

    submitted = Signal()

    def __init__(self) -> None:
        super().__init__(tabChangesFocus=True)
        # A dropped file is the window's to take.
        self.setAcceptDrops(False)
        self.setProperty("role", "typing")
        self.setAccessibleName("Your request")
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self._fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if not enter:
            super().keyPressEvent(event)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")
        else:
            self.submitted.emit()

    def _fit(self) -> None:
        self.ensurePolished()
        lines = min(max(round(self.document().size().height()), FEWEST_LINES), MOST_LINES)
        self.setFixedHeight(lines * (self.fontMetrics().lineSpacing() + 1) + 10)


class Composer(QWidget):
    run_wanted = Signal(str)
    check_wanted = Signal()

    def __init__(self, backend: Backend, task: OpenTask) -> None:
        super().__init__()
        self._task = task
        self.field = RequestField()
        self.folder_chip = FolderChip(backend, "Folder")
        self.connections_chip = ConnectionsChip(backend, "Connections")
        self.model_chip = ModelChip(backend, "Model")
        self.privacy_chip = PrivacyChip(backend, "Privacy")
        self.network_chip = NetworkChip(backend, "Network")
        self._chips = (
            self.folder_chip,
            self.connections_chip,
            self.model_chip,
            self.privacy_chip,
            self.network_chip,
        )
        self._run = button("Run", self._submit, "primary")
        self._stop = button("Stop", lambda: self._task.stop())
        self._preparing = ProgressLine()
        self._cause = paragraph()
        self._fix = paragraph(role="muted")
        remedies = row(
            button("Retry", lambda: self._task.warm_up_again(), "chip"),
            button("Choose another folder…", self.folder_chip.browse_wanted.emit, "chip"),
            button("Check the sandbox", self.check_wanted.emit, "chip"),
            STRETCH,
            margins=(0, 4, 0, 0),
        )
        self._problem = frame(
            column(self._cause, self._fix, remedies, gap=4, margins=(16, 12, 16, 12)), "alert"
        )
        self._upper = row(STRETCH, gap=GAP)
        self._lower = row(*self._chips, STRETCH, self._run, self._stop, gap=GAP)
        self._about = Line(role="info")
        forget = button("Remove", lambda: self._task.ask_about(None), "quiet", "Remove the subject")
        self._subject = frame(row(self._about, forget, margins=(4, 0, 0, 0)))
        inside = column(
            self._subject, self.field, self._upper, self._lower, gap=4, margins=(13, 9, 13, 11)
        )
        self._box = frame(inside, "composer")
        self._layout = column(self._problem, self._preparing, self._box, margins=(0, 6, 0, 19))
        self.setLayout(self._layout)
        self.setMinimumWidth(440)
        self.field.submitted.connect(self._submit)
        self.field.textChanged.connect(self._typed)
        backend.settings_changed.connect(self._refresh)
        backend.download_changed.connect(self._refresh)
        self._attach(task)

    def show_task(self, task: OpenTask) -> None:
        self._task.state_changed.disconnect(self._refresh)
        self._task.request_returned.disconnect(self.offer)
        self._attach(task)

    def offer(self, text: str) -> None:
        """Put a request in the field, for the person to change or run."""
        self._put(text)
        self.field.setFocus()

    def show_drop_target(self, shown: bool) -> None:
        set_role(self._box, "dropping" if shown else "composer")

    def resizeEvent(self, event: QResizeEvent) -> None:
        left, right = reading_margins(self.width())
        self._layout.setContentsMargins(left, 6, right, 19)
        self._wrap_chips()

    def _wrap_chips(self) -> None:
        """Short of room, the folder, the connections and the model get a row of their own."""
        room = self.width() - sum(reading_margins(self.width()))
        needed = sum(chip.legible_width + GAP for chip in self._chips) + BESIDE_CHIPS
        wanted = self._upper if needed > room else self._lower
        for position, chip in enumerate(self._chips[:3]):
            # Qt takes as much from a short name as from a long one.
            chip.setMinimumWidth(0 if needed > room else chip.legible_width)
            if wanted.indexOf(chip) < 0:
                wanted.insertWidget(position, chip)

    def _attach(self, task: OpenTask) -> None:
        self._task = task
        task.state_changed.connect(self._refresh)
        task.request_returned.connect(self.offer)
        self._put(task.draft)
        self._refresh()

    def _put(self, text: str) -> None:
        self.field.setPlainText(text)
        self.field.moveCursor(QTextCursor.MoveOperation.End)

    def _typed(self) -> None:
        task, text = self._task, self.field.toPlainText()
        if text != task.draft:
            task.draft = text
            task.warm_up()
        self._run.setEnabled(bool(text.strip()))

    def _submit(self) -> None:
        if (request := self._task.draft.strip()) and not self._task.running:
            self.run_wanted.emit(request)

    def _refresh(self) -> None:
        task = self._task
        for chip in self._chips:
            chip.show_task(task)
        self._wrap_chips()
        self._subject.setVisible(task.subject is not None)
        self._about.setText(f"About {task.subject.label}" if task.subject else "")
        invitation = "Ask a follow-up…" if task.begun else "Describe what you want done…"
        self.field.setPlaceholderText(
            "The run waits for your reply, above." if task.waiting else invitation
        )
        # Qt does not repaint for a new placeholder.
        self.field.viewport().update()
        self._run.setVisible(not task.running)
        self._run.setEnabled(bool(task.draft.strip()))
        self._stop.setVisible(task.running)
        self._stop.setText("Stopping…" if task.stopping else "Stop")
        self._preparing.report(task.preparing.text, task.preparing.fraction)
        self._problem.setVisible(task.problem is not None)
        if task.problem:
            self._cause.setText(task.problem.cause)
            say(self._fix, task.problem.fix)
