"""Code, output and diffs, in a fixed-width font."""

from collections.abc import Iterable, Iterator
from math import ceil
from typing import Any

from PySide6.QtGui import QColor, QResizeEvent, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit

from desktop_agent_ui.theme import colours

LONGEST_LINE = 2_000
MOST_HIGHLIGHTED = 30_000


class CodeView(QPlainTextEdit):
    """A view of code or output, as tall as its text up to `most_lines`. Past that it scrolls."""

    def __init__(self, name: str, most_lines: int = 18, wrapping: bool = False) -> None:
        super().__init__(readOnly=True)
        if not wrapping:
            self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.setProperty("role", "code")
        self.setAccessibleName(name)
        self.setTabChangesFocus(True)
        self.document().setDocumentMargin(9)
        self._most_lines = most_lines
        self.horizontalScrollBar().rangeChanged.connect(self._fit)

    def show_text(self, text: str, follow: bool = False) -> None:
        """With `follow`, keep to the end of the text unless the person has scrolled away."""
        bar = self.verticalScrollBar()
        position, at_end = bar.value(), bar.value() == bar.maximum()
        self.setPlainText("\n".join(map(_clipped, text.rstrip("\n").split("\n"))))
        self._fit()
        bar.setValue(bar.maximum() if follow and at_end else position)

    def show_code(self, code: str, language: str) -> None:
        if len(code) > MOST_HIGHLIGHTED:
            self.show_text(code)
        else:
            self._show_coloured(_highlighted(code.strip("\n"), language))

    def show_diff(self, diff: str) -> None:
        inks = {"+": colours().good, "-": colours().bad, "@": colours().muted}
        lines = diff.rstrip("\n").split("\n")
        self._show_coloured(
            (("\n" if number else "") + _clipped(line), inks.get(line[:1]))
            for number, line in enumerate(lines)
        )

    def point_at(self, text: str) -> None:
        self.moveCursor(QTextCursor.MoveOperation.Start)
        if text and self.find(text):
            mark = QTextEdit.ExtraSelection()
            mark.cursor = self.textCursor()
            mark.format.setBackground(QColor(colours().accent))
            mark.format.setForeground(QColor("white"))
            unselected = self.textCursor()
            unselected.clearSelection()
            self.setTextCursor(unselected)
            self.setExtraSelections([mark])

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._fit()

    def _show_coloured(self, spans: Iterable[tuple[str, str | None]]) -> None:
        self.clear()
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        for text, ink in spans:
            look = QTextCharFormat()
            if ink:
                look.setForeground(QColor(ink))
            cursor.insertText(text, look)
        cursor.endEditBlock()
        self.moveCursor(QTextCursor.MoveOperation.Start)
        self._fit()

    def _fit(self) -> None:
        self.ensurePolished()
        document, bar = self.document(), self.horizontalScrollBar()
        first = map(document.findBlockByNumber, range(min(self.blockCount(), self._most_lines)))
        text = sum(self.blockBoundingRect(block).height() for block in first)
        text = min(text, self._most_lines * (self.fontMetrics().lineSpacing() + 2) + 9)
        below = bar.sizeHint().height() if bar.maximum() else 0
        self.setFixedHeight(ceil(text + document.documentMargin()) + below + 4)


def _clipped(line: str) -> str:
    """Qt lays a line out whole, so an endless one would stall the window."""
    hidden = len(line) - LONGEST_LINE
    if hidden <= 0:
        return line
    half = LONGEST_LINE // 2
    return f"{line[:half]} [… {hidden:,} characters not shown …] {line[-half:]}"


def _highlighted(code: str, language: str) -> Iterator[tuple[str, str | None]]:
    from pygments import token

    look = colours()
    inks = [
        (token.Comment, look.muted),
        (token.String, look.good),
        (token.Number, look.caution),
        (token.Keyword, look.keyword),
        (token.Operator.Word, look.keyword),
        (token.Name.Builtin, look.link),
        (token.Name.Function, look.link),
        (token.Name.Tag, look.link),
    ]
    for kind, text in _lexer(language)(ensurenl=False).get_tokens(code):
        yield (
            text,
            next((ink for family, ink in inks if token.is_token_subtype(kind, family)), None),
        )


def _lexer(language: str) -> Any:
    from pygments.lexers import data, javascript, python, shell, sql

    return {
        "bash": shell.BashLexer,
        "javascript": javascript.JavascriptLexer,
        "json": data.JsonLexer,
        "sql": sql.SqlLexer,
    }.get(language, python.PythonLexer)
