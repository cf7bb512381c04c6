"""Settings. Each page shows its part of them, and gives that part back."""

from msgspec.structs import replace
from PySide6.QtWidgets import QCheckBox, QDialog, QTabWidget, QWidget

from desktop_agent.cancel import Cancel
from desktop_agent.policy import load_policy
from desktop_agent.problems import Problem
from desktop_agent.settings import ENGINE_NAMES, ENGINES, NewerSettings, Settings
from desktop_agent.tools.web.choices import checked_web
from desktop_agent_sandbox.protocol.text import file_size
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import run_in_background
from desktop_agent_ui.connections.page import ConnectionsPage
from desktop_agent_ui.controls import STRETCH, button, column, frame, label, paragraph, row, say
from desktop_agent_ui.messages import confirm, tell
from desktop_agent_ui.models.accounts import IN_MEMORY
from desktop_agent_ui.models.chooser import ModelChooser
from desktop_agent_ui.open_task import OpenTask
from desktop_agent_ui.tools.page import ToolsPage
from desktop_agent_ui.views.form import FormPage


class _LimitsPage(FormPage):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        limits, sandbox = settings.limits, settings.sandbox
        self._steps = self.number("Steps in a run", limits.max_steps, 1)
        self._step_retries = self.number("Retries of one step", limits.step_retries, 0)
        self._run_retries = self.number("Retries in a run", limits.run_retries, 0)
        self._timeout = self.number(
            "Time for one step", max(1, round(limits.step_timeout)), 1, "seconds"
        )
        self._cost = self.decimal("Cost of a run", limits.max_cost, 0, 1_000_000)
        self._cost.setPrefix("$")
        seconds = max(1, round(limits.query_seconds))
        self._query_seconds = self.number("Time for one query", seconds, 1, "seconds")
        self._query_rows = self.number("Rows from one query", limits.query_rows, 1)
        self._query_mb = self.number("Size of one query's result", limits.query_mb, 1, "MB")
        self._memory = self.number("Sandbox memory", sandbox.memory_mb, 256, "MB")
        self._disk = self.number("Sandbox disk", sandbox.disk_mb, 16, "MB")
        self._processes = self.number("Sandbox processes", sandbox.processes, 32)

    def onto(self, settings: Settings) -> Settings:
        limits = replace(
            settings.limits,
            max_steps=self._steps.value(),
            step_retries=self._step_retries.value(),
            run_retries=self._run_retries.value(),
            max_cost=self._cost.value(),
            step_timeout=float(self._timeout.value()),
            query_seconds=float(self._query_seconds.value()),
            query_rows=self._query_rows.value(),
            query_mb=self._query_mb.value(),
        )
        sandbox = replace(
            settings.sandbox,
            memory_mb=self._memory.value(),
            disk_mb=self._disk.value(),
            processes=self._processes.value(),
        )
        return replace(settings, limits=limits, sandbox=sandbox)


class _GeneralPage(FormPage):
    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        settings = backend.settings
        self._theme = self.choice(
            "Theme",
            settings.theme,
            {"system": "Same as the system", "light": "Light", "dark": "Dark"},
        )
        # A choice that was made on another system stays in the list.
        offered = (name for name in ENGINE_NAMES if name in (*ENGINES, settings.engine))
        engines = {"auto": "The first that works"} | {name: ENGINE_NAMES[name] for name in offered}
        self._engine = self.choice("Sandbox", settings.engine, engines)
        self._review = QCheckBox("Review new files too")
        self._review.setChecked(settings.apply == "none")
        self._review.setMinimumHeight(31)
        self.add("Review", row(self._review))
        self.add(
            "",
            paragraph(
                "Otherwise plain new files go into your folder when a run completes.", "small"
            ),
        )
        self._days = self.number("Keep Undo for", settings.undo_days, 1, "days")
        self._used = label("Measuring…", "muted")
        self.add(
            "Disk in use", row(self._used, button("Free…", self._ask_to_free), STRETCH, gap=14)
        )
        self.add(
            "",
            paragraph(
                "For Undo, and for changes that wait. Those that wait are never removed.", "small"
            ),
        )
        self._measure()

    def onto(self, settings: Settings) -> Settings:
        unreviewed = "all" if settings.apply == "all" else "new"
        return replace(
            settings,
            theme=self._theme.currentData(),
            engine=self._engine.currentData(),
            apply="none" if self._review.isChecked() else unreviewed,
            undo_days=self._days.value(),
        )

    def _measure(self) -> None:
        backend = self._backend
        run_in_background(
            self, lambda: file_size(backend.service.changes.disk_used()), self._used.setText
        )

    def _ask_to_free(self) -> None:
        backend = self._backend
        confirm(
            self,
            "Free this space?",
            "Files that were replaced or deleted can then no longer be brought back with "
            "Undo. Your folders, and changes that wait, stay as they are.",
            "Free",
            lambda: run_in_background(
                self, lambda: backend.service.changes.free(), always=self._measure
            ),
        )


class SettingsDialog(QDialog):
    def __init__(self, parent: QWidget, backend: Backend, task: OpenTask) -> None:
        super().__init__(parent)
        self.setWindowTitle("Settings")
        self._backend = backend
        self._window = parent
        self._task = task
        self._model, self._limits, self._general = (
            ModelChooser(backend, task.model),
            _LimitsPage(backend.settings),
            _GeneralPage(backend),
        )
        closed = Cancel()
        self.finished.connect(lambda: run_in_background(backend, closed.set))
        self._tools = ToolsPage(backend, closed)
        self.tabs = QTabWidget()
        self.tabs.addTab(self._model, "Model")
        self.tabs.addTab(self._limits, "Limits")
        self.tabs.addTab(self._general, "General")
        self.tabs.addTab(self._tools, "Tools")
        self.connections = ConnectionsPage(backend, closed)
        self.tabs.addTab(self.connections, "Connections")
        self._problem = paragraph(role="error")
        self._save = button("Save", self._check_and_save, "primary")
        buttons = row(
            self._problem,
            STRETCH,
            button("Cancel", self.reject),
            self._save,
            margins=(20, 12, 20, 14),
        )
        buttons.setStretch(0, 1000)
        page = column(self.tabs, frame(buttons, "footer"), gap=0)
        if rules := load_policy().rules:
            notice = paragraph("\n".join(rules), "small")
            page.insertWidget(1, frame(column(notice, margins=(20, 10, 20, 10)), "footer"))
        self.setLayout(page)
        self._save.setDefault(True)
        say(self._problem, _file_warning(backend.settings_problem))
        self.resize(760, 570)
        self._model.setFocus()

    def _check_and_save(self) -> None:
        backend = self._backend
        page: QWidget = self._model
        try:
            model, key = self._model.chosen()
            page = self._tools
            web, search_key = checked_web(self._tools.web_form.web), self._tools.web_form.key
        except Problem as problem:
            self.tabs.setCurrentWidget(page)
            say(self._problem, str(problem))
            return
        settings = self._general.onto(self._limits.onto(backend.settings))
        settings = replace(self._tools.onto(settings), web=web)

        def keep_key() -> bool:
            backend.service.models.preload(model)
            search_key_kept = not search_key or backend.service.tools.keep_search_key(
                web, search_key
            )
            return (not key or backend.service.keys.set(model, key)) and search_key_kept

        def finish(in_keychain: bool) -> None:
            backend.replace_settings(settings)
            if model != self._task.model:
                self._task.use_model(model)
            self.accept()
            if not in_keychain:
                tell(self._window, "The key is kept in memory only", IN_MEMORY)

        self._save.setEnabled(False)
        run_in_background(
            self,
            keep_key,
            finish,
            always=lambda: self._save.setEnabled(True),
        )


def _file_warning(problem: Problem | None) -> str:
    if isinstance(problem, NewerSettings):
        return "The settings file comes from a newer version. Changes here are not kept."
    return "The settings file cannot be read. Saving replaces it." if problem else ""
