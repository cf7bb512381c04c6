"""The models that the app runs itself."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QFrame, QRadioButton

from desktop_agent.events import Working
from desktop_agent.models.catalogue import GB, OFFERS, Offer, fits, offer_named, recommended
from desktop_agent.models.providers import BUILT_IN, is_model_file
from desktop_agent.problems import Problem
from desktop_agent.settings import ModelChoice, Places
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import Newest, run_in_background
from desktop_agent_ui.controls import (
    STRETCH,
    Line,
    ProgressLine,
    button,
    column,
    frame,
    label,
    paragraph,
    row,
    say,
    set_role,
)
from desktop_agent_ui.messages import ask_for_file, confirm
from desktop_agent_ui.models.downloading import Download
from desktop_agent_ui.models.source import SourcePage

# Where a radio button's text starts.
INDENT = 25


class _State(NamedTuple):
    downloaded: bool = False
    part_bytes: int = 0
    recommended: bool = False
    fits: bool = True


def _survey(places: Places, chosen: str) -> tuple[dict[Offer, _State], Offer | None]:
    """Each offer's state, and the offer that the chosen name means."""
    states = {
        offer: _State(
            offer.path(places).is_file(),
            sum(part.stat().st_size for part in offer.parts(places)),
            offer == recommended(),
            fits(offer),
        )
        for offer in OFFERS
    }
    named = next((offer for offer in OFFERS if offer.model_name == chosen), None)
    return states, offer_named(chosen, places) if chosen == BUILT_IN else named


class _OfferCard(QFrame):
    removal_wanted = Signal()

    def __init__(self, offer: Offer, download: Download) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._offer = offer
        self._download = download
        self.radio = QRadioButton(offer.label)
        self._mark = label()
        self._get = button("", partial(download.start, offer), name=f"Download {offer.label}")
        self._cancel = button("Cancel", download.cancel, name="Cancel the download")
        self._remove = button("Remove", self.removal_wanted.emit, "link", f"Remove {offer.label}")
        self._progress = ProgressLine()
        facts = paragraph(f"{offer.summary}\n{offer.terms}", "small")
        words = column(
            row(self.radio, self._mark, STRETCH),
            column(facts, self._progress, gap=4, margins=(INDENT, 0, 0, 0)),
            gap=2,
        )
        layout = row(words, self._remove, self._get, self._cancel, margins=(12, 9, 12, 9))
        layout.setStretch(0, 1)
        self.setLayout(layout)
        download.progressed.connect(self._show_progress)

    def show_state(self, state: _State) -> None:
        coming = self._download.offer == self._offer
        left = self._offer.gigabytes - state.part_bytes / GB
        self.radio.setEnabled(state.downloaded or coming)
        self._get.setText(f"{'Resume' if state.part_bytes else 'Download'} {max(left, 0.1):.1f} GB")
        self._get.setVisible(not (state.downloaded or coming))
        self._get.setEnabled(self._download.offer is None)
        set_role(self._get, "primary" if state.recommended else "")
        self._cancel.setVisible(coming)
        self._remove.setVisible(not coming and bool(state.downloaded or state.part_bytes))
        set_role(self._mark, "good" if state.fits else "caution")
        mark = "Recommended" if state.recommended else ""
        say(self._mark, mark if state.fits else "Too large for this computer")
        self._show_progress()

    def _show_progress(self) -> None:
        report = self._download.report if self._download.offer == self._offer else Working("")
        self._progress.report(report.text, report.fraction)


class BuiltInPage(SourcePage):
    def __init__(self, backend: Backend, before: ModelChoice) -> None:
        super().__init__()
        self._backend = backend
        self._before = before
        self._download = Download.of(backend)
        self._newest = Newest()
        self._cards = {offer: _OfferCard(offer, self._download) for offer in OFFERS}
        self._file = before.name if is_model_file(before) else ""
        self._own = QRadioButton("A file of your own")
        self._own.setChecked(bool(self._file))
        self._own.setEnabled(bool(self._file))
        self._file_name = Line(Path(self._file).name, "small")
        self._problem = paragraph(role="error")
        self._group = QButtonGroup(self)
        self._group.addButton(self._own)
        for offer, card in self._cards.items():
            self._group.addButton(card.radio)
            card.removal_wanted.connect(partial(self._ask_to_remove, offer))
            card.show_state(_State())
        self._group.buttonToggled.connect(self.changed)
        browse = button("Choose a .gguf file…", self._browse, "link")
        own = frame(row(self._own, self._file_name, browse, margins=(12, 9, 12, 9)), "card")
        about = "No account is needed. After one download from Hugging Face, it works offline."
        self.setLayout(column(paragraph(about, "muted"), *self._cards.values(), self._problem, own))
        self._download.turned.connect(self._look)
        self._look()

    @property
    def model(self) -> ModelChoice:
        if self._own.isChecked():
            return ModelChoice(self._file)
        for offer, card in self._cards.items():
            if card.radio.isChecked() and card.radio.isEnabled():
                return ModelChoice(offer.model_name)
        raise Problem("Download a model, or choose a file.")

    @property
    def is_blank(self) -> bool:
        checked = self._group.checkedButton()
        return not (checked and checked.isEnabled())

    def _look(self) -> None:
        backend, chosen = self._backend, self._before.name
        say(self._problem, str(self._download.problem or ""))
        if self._download.offer:
            self._cards[self._download.offer].radio.setChecked(True)
        self._newest.next()
        show = self._newest.only(self._show)
        run_in_background(self, lambda: _survey(backend.service.places, chosen), show)

    def _show(self, survey: tuple[dict[Offer, _State], Offer | None]) -> None:
        states, chosen = survey
        for offer, state in states.items():
            self._cards[offer].show_state(state)
        usable = [offer for offer in (chosen, *OFFERS) if offer and states[offer].downloaded]
        if usable and self.is_blank:
            self._cards[usable[0]].radio.setChecked(True)
        self.changed.emit()

    def _ask_to_remove(self, offer: Offer) -> None:
        backend = self._backend
        confirm(
            self,
            f"Remove {offer.label}?",
            "This frees its space on the disk. You can download it again.",
            "Remove",
            lambda: run_in_background(
                self, lambda: backend.service.models.remove(offer), always=self._look
            ),
        )

    def _browse(self) -> None:
        ask_for_file(self, "Choose a model", self._file, "GGUF models (*.gguf)", self._use_file)

    def _use_file(self, file: Path) -> None:
        # Under any other name it would be taken for a provider's model.
        if not is_model_file(ModelChoice(str(file))):
            say(self._problem, "Choose a file whose name ends in .gguf.")
            return
        self._file = str(file)
        self._file_name.setText(file.name)
        self._own.setEnabled(True)
        self._own.setChecked(True)
        self.changed.emit()
