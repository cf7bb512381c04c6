"""A document on white paper. It is built from records, so a file's text is never markup."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from PySide6.QtCore import QSize, Qt, QTimer, QUrl
from PySide6.QtGui import (
    QColor,
    QFont,
    QImage,
    QResizeEvent,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextImageFormat,
    QTextLength,
    QTextTableCellFormat,
    QTextTableFormat,
)
from PySide6.QtWidgets import QSizePolicy, QTextEdit

from desktop_agent.problems import Problem
from desktop_agent_sandbox.protocol.documents import (
    Block,
    Paragraph,
    Part,
    Picture,
    Span,
    Table,
    paragraphs,
)
from desktop_agent_ui.theme import LIGHT
from desktop_agent_ui.views.picture import read_png, resampled

TALLEST, WIDEST, MARGIN, INDENT, GAP = 420, 900, 12, 20, 7
USUAL_POINTS, HEADING_POINTS = 11, (16, 13, 12)
ADDED, REMOVED, DOUBTED, HIGHLIGHT = "#dff5e4", "#fde4e1", "#ffd98a", "#fff3a3"
DOUBT = "The checks doubt this figure. See the warning above the answer."
ALIGNS = {
    "left": Qt.AlignmentFlag.AlignLeft,
    "center": Qt.AlignmentFlag.AlignHCenter,
    "right": Qt.AlignmentFlag.AlignRight,
}


class DocumentView(QTextEdit):
    """Unless it is `large`, it is as tall as its text, up to a limit."""

    def __init__(self, name: str, doubted: Sequence[str], is_review: bool, large: bool) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True, undoRedoEnabled=False)
        self.setAccessibleName(name)
        self.setProperty("role", "paper")
        self._is_review, self._large = is_review, large
        # Not the 99 of 1,099, nor of 99.5.
        figures = "|".join(map(re.escape, sorted(doubted, key=len, reverse=True))) or "(?!)"
        self._doubted = re.compile(rf"(?<!\d)(?<!\d[.,])(?:{figures})(?![.,]?\d)")
        self._parts: Sequence[Part] = ()
        self._images: dict[bytes, QImage] = {}
        self._drawn_at = 0
        # Where each doubted figure is, with its text.
        self.marked: list[tuple[int, str]] = []
        self._redraw = QTimer(self, singleShot=True, interval=60)
        self._redraw.timeout.connect(self._draw)
        if not large:
            self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
            self.document().documentLayout().documentSizeChanged.connect(self.updateGeometry)

    def show_parts(self, parts: Sequence[Part]) -> None:
        self._parts = parts
        self._draw()

    def go_to_doubt(self) -> None:
        """Scroll to the next doubted figure."""
        cursor = self.textCursor()
        later = (each for each in self.marked if each[0] > cursor.position())
        cursor.setPosition(next(later, self.marked[0])[0])
        self.setTextCursor(cursor)
        bar = self.verticalScrollBar()
        bar.setValue(bar.value() + self.cursorRect().top() - self.viewport().height() // 3)

    def sizeHint(self) -> QSize:
        height = round(self.document().size().height()) + 2 * self.frameWidth()
        return QSize(300, min(height, TALLEST))

    def minimumSizeHint(self) -> QSize:
        return QSize(100, 20)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._drawn_at != self.width() and (self._images or self._large):
            self._redraw.start()

    def _draw(self) -> None:
        bar, document = self.verticalScrollBar(), self.document()
        place, self._drawn_at, self.marked = bar.value(), self.width(), []
        document.clear()
        room = self.width() - 2 * MARGIN - 16
        self._room = max(min(room, WIDEST), 60)
        style = document.rootFrame().frameFormat()
        style.setMargin(MARGIN)
        style.setLeftMargin(MARGIN + max(room - WIDEST, 0) // 2)
        style.setRightMargin(style.leftMargin())
        document.rootFrame().setFrameFormat(style)
        cursor = QTextCursor(document)
        cursor.beginEditBlock()
        for part in self._parts:
            self._part(cursor, part)
        cursor.endEditBlock()
        self.moveCursor(QTextCursor.MoveOperation.Start)
        document.size()
        bar.setValue(place)

    def _part(self, cursor: QTextCursor, part: Part) -> None:
        if part.name:
            self._aside(cursor, part.name, LIGHT.muted, bold=True, above=2 * GAP)
        blocks: Iterable[Block] = part.blocks
        if part.png and not self._is_review:
            self._pages(cursor, part)
            # The picture shows the rest, and cannot be marked.
            blocks = [b for b in part.blocks if getattr(b, "label", "") or self._has_doubt(b)]
        self._blocks(cursor, blocks, self._room)
        for remark in part.remarks:
            self._aside(cursor, remark, LIGHT.caution)
        if self._is_review and (part.png or part.before_png):
            self._pages(cursor, part)

    def _has_doubt(self, block: Block) -> bool:
        return any(self._doubted.search(each.text) for each in paragraphs([block]))

    def _pages(self, cursor: QTextCursor, part: Part) -> None:
        sides = [(n, png) for n, png in (("Before", part.before_png), ("After", part.png)) if png]
        table = cursor.insertTable(1 + self._is_review, len(sides), _table_format(padding=2))
        for at, (name, png) in enumerate(sides):
            if self._is_review:
                self._aside(table.cellAt(0, at).firstCursorPosition(), name, LIGHT.muted)
            inside = table.cellAt(table.rows() - 1, at).firstCursorPosition()
            self._image(inside, png, self._room // len(sides) - 7)
        cursor.setPosition(table.lastPosition() + 1)

    def _aside(
        self, cursor: QTextCursor, text: str, colour: str, bold: bool = False, above: int = 0
    ) -> None:
        block, letters = QTextBlockFormat(), QTextCharFormat()
        block.setTopMargin(above * (not cursor.atStart()))
        block.setBottomMargin(3)
        letters.setForeground(QColor(colour))
        letters.setFontWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
        letters.setProperty(QTextFormat.Property.FontPixelSize, 12)
        _begin(cursor, block)
        cursor.insertText(text, letters)

    def _blocks(
        self, cursor: QTextCursor, blocks: Iterable[Block], room: int, gap: int = GAP
    ) -> None:
        for block in blocks:
            match block:
                case Paragraph() if block.spans:
                    self._paragraph(cursor, block, gap)
                case Picture():
                    self._picture(cursor, block, room)
                case Table() if block.columns:
                    self._table(cursor, block, room)

    def _paragraph(self, cursor: QTextCursor, paragraph: Paragraph, gap: int) -> None:
        style = QTextBlockFormat()
        style.setAlignment(ALIGNS[paragraph.align])
        style.setHeadingLevel(paragraph.level)
        style.setTopMargin(2 * gap * bool(paragraph.level) * (not cursor.atStart()))
        style.setBottomMargin(gap)
        style.setLeftMargin(INDENT * (paragraph.depth + bool(paragraph.label)))
        style.setTextIndent(-INDENT * bool(paragraph.label))
        _begin(cursor, style)
        if paragraph.label:
            cursor.insertText(f"{paragraph.label}  ", self._format(Span(""), paragraph.level))
        # A figure may run over several spans.
        for is_removed, group in groupby(paragraph.spans, lambda span: span.change == "removed"):
            spans = list(group)
            if spans[0].change == "added" and cursor.charFormat().fontStrikeOut():
                # Or an old and a new figure would read as one.
                cursor.insertText(" ", self._format(Span(""), paragraph.level))
            start = cursor.position()
            for span in spans:
                text = span.text.replace("\r", " ").replace("\n", "\u2028")
                cursor.insertText(text, self._format(span, paragraph.level))
            if not is_removed:
                self._mark_doubts("".join(span.text for span in spans), start)

    def _mark_doubts(self, text: str, start: int) -> None:
        for found in self._doubted.finditer(text):
            # Qt counts in UTF-16.
            first, last = (start + len(text[:at].encode("utf-16-le")) // 2 for at in found.span())
            figure, mark = QTextCursor(self.document()), QTextCharFormat()
            figure.setPosition(first)
            figure.setPosition(last, QTextCursor.MoveMode.KeepAnchor)
            mark.setBackground(QColor(DOUBTED))
            mark.setForeground(QColor(LIGHT.text))
            mark.setUnderlineStyle(QTextCharFormat.UnderlineStyle.DotLine)
            mark.setToolTip(DOUBT)
            figure.mergeCharFormat(mark)
            self.marked.append((first, found[0]))

    def _format(self, span: Span, level: int) -> QTextCharFormat:
        look, letters = span.look, QTextCharFormat()
        usual = HEADING_POINTS[min(level, 3) - 1] if level else USUAL_POINTS
        points = look.size if 6 <= look.size <= 100 else usual
        pixels = points * 1.33 if self._large else min(points, 16) * 1.18
        letters.setProperty(QTextFormat.Property.FontPixelSize, round(pixels))
        letters.setFontWeight(QFont.Weight.Bold if look.bold else QFont.Weight.Normal)
        letters.setFontItalic(look.italic)
        letters.setFontUnderline(look.underline)
        letters.setFontStrikeOut(look.strike or span.change == "removed")
        if look.raised:
            letters.setVerticalAlignment(QTextCharFormat.VerticalAlignment.AlignSuperScript)
        ink, paper = {
            "added": (LIGHT.good, ADDED),
            "removed": (LIGHT.bad, REMOVED),
            "restyled": (LIGHT.text, LIGHT.selected),
            "": (f"#{look.colour}" if look.colour else LIGHT.text, HIGHLIGHT * look.highlight),
        }[span.change]
        letters.setForeground(QColor(ink))
        if paper:
            letters.setBackground(QColor(paper))
        return letters

    def _picture(self, cursor: QTextCursor, picture: Picture, room: int) -> None:
        if picture.change or not picture.content:
            words = f"Picture {picture.change or 'that is not drawn'}"
            colour = {"added": LIGHT.good, "removed": LIGHT.bad}.get(picture.change, LIGHT.muted)
            self._aside(cursor, ": ".join(filter(None, (words, picture.description))), colour)
        if picture.content:
            style = QTextBlockFormat()
            style.setBottomMargin(GAP)
            _begin(cursor, style)
            wanted = picture.width * 1.33 if picture.width >= 1 else 200
            self._image(cursor, picture.content, round(min(wanted, room)))

    def _image(self, cursor: QTextCursor, png: bytes, width: int) -> None:
        try:
            if png not in self._images:
                self._images[png] = read_png(png)
        except Problem as problem:
            self._aside(cursor, problem.cause, LIGHT.bad)
            return
        image, style = self._images[png], QTextImageFormat()
        style.setName(f"picture:{cursor.position()}")
        style.setWidth(width)
        style.setHeight(width * image.height() / image.width())
        sharp = resampled(image, width, self.devicePixelRatioF())
        kind = QTextDocument.ResourceType.ImageResource
        self.document().addResource(kind, QUrl(style.name()), sharp)
        cursor.insertImage(style)

    def _table(self, cursor: QTextCursor, table: Table, room: int) -> None:
        if table.chart:
            self._aside(cursor, table.chart, LIGHT.muted)
        style = _table_format(padding=4)
        style.setWidth(QTextLength(QTextLength.Type.PercentageLength, 100))
        grid = cursor.insertTable(len(table.rows), table.columns, style)
        for top, row in enumerate(table.rows):
            for cell in row:
                if not (place := grid.cellAt(top, cell.column)).isValid():
                    continue
                if (cell.down, cell.across) != (1, 1):
                    down = min(cell.down, len(table.rows) - top)
                    grid.mergeCells(top, cell.column, down, cell.across)
                if cell.fill:
                    shading = QTextTableCellFormat()
                    shading.setBackground(QColor(f"#{cell.fill}"))
                    place.setFormat(shading)
                share = room * cell.across // table.columns
                self._blocks(place.lastCursorPosition(), cell.blocks, max(share, 30), gap=0)
        cursor.setPosition(grid.lastPosition() + 1)


def _begin(cursor: QTextCursor, style: QTextBlockFormat) -> None:
    """A document, a cell and the place after a table each come with an empty paragraph."""
    if cursor.block().length() > 1:
        cursor.insertBlock(style, QTextCharFormat())
    else:
        cursor.setBlockFormat(style)


def _table_format(padding: int) -> QTextTableFormat:
    style = QTextTableFormat()
    style.setBorderCollapse(True)
    style.setBorder(1)
    style.setBorderStyle(QTextTableFormat.BorderStyle.BorderStyle_Solid)
    style.setBorderBrush(QColor(LIGHT.strong_line))
    style.setCellPadding(padding)
    style.setTopMargin(GAP / 2)
    style.setBottomMargin(GAP)
    return style
