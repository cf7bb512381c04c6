"""Giving a preset a schedule, changing it and removing it."""

from collections.abc import Callable, Mapping
from datetime import datetime, time
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QTime
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QFormLayout,
    QLayout,
    QLineEdit,
    QTimeEdit,
    QWidget,
)

from desktop_agent.presets.format import Preset
from desktop_agent.presets.schedules import timing
from desktop_agent.presets.schedules.store import Schedule
from desktop_agent.presets.schedules.timing import Daily, Monthly, OnArrival, Weekly, When
from desktop_agent.problems import Problem
from desktop_agent_ui.background import run_in_background
from desktop_agent_ui.controls import (
    STRETCH,
    Line,
    button,
    column,
    drop_down,
    frame,
    label,
    paragraph,
    row,
    say,
    set_role,
)
from desktop_agent_ui.core import Core
from desktop_agent_ui.dialogs.messages import ask_for_folder, present

RHYTHMS = {
    "Daily": "Every day",
    "Weekly": "Every week",
    "Monthly": "Every month",
    "OnArrival": "When files arrive",
}
APPLY = {"new": "Only new files", "none": "Nothing", "all": "Everything"}
APPLY_HINTS = {
    "new": "Overwrites, moves and deletes wait for your review.",
    "none": "All changes wait for your review.",
    "all": "Files are overwritten, moved and deleted with no review.",
}
WIDTH = 470
USUAL = Weekly(time(8), 0)


def edit_schedule(parent: QWidget, core: Core, name: str, changed: Callable[[], object]) -> None:
    def show(found: tuple[Preset, Schedule | None]) -> None:
        dialog = ScheduleDialog(parent.window(), core, *found)
        dialog.accepted.connect(changed)
        present(dialog)

    run_in_background(
        parent, lambda: (core.service.presets.get(name), core.service.schedules.get(name)), show
    )


class ScheduleDialog(QDialog):
    def __init__(
        self, parent: QWidget, core: Core, preset: Preset, schedule: Schedule | None
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Schedule")
        self._core = core
        self._preset = preset
        when = schedule.when if schedule else USUAL
        at = USUAL.at if isinstance(when, OnArrival) else when.at
        days = {day: f"The {timing.day_name(day)}" for day in range(1, timing.LAST_DAY + 1)}
        self._form = QFormLayout(horizontalSpacing=18, verticalSpacing=9)
        self._form.setLabelAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)

        self._rhythm = self._choice("Run", RHYTHMS, type(when).__name__)
        weekday, day = getattr(when, "weekday", 0), getattr(when, "day", 1)
        self._weekday = self._choice("Weekday", dict(enumerate(timing.WEEKDAYS)), weekday)
        self._day = self._choice("Day", days, day)
        self._at = QTimeEdit(QTime(at.hour, at.minute))
        self._at.setDisplayFormat("HH:mm")
        self._at.setButtonSymbols(QTimeEdit.ButtonSymbols.NoButtons)
        self._add("Time", self._at)
        pattern = when.pattern if isinstance(when, OnArrival) and when.pattern != "*" else ""
        self._pattern = QLineEdit(pattern, placeholderText="Any file, or a pattern such as *.csv")
        self._add("Files", self._pattern)
        self._next = Line(role="small")
        self._form.addRow("", self._next)
        self._folder = QLineEdit(schedule.folder if schedule else preset.folder)
        self._folder.setAccessibleName("Folder")
        choose = button("Choose…", self._choose_folder)
        self._add("Folder", frame(row(self._folder, choose)))
        self._values = self._parameter_fields(schedule.values if schedule else {})
        self._apply = self._choice("Apply", APPLY, schedule.apply if schedule else "new")
        self._apply_hint = Line(role="small")
        self._form.addRow("", self._apply_hint)

        self._problem = paragraph(role="error")
        self._problem.hide()
        save, remove = button("Save", self._save, "primary"), button("Remove", self._remove)
        buttons = row(
            remove, STRETCH, button("Cancel", self.reject), save, margins=(24, 12, 24, 14)
        )
        self._buttons = frame(buttons, "footer")
        remove.setVisible(schedule is not None)
        about = label("It runs with this window closed, while the computer is on.", "muted")
        title = Line(f"Schedule “{preset.name}”", "title")
        for text in (title, self._problem):
            text.setFixedWidth(WIDTH)
        heading = column(title, about, gap=4)
        body = column(heading, self._form, self._problem, gap=16, margins=(24, 22, 24, 12))
        layout = column(body, self._buttons, gap=0)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)
        save.setDefault(True)
        for choice in (self._rhythm, self._weekday, self._day, self._apply):
            choice.currentIndexChanged.connect(self._explain)
        self._at.timeChanged.connect(self._explain)
        self._explain()

    @property
    def _when(self) -> When:
        at = time(self._at.time().hour(), self._at.time().minute())
        each: tuple[When, ...] = (
            Daily(at),
            Weekly(at, self._weekday.currentData()),
            Monthly(at, self._day.currentData()),
            OnArrival(self._pattern.text().strip() or "*"),
        )
        return each[self._rhythm.currentIndex()]

    def _add(self, name: str, field: QWidget) -> None:
        field.setAccessibleName(name)
        title = label(name)
        title.setMinimumHeight(field.sizeHint().height())
        self._form.addRow(title, field)

    def _choice(self, name: str, options: Mapping[Any, str], chosen: object) -> QComboBox:
        field = drop_down(name)
        for option, text in options.items():
            field.addItem(text, option)
        field.setCurrentIndex(field.findData(chosen))
        self._add(name, field)
        return field

    def _parameter_fields(self, saved: Mapping[str, str]) -> dict[str, Callable[[], str]]:
        texts: dict[str, Callable[[], str]] = {}
        for parameter in self._preset.parameters:
            value = saved.get(parameter.name, parameter.default)
            if parameter.type == "choice":
                options = {choice: choice for choice in parameter.choices}
                texts[parameter.name] = self._choice(parameter.title, options, value).currentText
            else:
                self._add(parameter.title, field := QLineEdit(value))
                texts[parameter.name] = field.text
        return texts

    def _explain(self) -> None:
        when, apply = self._when, self._apply.currentData()
        self._form.setRowVisible(self._weekday, isinstance(when, Weekly))
        self._form.setRowVisible(self._day, isinstance(when, Monthly))
        self._form.setRowVisible(self._at, not isinstance(when, OnArrival))
        self._form.setRowVisible(self._pattern, isinstance(when, OnArrival))
        if isinstance(when, OnArrival):
            self._next.setText("A minute or two after they have stopped growing.")
        else:
            self._next.setText(f"Next: {timing.moment_name(timing.next_due(when, datetime.now()))}")
        self._apply_hint.setText(APPLY_HINTS[apply])
        set_role(self._apply_hint, "warning" if apply == "all" else "small")

    def _choose_folder(self) -> None:
        start = Path(self._folder.text()) if self._folder.text() else None
        ask_for_folder(self, start, lambda folder: self._folder.setText(str(folder)))

    def _save(self) -> None:
        core, preset, when, apply = self._core, self._preset, self._when, self._apply.currentData()
        if not self._folder.text().strip():
            say(self._problem, "Choose the folder that it works on.")
            return
        folder = Path(self._folder.text())
        typed = {p: self._values[p.name]() for p in preset.parameters}
        # What is left at its default goes on following the preset.
        values = {p.name: text for p, text in typed.items() if text != p.default or not text}
        self._do(
            lambda: core.service.schedules.set(
                preset.name, when, datetime.now(), folder, values, apply
            )
        )

    def _remove(self) -> None:
        core, name = self._core, self._preset.name
        self._do(lambda: core.service.schedules.remove(name))

    def _do(self, work: Callable[[], object]) -> None:
        def failed(problem: Problem) -> None:
            say(self._problem, str(problem))

        self._buttons.setEnabled(False)
        run_in_background(
            self, work, lambda _: self.accept(), failed, lambda: self._buttons.setEnabled(True)
        )
