"""Every tool, with its switch, its consent and a test."""

from collections.abc import Mapping
from functools import partial

from msgspec.structs import replace
from PySide6.QtGui import QShowEvent, QWheelEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QFrame, QWidget

from desktop_agent.cancel import Cancel
from desktop_agent.service.tools import Listed, ToolList
from desktop_agent.settings import Settings
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import Newest, run_in_background
from desktop_agent_ui.controls import (
    STRETCH,
    Line,
    button,
    clear,
    column,
    frame,
    label,
    literal,
    paragraph,
    row,
    scrolling,
)
from desktop_agent_ui.open_file import open_document
from desktop_agent_ui.tools.trial import Test, Trial
from desktop_agent_ui.tools.web_form import WebForm

CARD_MARGINS = (12, 8, 12, 8)
# The width of a switch's box and its gap, so that the lines below start under the name.
INDENT = (25, 0, 0, 0)
LONGEST_NAME = 32


class _Choice(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        # Scrolling the page must not give consent on its way.
        event.ignore()


class ToolsPage(QWidget):
    def __init__(self, backend: Backend, closed: Cancel) -> None:
        """`closed` is set when the dialog closes, and ends any test."""
        super().__init__()
        self._backend = backend
        self._closed = closed
        # What the person has changed on this page, by the tool's name.
        self._off: dict[str, bool] = {}
        self._allowed: dict[str, bool] = {}
        self._newest = Newest()
        self._cards = column(label("Looking for tools…", "muted"), gap=6)
        self.web_form = WebForm(backend, closed)
        self.web_form.changed.connect(self._look)
        heading = row(
            Line("The model is not told of a tool that is off.", "muted"),
            button("Open the tools folder", self._open_folder, "link"),
            button("Look again", self._look, "link"),
        )
        body = column(
            self.web_form, heading, self._cards, STRETCH, gap=12, margins=(20, 18, 20, 14)
        )
        self.setLayout(column(scrolling(body)))

    def onto(self, settings: Settings) -> Settings:
        return replace(
            settings,
            tools_off=_changed(settings.tools_off, self._off),
            tools_allowed=_changed(settings.tools_allowed, self._allowed),
            web=self.web_form.web,
        )

    def showEvent(self, event: QShowEvent) -> None:
        self._look()
        self.web_form.look_for_key()

    def _look(self) -> None:
        backend, settings = self._backend, self.onto(self._backend.settings)
        self._newest.next()
        run_in_background(
            self, lambda: backend.service.tools.list(settings), self._newest.only(self._show)
        )

    def _show(self, found: ToolList) -> None:
        clear(self._cards)
        for fault in found.broken:
            words = column(label("Not loaded", "caution"), paragraph(fault), gap=2)
            words.setContentsMargins(*CARD_MARGINS)
            self._cards.addWidget(frame(words, "alert"))
        for tool in found.tools:
            self._cards.addWidget(self._card(tool))

    def _card(self, tool: Listed) -> QFrame:
        name = tool.name
        switch = QCheckBox(
            literal(name if len(name) <= LONGEST_NAME else name[:LONGEST_NAME] + "…")
        )
        switch.setAccessibleName(f"Use {name}")
        switch.setChecked(not self._off.get(name, not tool.on))
        switch.toggled.connect(lambda on: self._off.update({name: not on}))
        reach = Line(
            f"{tool.kind} · {tool.reach_words}", "small" if tool.reach == "sandbox" else "warning"
        )
        below = column(paragraph(tool.description, "small"), gap=4, margins=INDENT)
        words = column(row(switch, reach, gap=10), below, STRETCH, gap=2)
        whole = row(margins=CARD_MARGINS)
        whole.addLayout(words, 1)
        card = frame(whole, "card")
        if tool.reach != "sandbox":
            whole.addWidget(self._consent(tool, switch))
        trial = Trial(card, name, self._closed, partial(self._test, name))
        whole.addWidget(trial.button)
        below.addWidget(trial.outcome)
        return card

    def _consent(self, tool: Listed, switch: QCheckBox) -> QComboBox:
        choice = _Choice()
        choice.setAccessibleName(f"Consent for {tool.name}")
        choice.addItems(["Ask each time", "Always allow"])
        choice.setCurrentIndex(self._allowed.get(tool.name, tool.always_allowed))
        choice.currentIndexChanged.connect(lambda at: self._allowed.update({tool.name: bool(at)}))
        choice.setEnabled(switch.isChecked())
        switch.toggled.connect(choice.setEnabled)
        return choice

    def _test(self, name: str) -> Test:
        backend, settings = self._backend, self.onto(self._backend.settings)
        return lambda cancel: backend.service.tools.test(name, cancel, settings)

    def _open_folder(self) -> None:
        backend = self._backend
        run_in_background(self, lambda: backend.service.tools.folder(), open_document)


def _changed(names: tuple[str, ...], changes: Mapping[str, bool]) -> tuple[str, ...]:
    return tuple(name for name, held in {**dict.fromkeys(names, True), **changes}.items() if held)
