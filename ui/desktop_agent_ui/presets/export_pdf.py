"""The report, printed to PDF. Any thread may call this."""

import sys

from PySide6.QtCore import QBuffer, QEventLoop, QIODevice, QLocale, QMarginsF, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QColor,
    QGuiApplication,
    QPageLayout,
    QPageSize,
    QPainter,
    QPalette,
    QPdfWriter,
    QTextCursor,
    QTextDocument,
    QTextFormat,
)

from desktop_agent_ui.theme import LIGHT

# The report's sizes are in a browser's pixels.
DOTS_PER_INCH = 96
MARGIN_MM = 16
FOOTER_PIXELS = 28


def as_pdf(report: str) -> bytes:
    # Laying out a long text starts timers, which a thread has only once it has made one of these.
    QEventLoop()
    output = QBuffer()
    output.open(QIODevice.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(output)
    writer.setResolution(DOTS_PER_INCH)
    us = QLocale().territory() in (QLocale.Country.UnitedStates, QLocale.Country.Canada)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.Letter if us else QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF(*[MARGIN_MM] * 4), QPageLayout.Unit.Millimeter)
    width, height = writer.width(), writer.height() - FOOTER_PIXELS

    document = QTextDocument()
    document.documentLayout().setPaintDevice(writer)
    document.setIndentWidth(20)
    document.setHtml(report)
    document.setPageSize(QSizeF(width, height))
    _keep_headings_with_their_text(document, height)
    writer.setTitle(document.metaInformation(QTextDocument.MetaInformation.DocumentTitle))
    writer.setCreator("Desktop Agent")

    context = QAbstractTextDocumentLayout.PaintContext()
    # Paper is white, whatever the window's theme.
    context.palette.setColor(QPalette.ColorRole.Text, QColor(LIGHT.text))
    pages = document.pageCount()
    with QPainter(writer) as painter:
        for page in range(pages):
            if page:
                writer.newPage()
            painter.save()
            context.clip = QRectF(0, page * height, width, height)
            painter.translate(0, -page * height)
            painter.setClipRect(context.clip)
            document.documentLayout().draw(painter, context)
            painter.restore()
            painter.setPen(QColor(LIGHT.muted))
            painter.drawText(
                QRectF(0, height, width, FOOTER_PIXELS),
                Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom,
                f"{page + 1} of {pages}",
            )
    return bytes(output.data().data())


def as_pdf_with_no_window(report: str) -> bytes:
    # Fonts need an application. On Linux alone, one with no screen finds the system's.
    application = QGuiApplication(["", "-platform", "offscreen"] if sys.platform == "linux" else [])
    try:
        return as_pdf(report)
    finally:
        application.shutdown()


def _keep_headings_with_their_text(document: QTextDocument, page_height: int) -> None:
    layout, block = document.documentLayout(), document.begin()
    # Qt lays a long text out bit by bit, and loses the rest if it is edited meanwhile.
    document.pageCount()
    while (following := block.next()).isValid():
        if (style := block.blockFormat()).headingLevel():
            top = layout.blockBoundingRect(block).top()
            if top // page_height != layout.blockBoundingRect(following).bottom() // page_height:
                style.setPageBreakPolicy(QTextFormat.PageBreakFlag.PageBreak_AlwaysBefore)
                QTextCursor(block).setBlockFormat(style)
        block = following
