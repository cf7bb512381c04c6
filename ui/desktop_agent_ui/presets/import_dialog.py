"""What a preset from elsewhere holds and asks for, shown before it is added."""

from PySide6.QtWidgets import QWidget

from desktop_agent.presets.format import Preset, consents
from desktop_agent.presets.schedules.store import summary_line
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.controls import STRETCH, column, frame, label, paragraph, scrolling
from desktop_agent_ui.presets.dialog_base import PresetDialog
from desktop_agent_ui.views.code import CodeView


class ImportDialog(PresetDialog):
    def __init__(self, parent: QWidget, backend: Backend, preset: Preset) -> None:
        super().__init__(parent, f"Import “{preset.name}”?", "Import", width=680)
        self._backend = backend
        self._preset = preset
        self.agree.setDefault(False)
        if asked := consents(preset):
            lines = "\n".join(f"•  {words[:300]}" for words in asked)
            box = column(
                paragraph("It asks to", "strong"),
                paragraph(lines),
                paragraph("Importing grants none of this. You can choose it later, under Edit."),
                gap=5,
                margins=(16, 12, 16, 12),
            )
            self.body.addWidget(frame(box, "alert"))
        contents = column(paragraph(preset.text.strip() or summary_line(preset)))
        values = [f"{p.name} = {p.default or '(to be given)'}" for p in preset.parameters]
        sections = [("Parameters", "\n".join(values)), ("Script", preset.code)]
        for name, code in [*sections, *(("Check", check) for check in preset.checks)]:
            if code:
                contents.addWidget(label(name, "section"))
                contents.addWidget(view := CodeView(name, most_lines=400))
                view.show_code(code, "python")
        area = scrolling(column(contents, STRETCH))
        area.setMinimumHeight(300 if preset.code or preset.checks else 140)
        self.body.addWidget(area, 1)

    def submit(self) -> None:
        backend, preset = self._backend, self._preset
        self.attempt(lambda *_: backend.service.presets.adopt(preset), lambda _: self.accept())
