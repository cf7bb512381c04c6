"""Giving a preset a schedule, changing it and removing it."""

from collections.abc import Callable
from datetime import datetime, time

from PySide6.QtCore import QTime
from PySide6.QtWidgets import QTimeEdit, QWidget

from desktop_agent.presets.format import Preset
from desktop_agent.presets.schedules import timing
from desktop_agent.presets.schedules.store import Schedule
from desktop_agent.presets.schedules.timing import Daily, Monthly, OnArrival, Weekly, When
from desktop_agent.problems import Problem
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import run_in_background
from desktop_agent_ui.controls import Line, button, paragraph, set_role
from desktop_agent_ui.messages import present
from desktop_agent_ui.presets.dialog_base import Form, PresetDialog
from desktop_agent_ui.presets.value_fields import ValueFields, add_folder_field, folder_in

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
    "all": "Files are overwritten, moved and deleted with no review, unless there is a warning.",
}
USUAL = Weekly(time(8), 0)


def edit_schedule(
    parent: QWidget, backend: Backend, name: str, changed: Callable[[], object]
) -> None:
    def show(found: tuple[Preset, Schedule | None]) -> None:
        dialog = ScheduleDialog(parent.window(), backend, *found)
        dialog.accepted.connect(changed)
        present(dialog)

    run_in_background(
        parent,
        lambda: (backend.service.presets.get(name), backend.service.schedules.get(name)),
        show,
    )


class ScheduleDialog(PresetDialog):
    def __init__(
        self, parent: QWidget, backend: Backend, preset: Preset, schedule: Schedule | None
    ) -> None:
        super().__init__(parent, f"Schedule “{preset.name}”", "Save")
        self._backend = backend
        self._preset = preset
        when = schedule.when if schedule else USUAL
        at = USUAL.at if isinstance(when, OnArrival) else when.at
        days = {day: f"The {timing.day_name(day)}" for day in range(1, timing.LAST_DAY + 1)}
        form = self._form = Form(top=4)
        self._rhythm = form.choice("Run", type(when).__name__, RHYTHMS)
        weekday, day = getattr(when, "weekday", 0), getattr(when, "day", 1)
        self._weekday = form.choice("Weekday", weekday, dict(enumerate(timing.WEEKDAYS)))
        self._day = form.choice("Day", day, days)
        self._at = form.field("Time", QTimeEdit(QTime(at.hour, at.minute)))
        self._at.setDisplayFormat("HH:mm")
        self._at.setButtonSymbols(QTimeEdit.ButtonSymbols.NoButtons)
        pattern = when.pattern if isinstance(when, OnArrival) and when.pattern != "*" else ""
        self._pattern = form.text("Files", pattern, "Any file, or a pattern such as *.csv")
        self._next = Line(role="small")
        form.add("", self._next)
        self._folder = add_folder_field(form, schedule.folder if schedule else preset.folder)
        saved = schedule.values if schedule else {}
        self._values = ValueFields(form, self._folder, preset.parameters, saved)
        self._apply = form.choice("Apply", schedule.apply if schedule else "new", APPLY)
        self._apply_hint = Line(role="small")
        form.add("", self._apply_hint)
        about = paragraph("It runs with this window closed, while the computer is on.", "muted")
        self.body.addWidget(about)
        self.body.addWidget(form)
        self.body.addStretch(1)
        if schedule:
            self.buttons.insertWidget(0, button("Remove", self._remove))
        for choice in (self._rhythm, self._weekday, self._day, self._apply):
            choice.currentIndexChanged.connect(self._explain)
        self._at.timeChanged.connect(self._explain)
        self._explain()
        self._rhythm.setFocus()

    def submit(self) -> None:
        backend, preset, when, apply = (
            self._backend,
            self._preset,
            self._when,
            self._apply.currentData(),
        )
        if (folder := folder_in(self._folder)) is None:
            self.refuse(Problem("Choose the folder that it works on."))
            return
        defaults = {each.name: each.default for each in preset.parameters}
        # What is left at its default goes on following the preset.
        values = {
            n: text for n, text in self._values.typed.items() if text != defaults[n] or not text
        }
        self.attempt(
            lambda *_: backend.service.schedules.set(
                preset.name, when, datetime.now(), folder, values, apply
            ),
            lambda _: self.accept(),
        )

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

    def _explain(self) -> None:
        when, apply = self._when, self._apply.currentData()
        self._form.show_row(self._weekday, isinstance(when, Weekly))
        self._form.show_row(self._day, isinstance(when, Monthly))
        self._form.show_row(self._at, not isinstance(when, OnArrival))
        self._form.show_row(self._pattern, isinstance(when, OnArrival))
        if isinstance(when, OnArrival):
            self._next.setText("A minute or two after they have stopped growing.")
        else:
            self._next.setText(f"Next: {timing.moment_name(timing.next_due(when, datetime.now()))}")
        self._apply_hint.setText(APPLY_HINTS[apply])
        set_role(self._apply_hint, "warning" if apply == "all" else "small")
        if self.isVisible():
            self.fit()

    def _remove(self) -> None:
        backend, name = self._backend, self._preset.name
        self.attempt(lambda *_: backend.service.schedules.remove(name), lambda _: self.accept())
