"""Repair and Change: ask a model for a new version, see its diff and trial, and take it or not."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from desktop_agent.cancel import Cancel, Progress
from desktop_agent.presets.format import Preset
from desktop_agent.scripts.proposals import Proposal
from desktop_agent.tools.person import Person
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.controls import clear, label, paragraph
from desktop_agent_ui.presets.dialog_base import Form, PresetDialog, text_box
from desktop_agent_ui.presets.run_form import follow_folder, who_sees
from desktop_agent_ui.presets.trial import allow_trial
from desktop_agent_ui.presets.value_fields import ValueFields, add_folder_field, folder_in
from desktop_agent_ui.views.code import CodeView

INTRODUCTIONS = {
    "Repair": "A model gets the script and what went wrong, and proposes a change.",
    "Change": "Say what is to be different, and a model proposes a change.",
}
THEN = "The app tries it on a copy of the folder, and you see it before anything is saved."
CAUTION = (
    "It ran to the end, but there is no earlier result to hold it to. Run it, check its figures, "
    "and then choose More > Verify in its form. The former version is kept."
)

Propose = Callable[[Progress, Cancel, Person], Proposal]


class ProposalDialog(PresetDialog):
    """A dialog that first asks for a proposal, and then shows it."""

    def __init__(
        self, parent: QWidget, backend: Backend, preset: Preset, folder: Path | None, verb: str
    ) -> None:
        super().__init__(parent, f"{verb} “{preset.name}”", "Propose a change", width=720)
        self._backend = backend
        self._preset = preset
        self._proposal: Proposal | None = None
        self.body.addWidget(paragraph(f"{INTRODUCTIONS[verb]} {THEN}"))
        self._sees = paragraph(who_sees(backend.preset_settings(preset, folder)), "small")
        self.body.addWidget(self._sees)

    def request(self) -> Propose:
        """The call that makes the proposal, with what has been typed."""
        raise NotImplementedError

    def submit(self) -> None:
        backend, proposal = self._backend, self._proposal
        if proposal:
            self.attempt(
                lambda *_: backend.service.presets.accept(proposal), lambda _: self.accept()
            )
        else:
            allow_trial(self, self._preset, partial(self._propose, self.request()))

    def _propose(self, propose: Propose, person: Person) -> None:
        self.attempt(lambda progress, cancel: propose(progress, cancel, person), self._show)

    def _show(self, proposal: Proposal) -> None:
        self._proposal = proposal
        clear(self.body)
        is_script = proposal.preset.runs_script
        change, trial = CodeView("The change", 14), CodeView("The trial", 10)
        if proposal.fault:
            self.body.addWidget(paragraph(proposal.fault, "muted"))
        for part in (
            label("The change", "section"),
            change,
            label("Its trial on a copy of the folder", "section"),
            trial,
        ):
            self.body.addWidget(part)
        if is_script:
            self.body.addWidget(paragraph(CAUTION, "small"))
        change.show_diff(proposal.diff or "The script stays as it is, for the new shape.")
        trial.show_text(proposal.trial)
        self.agree.setText("Use this script" if is_script else "Use this text")
        self.agree.setDefault(False)
        # The new parts are laid out by then.
        QTimer.singleShot(0, self, self.fit)


class RepairDialog(ProposalDialog):
    """For a script that has failed on this folder, with these values."""

    def __init__(
        self,
        parent: QWidget,
        backend: Backend,
        preset: Preset,
        folder: Path,
        values: Mapping[str, str],
    ) -> None:
        super().__init__(parent, backend, preset, folder, "Repair")
        self._asked = preset.name, folder, values

    def request(self) -> Propose:
        backend, asked = self._backend, self._asked
        return lambda *how: backend.service.presets.repair(*asked, *how)


class ChangeDialog(ProposalDialog):
    """For a change to any preset, in the person's own words."""

    def __init__(
        self, parent: QWidget, backend: Backend, preset: Preset, folder: Path | None
    ) -> None:
        super().__init__(parent, backend, preset, folder, "Change")
        form = Form(top=4)
        example = "Also show each region's share of the total"
        self._words = form.field("What to change", text_box("", example, height=84))
        self._folder = add_folder_field(form, str(folder or ""))
        follow_folder(self._sees, self._folder, backend, preset, who_sees)
        self._values = ValueFields(form, self._folder, preset.parameters, {})
        self.body.insertWidget(1, form)
        self._words.setFocus()

    def request(self) -> Propose:
        backend, words = self._backend, self._words.toPlainText()
        asked = self._preset.name, words, folder_in(self._folder), self._values.typed
        return lambda *how: backend.service.presets.change(*asked, *how)
