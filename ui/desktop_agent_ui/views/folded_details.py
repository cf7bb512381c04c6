"""A program's raw messages, folded away behind a button."""

from PySide6.QtWidgets import QWidget

from desktop_agent_ui.controls import STRETCH, button, column, frame, paragraph, row


class FoldedDetails(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._toggle = button("", lambda: self._unfold(self._well.isHidden()), "quiet")
        self._text = paragraph(role="small")
        self._well = frame(column(self._text, margins=(14, 10, 14, 10)), "well")
        self.setLayout(column(row(self._toggle, STRETCH), self._well, gap=4))
        self._unfold(False)

    def set_text(self, text: str) -> None:
        """Show the button, or nothing if there is no text. New text starts folded."""
        if text != self._text.text():
            self._text.setText(text)
            self._unfold(False)
        self.setVisible(bool(text))

    def _unfold(self, shown: bool) -> None:
        self._well.setVisible(shown)
        self._toggle.setText("Hide details" if shown else "Show details")
