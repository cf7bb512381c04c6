"""The light and the dark look. Widgets name a `role`, and `style.qss` says how it is drawn."""

from pathlib import Path
from string import Template
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QPalette
from PySide6.QtWidgets import QApplication

from desktop_agent.settings import Theme

APP_ICON = Path(__file__).with_name("app.svg")
DOWN_ICON = Path(__file__).with_name("down.svg")
MONOSPACE = ["JetBrains Mono", "Cascadia Mono", "Menlo", "Consolas", "DejaVu Sans Mono"]


class Colours(NamedTuple):
    page: str
    panel: str
    line: str
    strong_line: str
    text: str
    muted: str
    accent: str
    accent_pressed: str
    link: str
    tint: str
    selected: str
    good: str
    caution: str
    caution_tint: str
    bad: str
    keyword: str


LIGHT = Colours(
    page="#ffffff",
    panel="#f5f6f8",
    line="#e2e5ea",
    strong_line="#c5cad5",
    text="#1a1d24",
    muted="#5d6880",
    accent="#2f5fe3",
    accent_pressed="#244cbd",
    link="#2f5fe3",
    tint="#edf1fe",
    selected="#e2e7fb",
    good="#157a3a",
    caution="#a3520a",
    caution_tint="#fdf5e7",
    bad="#b42318",
    keyword="#7c3aad",
)
DARK = Colours(
    page="#181a20",
    panel="#20232b",
    line="#30343f",
    strong_line="#4a5060",
    text="#e7e9ee",
    muted="#9ba4b8",
    accent="#3d6aeb",
    accent_pressed="#2f57c9",
    link="#8aa9ff",
    tint="#242c45",
    selected="#2b3556",
    good="#5cc985",
    caution="#eeae62",
    caution_tint="#30281c",
    bad="#f78c84",
    keyword="#cba0f2",
)


def colours() -> Colours:
    """The colours in use, for what is painted by hand."""
    return DARK if QApplication.palette().window().color().lightness() < 128 else LIGHT


def apply_theme(theme: Theme) -> None:
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    hints = app.styleHints()
    schemes = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
    # This also colours the title bar, where the system draws one.
    hints.setColorScheme(schemes.get(theme, Qt.ColorScheme.Unknown))
    dark = schemes.get(theme, hints.colorScheme()) == Qt.ColorScheme.Dark
    chosen = DARK if dark else LIGHT
    if not app.styleSheet():
        font = QFont(["Inter", app.font().family()])
        font.setPixelSize(13)
        app.setFont(font)
    app.setPalette(_palette(chosen))
    here = Path(__file__).parent
    app.setStyleSheet(
        Template((here / "style.qss").read_text("utf-8")).substitute(
            chosen._asdict(), icons=here.as_posix(), mono=", ".join(map(repr, MONOSPACE))
        )
    )


def _palette(chosen: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(chosen.panel), QColor(chosen.page))
    for roles, colour in [
        ((role.Base,), chosen.page),
        ((role.AlternateBase, role.ToolTipBase), chosen.panel),
        ((role.Text, role.WindowText, role.ButtonText, role.ToolTipText), chosen.text),
        ((role.HighlightedText,), chosen.text),
        ((role.PlaceholderText,), chosen.muted),
        ((role.Highlight,), chosen.selected),
        ((role.Link,), chosen.link),
        ((role.Accent,), chosen.accent),
    ]:
        for each in roles:
            palette.setColor(each, QColor(colour))
    return palette
