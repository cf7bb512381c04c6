"""A model's Markdown.

The HTML is made here, from escaped text. No address that the model wrote reaches Qt: a link or a
picture is either matched to something that the task made or found, or shown as text.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from html import escape
from math import ceil
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from PySide6.QtCore import QEvent, QSize, Qt, QUrl, Signal
from PySide6.QtGui import QHelpEvent, QImage, QResizeEvent, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QSizePolicy, QTextBrowser, QToolTip

from desktop_agent.events import Figure, Mark, Source
from desktop_agent.history.links import source_at
from desktop_agent.history.markdown import with_file_links
from desktop_agent_ui.controls import tooltip
from desktop_agent_ui.theme import MONOSPACE, colours
from desktop_agent_ui.views.picture import resampled

# Private-use characters that carry the figures' places through the Markdown parser.
OPEN, NUMBERED, CLOSE = "\uf8f0", "\uf8f1", "\uf8f2"
MARKS = re.compile(f"{OPEN}(\\d+){NUMBERED}|{CLOSE}")
PICTURE_WIDTH = 400
CURRENCY_BEFORE = re.compile(r"(?<!\\)(?:\b[A-Z]{1,2}\$|[$€£¥₹₩₽₺₪])\Z")
CURRENCY_AFTER = re.compile(r"[ \u00a0\u202f]?[€£$₽₺](?! ?\d)")
HINTS: dict[Mark, str] = {
    "not_found": "No step produced this figure.",
    "derived": "No step produced this figure, but it follows from figures that one did.",
    "typed": "This figure was typed into the code, not worked out from your data.",
    "sign": "A step gave {found}, which has the opposite sign.",
    "label": "A step gave {found} under another name.",
}


def figure_hint(figure: Figure) -> str:
    if figure.step is None:
        return f"{HINTS[figure.mark].format(found=figure.found)} Check it before you use it."
    return f"Step {figure.step} produced {figure.found or figure.text}. Click to see its rows."


def named_path(address: str, paths: Sequence[str]) -> str | None:
    """Which of `paths` an address means. Models often put the sandbox's own folder in front."""
    wanted = MARKS.sub("", unquote(address)).removeprefix("sandbox:").removeprefix("./")
    if wanted in paths:
        return wanted
    rooted = wanted.startswith("/") and not wanted.startswith("//")
    return max((p for p in paths if rooted and wanted.endswith(f"/{p}")), key=len, default=None)


def pictures_named(text: str, paths: Sequence[str]) -> set[str]:
    """Which of `paths` a text embeds."""
    inline = (child for token in _parser().parse(text) for child in token.children or ())
    named = (named_path(str(each.attrs["src"]), paths) for each in inline if each.type == "image")
    return set(filter(None, named))


class MarkdownView(QTextBrowser):
    """As tall as its text."""

    figure_clicked = Signal(object)
    file_clicked = Signal(str)
    source_clicked = Signal(str)

    def __init__(self, name: str, pixels: int, code_pixels: int = 0) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName(name)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        font = self.font()
        font.setPixelSize(pixels)
        self.setFont(font)
        self.document().setDocumentMargin(0)
        self.document().setIndentWidth(22)
        self.document().setDefaultStyleSheet(_style(pixels, code_pixels or pixels - 2))
        self._page = _Page((), (), {}, ())
        self.anchorClicked.connect(self._follow)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self.horizontalScrollBar().rangeChanged.connect(self._fit)

    def show_markdown(
        self,
        text: str,
        figures: Sequence[Figure] = (),
        files: Sequence[str] = (),
        pictures: Mapping[str, QImage] | None = None,
        sources: Sequence[Source] = (),
    ) -> None:
        self._page = _Page(figures, files, pictures or {}, sources)
        self.document().clear()
        self.setHtml(self._page.html(text))
        self._dot_unverified()
        self._fit()

    def loadResource(self, type: int, name: QUrl | str) -> QImage:
        # Always an image: given anything less, Qt goes on to look for the name on the disk.
        image = self._page.pictures.get(QUrl(name).toString())
        if image is None:
            return QImage(1, 1, QImage.Format.Format_Alpha8)
        return resampled(image, _picture_width(image), self.devicePixelRatioF())

    def minimumSizeHint(self) -> QSize:
        return QSize(1, 1)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            target = self._page.targets.get(self.anchorAt(event.pos()), "")
            target = target.url if isinstance(target, Source) else target
            hint = figure_hint(target) if isinstance(target, Figure) else target
            QToolTip.showText(event.globalPos(), tooltip(hint), self)
            return True
        return super().viewportEvent(event)

    def _follow(self, address: QUrl) -> None:
        match self._page.targets.get(address.toString()):
            case Figure() as figure:
                self.figure_clicked.emit(figure)
            case Source(url=url):
                self.source_clicked.emit(url)
            case str(path):
                self.file_clicked.emit(path)

    def _fit(self) -> None:
        bar = self.horizontalScrollBar()
        below = bar.sizeHint().height() if bar.maximum() else 0
        self.setFixedHeight(ceil(self.document().size().height()) + below + 2)

    def _dot_unverified(self) -> None:
        """Qt's HTML has no dotted underline, and colour alone would not reach everyone."""
        dotted = QTextCharFormat()
        dotted.setUnderlineStyle(QTextCharFormat.UnderlineStyle.DotLine)
        cursor, block = QTextCursor(self.document()), self.document().begin()
        while block.isValid():
            for span in block.textFormats():
                target = self._page.targets.get(span.format.anchorHref())
                if isinstance(target, Figure) and target.step is None:
                    start = block.position() + span.start
                    cursor.setPosition(start)
                    cursor.setPosition(start + span.length, QTextCursor.MoveMode.KeepAnchor)
                    cursor.mergeCharFormat(dotted)
            block = block.next()


class _Page:
    """Turns one text into HTML, and remembers what each address in that HTML stands for."""

    def __init__(
        self,
        figures: Sequence[Figure],
        files: Sequence[str],
        offered: Mapping[str, QImage],
        sources: Sequence[Source],
    ) -> None:
        self._figures = sorted(figures, key=lambda figure: figure.start)
        self._files = files
        self._offered = offered
        self._sources = sources
        self.targets: dict[str, Figure | Source | str] = {}
        self.pictures: dict[str, QImage] = {}

    def html(self, text: str) -> str:
        parser = _parser()
        tokens = parser.parse(self._marked(text))
        for token in tokens:
            token.info = ""
            if token.type == "table_open":
                token.attrs = {"cellspacing": "0"}
            if alignment := str(token.attrs.pop("style", "")):
                token.attrs["align"] = alignment.removeprefix("text-align:")
            elif token.type == "th_open":
                token.attrs["align"] = "left"
            if token.children:
                self._resolve(token.children)
        page: str = parser.renderer.render(tokens, parser.options, {})
        # Qt pads nothing but a table's cells.
        page = page.replace("<pre>", '<table width="100%"><tr><td class="code"><pre>')
        page = re.sub(r"\n?</code></pre>", "</code></pre></td></tr></table>", page)
        return MARKS.sub(self._figure_tag, page.rstrip())

    def _marked(self, text: str) -> str:
        text = re.sub(f"[{OPEN}-{CLOSE}]", "\ufffd", text)
        parts, reached = [], 0
        for number, figure in enumerate(self._figures):
            if figure.start >= reached:
                # An amount and its currency sign are one thing to the eye.
                sign = CURRENCY_BEFORE.search(text, max(reached, figure.start - 3), figure.start)
                start = sign.start() if sign else figure.start
                sign = CURRENCY_AFTER.match(text, figure.end)
                end = sign.end() if sign else figure.end
                parts += [text[reached:start], f"{OPEN}{number}{NUMBERED}{text[start:end]}{CLOSE}"]
                reached = end
        return "".join(parts) + text[reached:]

    def _resolve(self, inline: list[Token]) -> None:
        closing = ""
        for position, token in enumerate(inline):
            match token.type:
                case "link_open":
                    markup, closing = self._link(str(token.attrs["href"]), token.info == "auto")
                case "link_close":
                    markup = closing
                case "image":
                    markup = self._picture(str(token.attrs["src"]), token.content)
                case _:
                    continue
            inline[position] = Token("html_inline", "", 0, content=markup)

    def _link(self, address: str, spelled_out: bool) -> tuple[str, str]:
        if target := named_path(address, self._files) or source_at(address, self._sources):
            return self._anchor(target), "</a>"
        web = address.startswith(("http://", "https://")) and not spelled_out
        return "", f" ({escape(MARKS.sub('', unquote(address)))})" if web else ""

    def _picture(self, address: str, description: str) -> str:
        path = named_path(address, list(self._offered))
        if path is None:
            return f"[{escape(MARKS.sub('', description) or 'picture')}]"
        image, name = self._offered[path], f"picture:{len(self.pictures)}"
        self.pictures[name] = image
        return f'<img src="{name}" width="{_picture_width(image)}">'

    def _figure_tag(self, mark: re.Match[str]) -> str:
        if mark[1] is None:
            return "</a>"
        # An HTML entity in the text can spell a mark too.
        if len(mark[1]) > 9 or int(mark[1]) >= len(self._figures):
            return ""
        figure = self._figures[int(mark[1])]
        return self._anchor(figure, "unverified" if figure.step is None else "")

    def _anchor(self, target: Figure | Source | str, look: str = "") -> str:
        address = f"target:{len(self.targets)}"
        self.targets[address] = target
        return f'<a href="{address}" class="{look}">'


def _picture_width(image: QImage) -> int:
    return min(PICTURE_WIDTH, image.width())


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "breaks": True})
    return with_file_links(parser.enable(["table", "strikethrough"]))


def _style(pixels: int, code_pixels: int) -> str:
    look = colours()
    return f"""
        p, ul, ol, pre, table {{ margin-top: 0; margin-bottom: 9px; }}
        table {{ margin-top: 7px; }}
        li {{ margin-bottom: 3px; }}
        h1, h2, h3, h4, h5, h6 {{ font-size: medium; font-weight: 600; margin: 10px 0 5px 0; }}
        h1, h2 {{ font-size: large; }}
        strong {{ font-weight: 600; }}
        a {{ color: {look.link}; text-decoration: none; }}
        a.unverified {{ color: {look.caution}; }}
        code, pre {{ font-family: {", ".join(map(repr, MONOSPACE))}; font-size: {code_pixels}px; }}
        pre {{ margin-bottom: 0; white-space: pre-wrap; }}
        td.code {{ background: {look.panel}; padding: 9px 12px; border-bottom: none; }}
        blockquote {{ color: {look.muted}; margin-left: 16px; }}
        table {{ border-collapse: collapse; }}
        th, td {{ padding: 5px 12px; border-bottom: 1px solid {look.line}; }}
        th {{ color: {look.muted}; font-weight: 600; }}
    """
