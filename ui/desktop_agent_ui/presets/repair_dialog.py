"""Repair: ask a model for a change, see its diff, and take it or leave it."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from desktop_agent.cancel import Cancel, Progress
from desktop_agent.presets.format import Preset
from desktop_agent.scripts.repair import Repair
from desktop_agent.tools.person import Person
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.controls import clear, label, paragraph
from desktop_agent_ui.presets.dialog_base import PresetDialog
from desktop_agent_ui.presets.run_form import who_sees
from desktop_agent_ui.presets.trial import allow_trial
from desktop_agent_ui.views.code import CodeView

INTRODUCTION = (
    "A model gets the script and what went wrong, and proposes a change. The app tries it on a "
    "copy of the folder, and you see it before anything is saved."
)
CAUTION = (
    "It ran to the end, but there is no earlier result to hold it to. Run it, check its figures, "
    "and then choose More > Verify in its form. The former version is kept."
)


class RepairDialog(PresetDialog):
    def __init__(
        self,
        parent: QWidget,
        backend: Backend,
        preset: Preset,
        folder: Path,
        values: Mapping[str, str],
    ) -> None:
        super().__init__(parent, f"Repair “{preset.name}”", "Propose a change", width=720)
        self._backend = backend
        self._preset = preset
        self._asked = preset.name, folder, values
        self._proposal: Repair | None = None
        self.body.addWidget(paragraph(INTRODUCTION))
        self.body.addWidget(paragraph(who_sees(backend.preset_settings(preset, folder)), "small"))

    def submit(self) -> None:
        backend, proposal = self._backend, self._proposal
        if proposal:
            self.attempt(
                lambda *_: backend.service.presets.accept(proposal), lambda _: self.accept()
            )
        else:
            allow_trial(self, self._preset, self._propose)

    def _propose(self, person: Person) -> None:
        backend, asked = self._backend, self._asked

        def propose(progress: Progress, cancel: Cancel) -> Repair:
            return backend.service.presets.repair(*asked, progress, cancel, person)

        self.attempt(propose, self._show)

    def _show(self, proposal: Repair) -> None:
        self._proposal = proposal
        clear(self.body)
        change, trial = CodeView("The change", 14), CodeView("The trial", 6)
        for part in (
            paragraph(proposal.fault, "muted"),
            label("The change", "section"),
            change,
            label("Its trial on a copy of the folder", "section"),
            trial,
            paragraph(CAUTION, "small"),
        ):
            self.body.addWidget(part)
        change.show_diff(proposal.diff or "The script stays as it is, for the new shape.")
        trial.show_text(proposal.trial)
        self.agree.setText("Use this script")
        self.agree.setDefault(False)
        # The new parts are laid out by then.
        QTimer.singleShot(0, self, self.fit)
