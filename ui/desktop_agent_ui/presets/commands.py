"""What the window can do with a preset. It is imported after the first paint."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QDialog

from desktop_agent.events import RunEnded, ScriptUse, StepFinished
from desktop_agent.history.transcript import ShownBy
from desktop_agent.presets.format import Preset
from desktop_agent_ui.background import run_in_background
from desktop_agent_ui.messages import (
    ask_for_file,
    ask_where_to_save,
    confirm,
    present,
    tell,
)
from desktop_agent_ui.presets.editor import PresetEditor
from desktop_agent_ui.presets.import_dialog import ImportDialog
from desktop_agent_ui.presets.notes_dialog import NotesDialog
from desktop_agent_ui.presets.proposal_dialog import ChangeDialog, RepairDialog
from desktop_agent_ui.presets.run_form import RunForm
from desktop_agent_ui.presets.schedule_dialog import edit_schedule
from desktop_agent_ui.presets.trial import VerifyDialog
from desktop_agent_ui.window import Window

if TYPE_CHECKING:
    from desktop_agent.service.pages import Page

NEEDS_PRESET = (
    "A pinned chart or table goes on a preset's page, which shows it afresh each time that "
    "the preset runs."
)


class PresetCommands(QObject):
    """The actions behind the Presets menu, the sidebar's list and a preset's form."""

    changed = Signal()

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window = window
        self._backend = window.backend

    def for_preset(self, name: str) -> dict[str, Callable[[], object]]:
        return {
            "Show Its Page": partial(self.show_page, name),
            "Edit…": partial(self._with, name, self._edit),
            "Change in Words…": partial(self._with, name, self._change_in_words),
            "Duplicate": partial(self._duplicate, name),
            "Schedule…": partial(
                edit_schedule, self._window, self._backend, name, self.changed.emit
            ),
            "Export…": partial(self._export, name),
            "Delete…": partial(self.delete, name),
        }

    def open(self, name: str) -> None:
        """Its page, if anything is pinned there, and otherwise the form that runs it."""
        run_in_background(
            self,
            lambda: self._backend.service.presets.has_pins(name),
            lambda pinned: self.show_page(name) if pinned else self.run(name),
        )

    def show_page(self, name: str) -> None:
        def show(page: "Page") -> None:
            from desktop_agent_ui.presets.page import PresetPage

            present(PresetPage(self._window, page, partial(self.run, name)))

        run_in_background(self, lambda: self._backend.service.pages.page(name), show)

    def pin(self, run: str, shown: ShownBy) -> None:
        """A task that is no preset yet is saved as one first."""
        backend = self._backend

        def pin_to(name: str) -> None:
            run_in_background(
                self,
                lambda: backend.service.pages.pin(name, run, shown.step, shown.place),
                lambda _: self.show_page(name),
            )

        def found(name: str) -> None:
            if name:
                pin_to(name)
            elif self._window.task.running:
                tell(self, "This task is running", "Wait for it to end, and pin this then.")
            else:
                save = partial(self.save_task, lambda preset: pin_to(preset.name))
                confirm(self, "Save this task as a preset?", NEEDS_PRESET, "Continue", save)

        run_in_background(self, lambda: backend.service.pages.preset_of(run), found)

    def run(self, name: str, folder: Path | None = None, values: Mapping[str, str] = {}) -> None:
        def show(preset: Preset) -> None:
            window, more = self._window, self.for_preset(name)
            if preset.runs_script and not (preset.is_verified and preset.record.tried):
                more["Verify…"] = partial(self._verify, preset)
            where = folder or self._folder_of(preset)
            present(RunForm(window, self._backend, preset, where, values, more, window.run_preset))

        self._with(name, show)

    def run_again(self, use: ScriptUse) -> None:
        self.run(use.preset, self._window.task.folder, use.values)

    def repair(self, use: ScriptUse) -> None:
        window, folder = self._window, self._window.task.folder
        assert folder

        def show(preset: Preset) -> None:
            dialog = RepairDialog(window, self._backend, preset, folder, use.values)
            dialog.accepted.connect(lambda: self.run(use.preset, folder, use.values))
            self._present(dialog)

        self._with(use.preset, show)

    def save_task(self, then: Callable[[Preset], object] | None = None) -> None:
        task, backend = self._window.task, self._backend
        endings = [(each.run, each.event) for each in task.log if isinstance(each.event, RunEnded)]
        done = [run for run, ending in endings if ending.outcome == "completed"]
        run = done[-1] if done else task.runs[-1][0]
        has_steps = any(isinstance(each.event, StepFinished) for each in task.log)

        def show(draft: Preset) -> None:
            draft = replace(draft, kind="script" if done and has_steps else "task")
            self._edit(draft, then or saved, run)

        def saved(preset: Preset) -> None:
            if preset.is_verified:
                text = f"{preset.verification}\n\n“{preset.name}” now runs with no model."
                tell(self, "Verified and saved", text)

        run_in_background(self, lambda: backend.service.presets.draft(run), show)

    def new(self) -> None:
        self._edit(Preset(""))

    def import_file(self) -> None:
        backend = self._backend

        def read(file: Path) -> None:
            run_in_background(
                self,
                lambda: backend.service.presets.read(file),
                lambda preset: self._present(ImportDialog(self._window, backend, preset)),
            )

        ask_for_file(self._window, "Import a preset", "", "Presets (*.yaml *.yml)", read)

    def delete(self, name: str) -> None:
        text = f"“{name}” is removed, with its schedule. Its past runs stay in the history."
        delete = partial(self._change, lambda: self._backend.service.presets.delete(name))
        confirm(self, "Delete this preset?", text, "Delete", delete)

    def edit_notes(self) -> None:
        if folder := self._window.task.folder:
            present(NotesDialog(self._window, self._backend, folder))
        else:
            self._window.browse()

    def _edit(
        self, preset: Preset, saved: Callable[[Preset], object] = lambda preset: None, run: str = ""
    ) -> None:
        window, backend = self._window, self._backend
        run_in_background(
            self,
            lambda: backend.service.presets.outside_tools(preset),
            lambda tools: self._present(PresetEditor(window, backend, preset, saved, tools, run)),
        )

    def _verify(self, preset: Preset) -> None:
        def verified(preset: Preset) -> None:
            tell(self, "Verified", preset.verification)

        self._present(VerifyDialog(self._window, self._backend, preset, verified))

    def _change_in_words(self, preset: Preset) -> None:
        self._present(ChangeDialog(self._window, self._backend, preset, self._folder_of(preset)))

    def _folder_of(self, preset: Preset) -> Path | None:
        return Path(preset.folder) if preset.folder else self._window.task.folder

    def _duplicate(self, name: str) -> None:
        self._change(lambda: self._backend.service.presets.duplicate(name))

    def _export(self, name: str) -> None:
        def write(file: Path) -> None:
            run_in_background(self, lambda: self._backend.service.presets.export(name, file))

        ask_where_to_save(self._window, name, {"Preset": "yaml"}, write)

    def _with(self, name: str, then: Callable[[Preset], object]) -> None:
        run_in_background(self, lambda: self._backend.service.presets.get(name), then)

    def _change(self, work: Callable[[], object]) -> None:
        run_in_background(self, work, always=self.changed.emit)

    def _present(self, dialog: QDialog) -> None:
        # Even a dialog that is cancelled may have left a task in the history.
        dialog.finished.connect(self.changed)
        present(dialog)
