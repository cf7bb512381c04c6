"""Saving a run as a preset, writing a new one, and editing one."""

from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QTabWidget, QWidget

from desktop_agent.cancel import Cancel, Progress
from desktop_agent.presets.format import Kind, Preset
from desktop_agent.presets.parameters import with_places
from desktop_agent.problems import Problem
from desktop_agent.tools.person import NOBODY, Person
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.controls import column, frame, paragraph
from desktop_agent_ui.presets.dialog_base import Form, PresetDialog, text_box
from desktop_agent_ui.presets.options import Options
from desktop_agent_ui.presets.parameter_rows import ParameterRows
from desktop_agent_ui.presets.trial import allow_trial

KINDS: dict[Kind, str] = {
    "script": "Script: the same code each time, with no model",
    "task": "Task: ask the model each time",
    "description": "Description: ask the model once, then reuse its script",
}
IN_TEXT = "Write {name} in the text where a parameter's value goes."
IN_SCRIPT = 'The script gets each parameter as params["name"].'
TO_VERIFY = (
    "The steps run again in a fresh sandbox, and are saved only if they give the same results, "
    "and follow a copy with other amounts and the next period's data. "
    "To make a constant a parameter, add it with the value that this run used: the model then "
    "rewrites the script."
)
EDITED = "A script that you change is no longer marked as verified. The former one is kept."


class PresetEditor(PresetDialog):
    """A preset's form. It saves `run`, or else edits `preset`, which is new if unnamed."""

    def __init__(
        self,
        parent: QWidget,
        backend: Backend,
        preset: Preset,
        saved: Callable[[Preset], object],
        tools: Sequence[str],
        run: str = "",
    ) -> None:
        title = "Save as preset" if run else "Edit preset" if preset.name else "New preset"
        super().__init__(parent, title, "Save", width=660)
        self._backend = backend
        self._before = preset
        self._saved = saved
        self._run = run
        general = Form(top=16)
        self._name = general.field("Name", QLineEdit(preset.name))
        self._name.selectAll()
        kinds = {kind: text for kind, text in KINDS.items() if self._offers(kind)}
        self._kind = general.choice("Keep as", preset.kind, kinds)
        self._text = general.field("Text", text_box(preset.text, "What is to be done", height=104))
        self._parameters = general.field("Parameters", ParameterRows(preset.parameters))
        self._hint = paragraph(role="small")
        self._options = Options(preset, backend.settings, tools)
        self._code = text_box(preset.code, role="code")
        self._code.setAccessibleName("Script")
        self._code.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        tabs = QTabWidget()
        tabs.addTab(frame(column(general, self._hint)), "General")
        tabs.addTab(self._options, "Options")
        if preset.code:
            page = column(self._code, paragraph(EDITED, "small"), margins=(0, 16, 0, 0))
            tabs.addTab(frame(page), "Script")
        self.body.addWidget(tabs)
        self._kind.currentIndexChanged.connect(self._explain)
        self._explain()
        self._name.setFocus()

    def submit(self) -> None:
        backend, former, run = self._backend, self._before.name, self._run
        try:
            preset = self._edited()
        except Problem as problem:
            self.refuse(problem)
            return

        def save(person: Person, progress: Progress, cancel: Cancel) -> Preset:
            presets = backend.service.presets
            if run and preset.kind == "script":
                return presets.add_script(run, preset, progress, cancel, person)
            if former and not run:
                presets.update(former, preset)
            else:
                presets.add(preset, run)
            return preset

        def start(person: Person) -> None:
            self.attempt(partial(save, person), self._finish)

        if run and preset.kind == "script":
            allow_trial(self, preset, start)
        else:
            start(NOBODY)

    def _edited(self) -> Preset:
        text, parameters = self._text.toPlainText(), self._parameters.parameters()
        edited = self._code.document().isModified()
        preset = replace(
            self._before,
            name=" ".join(self._name.text().split()),
            kind=self._kind.currentData(),
            text=with_places(text, parameters) if self._run else text,
            parameters=parameters,
            code=self._code.toPlainText() if edited else self._before.code,
        )
        return self._options.put_into(preset)

    def _offers(self, kind: Kind) -> bool:
        if self._run:
            return kind != "description"
        return kind != "script" or bool(self._before.code)

    def _explain(self) -> None:
        script = self._kind.currentData() == "script"
        self._hint.setText(IN_TEXT if not script else TO_VERIFY if self._run else IN_SCRIPT)
        self.agree.setText("Verify and save" if script and self._run else "Save")

    def _finish(self, preset: Preset) -> None:
        self.accept()
        self._saved(preset)
