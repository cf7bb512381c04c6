"""The small form before a preset runs: its folder and its parameters."""

import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QLabel, QLineEdit, QMenu, QWidget

from desktop_agent.cancel import Cancel, Progress
from desktop_agent.models.providers import check_model, destination
from desktop_agent.presets.format import Preset, beyond_sandbox
from desktop_agent.problems import Problem
from desktop_agent.runs.tasks import Launch
from desktop_agent.settings import Settings
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import Newest, run_in_background
from desktop_agent_ui.controls import button, paragraph
from desktop_agent_ui.presets.dialog_base import Form, PresetDialog
from desktop_agent_ui.presets.value_fields import ValueFields, add_folder_field, folder_in

TEXT_SHOWN = 500


class RunForm(PresetDialog):
    def __init__(
        self,
        parent: QWidget,
        backend: Backend,
        preset: Preset,
        folder: Path | None,
        values: Mapping[str, str],
        more: Mapping[str, Callable[[], object]],
        start: Callable[[Launch], object],
    ) -> None:
        super().__init__(parent, preset.name, "Run")
        self._backend = backend
        self._preset = preset
        self._start = start
        form = Form(top=4)
        self._folder = add_folder_field(form, str(folder or ""))
        self._values = ValueFields(form, self._folder, preset.parameters, values)
        text = " ".join(preset.text.split())
        if text:
            cut = "…" * (len(text) > TEXT_SHOWN)
            self.body.addWidget(paragraph(text[:TEXT_SHOWN] + cut, "muted"))
        self.body.addWidget(form)
        settings = backend.preset_settings(preset, folder)
        self.body.addWidget(how := paragraph(_how_it_runs(preset, settings), "small"))
        follow_folder(how, self._folder, backend, preset, partial(_how_it_runs, preset))
        if preset.is_verified:
            self.body.addWidget(paragraph(preset.verification, "small"))
        if risk := _risk(preset, settings):
            self.body.addWidget(paragraph(risk, "warning"))
        self.body.addStretch(1)
        menu = QMenu(self)
        for name, act in more.items():
            menu.addAction(name, partial(self._leave_for, act))
        self.buttons.insertWidget(0, others := button("More ▾", None, name="More"))
        others.setMenu(menu)
        (self._values.first_empty or self.agree).setFocus()

    def submit(self) -> None:
        backend, preset, folder = self._backend, self._preset, folder_in(self._folder)
        values = self._values.typed

        def launch(progress: Progress, cancel: Cancel) -> Launch:
            if folder is None:
                raise Problem("No folder is chosen.", "Choose the one to work on.")
            backend.service.check_folder(folder, preset.permissions.direct)
            ready = backend.service.presets.launch(preset.name, folder, values)
            if ready.needs_model:
                check_model(ready.settings.model)
            return ready

        self.attempt(launch, lambda ready: self._leave_for(partial(self._start, ready)))

    def _leave_for(self, act: Callable[[], object]) -> None:
        self.accept()
        act()


def who_sees(settings: Settings) -> str:
    if not settings.model.name:
        return "It needs a model, and none is chosen in Settings."
    is_full = settings.privacy == "full"
    sees = "values from your files" if is_full else "file and column names, but no values"
    return f"{settings.model.name} ({destination(settings.model)}) will see {sees}."


def follow_folder(
    line: QLabel,
    field: QLineEdit,
    backend: Backend,
    preset: Preset,
    words: Callable[[Settings], str],
) -> None:
    """Keep what `line` says true of the folder in `field`, since each has its own privacy."""
    newest = Newest()

    def look() -> None:
        folder = folder_in(field)

        def work() -> str:
            # A half-typed path names no folder yet, and may be slow to ask about.
            is_there = folder and os.path.isdir(os.path.expanduser(folder))
            return words(backend.preset_settings(preset, folder if is_there else None))

        newest.next()
        run_in_background(line, work, newest.only(line.setText))

    field.textChanged.connect(look)


def _how_it_runs(preset: Preset, settings: Settings) -> str:
    if preset.runs_script:
        script = "A verified script" if preset.is_verified else "A script that is not verified"
        closed = not (preset.permissions.network or preset.permissions.tools)
        return f"{script}. It uses no model{', and no data leaves this computer unasked' * closed}."
    first = "This first run makes a script, which later runs reuse. "
    return first * (preset.kind == "description") + who_sees(settings)


def _risk(preset: Preset, settings: Settings) -> str:
    risks = [f"It may {words}." for words in beyond_sandbox(preset.permissions.consent)]
    if preset.permissions.direct:
        risks.append("It works in the real folder, with no review and no undo.")
    elif settings.apply == "all":
        risks.append("It applies all its changes with no review.")
    return " ".join(risks)
