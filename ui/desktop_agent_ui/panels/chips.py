"""The composer's choices: the folder, the model, what the model may see, and the network."""

from collections.abc import Callable
from functools import partial
from pathlib import Path, PureWindowsPath

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QPushButton, QSizePolicy

from desktop_agent.history.private_folders import fixed_ruling
from desktop_agent.history.receipt_text import NETWORK_WARNING
from desktop_agent.models.allowed import refusal
from desktop_agent.models.providers import THIS_COMPUTER, destination
from desktop_agent.policy import NETWORK_OFF, load_policy
from desktop_agent.problems import Problem
from desktop_agent.settings import ModelChoice, Privacy
from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.controls import literal, set_role, tooltip
from desktop_agent_ui.messages import confirm, present, show_problem, tell
from desktop_agent_ui.open_task import OpenTask

PADDING, WIDEST_NAME, LEGIBLE_NAME, NARROWEST_NAME = 24, 170, 70, 22
PRIVACY: dict[Privacy, tuple[str, str]] = {
    "full": ("Full data", "the model sees values from your files"),
    "structure": ("Structure only", "the model sees file and column names, but no values"),
}
FIXED = "Your administrator has fixed this choice"
NETWORK = {
    False: ("Network off", "code and tools cannot reach the internet"),
    True: ("Network on", "code and tools can fetch data, and send yours"),
}


class Chip(QPushButton):
    """A button with a menu. Short of room, it shortens the name and never the fact after it."""

    task: OpenTask

    def __init__(self, backend: Backend, purpose: str) -> None:
        super().__init__()
        self._backend = backend
        self._purpose = purpose
        self._name = self._fact = ""
        self.setProperty("role", "chip")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAutoDefault(True)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.setMenu(QMenu(self))
        self.menu().aboutToShow.connect(self._rebuild_menu)

    def show_task(self, task: OpenTask) -> None:
        self.task = task
        self._name, fact, hint = self.describe()
        self._fact = f"{fact} ▾"
        self._fit_text()
        self.updateGeometry()
        self.setAccessibleName(f"{self._purpose}: {self._name}{fact}")
        self.setToolTip(tooltip(hint))

    def describe(self) -> tuple[str, str, str]:
        """The name, the fact that must stay whole, and the tooltip."""
        raise NotImplementedError

    def fill_menu(self) -> None:
        raise NotImplementedError

    def offer(
        self, text: str, act: Callable[[], object], ticked: bool | None = None, enabled: bool = True
    ) -> None:
        action = self.menu().addAction(literal(text))
        action.setCheckable(ticked is not None)
        action.setChecked(bool(ticked))
        action.setEnabled(enabled)
        action.triggered.connect(lambda: act())

    @property
    def legible_width(self) -> int:
        return self._size_with(LEGIBLE_NAME).width()

    def sizeHint(self) -> QSize:
        return self._size_with(WIDEST_NAME)

    def minimumSizeHint(self) -> QSize:
        return self._size_with(NARROWEST_NAME)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_text()

    def _fit_text(self) -> None:
        metrics = self.fontMetrics()
        room = self.width() - PADDING - metrics.horizontalAdvance(self._fact) + 1
        name = metrics.elidedText(self._name, Qt.TextElideMode.ElideRight, room)
        self.setText(literal(name + self._fact))

    def _size_with(self, name_width: int) -> QSize:
        measure = self.fontMetrics().horizontalAdvance
        width = min(measure(self._name), name_width) + measure(self._fact) + PADDING
        return QSize(width, super().sizeHint().height())

    def _rebuild_menu(self) -> None:
        self.menu().clear()
        self.fill_menu()


class FolderChip(Chip):
    browse_wanted = Signal()
    chosen = Signal(object)
    direct_wanted = Signal(bool)
    none_wanted = Signal()

    def describe(self) -> tuple[str, str, str]:
        task = self.task
        set_role(self, "risky" if task.direct else "chip")
        if task.folder is None:
            return "", "Choose a folder", "Or drop a folder, or some files, on this window."
        if task.has_no_folder and not task.direct:
            return "", "No folder", f"Files that this task makes go to {task.folder}."
        facts = f" · {len(task.only):,} chosen" if task.only else ""
        hint = f"{task.folder}\n" + (
            "Code changes this folder itself, with no review and no undo."
            if task.direct
            else "Code works on a copy of this folder."
        )
        if task.without:
            hint += f"\n{counted(len(task.without), 'file')} left out."
        return (
            task.folder.name or str(task.folder),
            facts + (" · direct" if task.direct else ""),
            hint,
        )

    def fill_menu(self) -> None:
        from desktop_agent_ui.open_file import open_document

        task = self.task
        if task.folder:
            self.offer("Show this folder", partial(open_document, task.folder))
            self.menu().addSeparator()
        if task.begun:
            self.offer(
                "A task keeps its folder, so these start a new one", lambda: None, enabled=False
            )
        self.offer("Choose a folder…", self.browse_wanted.emit)
        if task.connections:
            self.offer("No folder, only connections", self.none_wanted.emit, task.has_no_folder)
        self.menu().addSeparator()
        for folder in map(Path, self._backend.settings.recent_folders):
            place = self.fontMetrics().elidedText(
                str(folder.parent), Qt.TextElideMode.ElideMiddle, 280
            )
            current = folder == task.folder and not task.only
            self.offer(f"{folder.name}  ·  {place}", partial(self.chosen.emit, folder), current)
        if not (task.direct or self._backend.settings.may_work_directly):
            return
        self.menu().addSeparator()
        self.offer(
            "Work on the folder directly, with no review or undo",
            lambda: self.direct_wanted.emit(not task.direct),
            ticked=task.direct,
            enabled=task.folder is not None,
        )


class ConnectionsChip(Chip):
    # It carries the names of all that the task is to have.
    chosen = Signal(object)
    settings_wanted = Signal()

    def describe(self) -> tuple[str, str, str]:
        if not (names := self.task.connections):
            return "", "Connect", "Let this task read from a database, a warehouse or S3 storage."
        more = f" +{len(names) - 1}" if names[1:] else ""
        return names[0], more, f"This task can read from {', '.join(names)}, and change nothing."

    def fill_menu(self) -> None:
        given = self.task.connections
        for name in (each.name for each in self._backend.settings.connections):
            toggled = tuple(n for n in given if n != name) if name in given else (*given, name)
            choose = partial(self.chosen.emit, toggled)
            self.offer(name, choose, name in given, enabled=not self.task.running)
        self.menu().addSeparator()
        self.offer("Set up a connection…", self.settings_wanted.emit)


class ModelChip(Chip):
    settings_wanted = Signal()

    def describe(self) -> tuple[str, str, str]:
        model, (coming, fraction) = self.task.model, self._backend.download
        if coming and model.name in ("", coming):
            hint = "To cancel the download, open Settings."
            return _short_name(ModelChoice(coming)), f" · downloading {fraction:.0%}", hint
        if not model.name:
            return "", "Choose a model", "Nothing is sent anywhere until you choose a model."
        hint = refusal(model) or f"What the model sees goes to {destination(model)}."
        return _short_name(model), _whereabouts(model), f"{model.name}\n{hint}"

    def fill_menu(self) -> None:
        settings = self._backend.settings
        for model in dict.fromkeys([self.task.model, settings.model, *settings.recent_models]):
            if model.name:
                use = partial(self.task.use_model, model)
                text = model_label(model)
                usable = not (self.task.running or refusal(model))
                self.offer(text, use, model == self.task.model, enabled=usable)
        self.menu().addSeparator()
        self.offer("Set up a model…", self.settings_wanted.emit)


class PrivacyChip(Chip):
    def describe(self) -> tuple[str, str, str]:
        ruling = self.task.ruling
        name, meaning = PRIVACY[ruling.privacy]
        return "", name, f"{name}: {meaning}.\n{ruling.reason or 'The folder keeps your choice.'}"

    def fill_menu(self) -> None:
        if fixed := fixed_ruling():
            self.offer(FIXED, lambda: None, enabled=False)
        for privacy, (name, meaning) in PRIVACY.items():
            choose = partial(self._choose, privacy)
            self.offer(
                f"{name}: {meaning}",
                choose,
                privacy == self.task.privacy,
                enabled=not (self.task.running or fixed),
            )
        self.menu().addSeparator()
        task = self.task
        ready = bool(task.folder and task.model.name) and not task.running
        self.offer("Show what will be sent…", self._preview, enabled=ready)

    def _choose(self, privacy: Privacy) -> None:
        try:
            self.task.choose_privacy(privacy)
        except Problem as problem:
            show_problem(self, problem)
            return
        if (ruling := self.task.ruling).privacy != privacy and ruling.reason:
            tell(self, "This task stays with structure only", ruling.reason)

    def _preview(self) -> None:
        from desktop_agent_ui.dialogs.preview import PreviewDialog

        present(PreviewDialog(self.window(), self.task))


class NetworkChip(Chip):
    def describe(self) -> tuple[str, str, str]:
        set_role(self, "risky" if self.task.network else "chip")
        name, meaning = NETWORK[self.task.network]
        return "", name, f"{name}: {meaning}." if load_policy().network else NETWORK_OFF

    def fill_menu(self) -> None:
        task = self.task
        if fixed := not load_policy().network:
            self.offer(FIXED, lambda: None, enabled=False)
        free = not (task.running or fixed)
        for on, (name, meaning) in NETWORK.items():
            choose = partial(self._choose, on)
            self.offer(f"{name}: {meaning}", choose, on == task.network, enabled=free)

    def _choose(self, on: bool) -> None:
        switch = partial(self.task.allow_network, on)
        if on and not self.task.network:
            confirm(self, "Turn the network on for this task?", NETWORK_WARNING, "Turn on", switch)
        else:
            switch()


def model_label(model: ModelChoice) -> str:
    return _short_name(model) + _whereabouts(model)


def _short_name(model: ModelChoice) -> str:
    # A Windows path parts at either kind of slash.
    return PureWindowsPath(model.name).name or model.name


def _whereabouts(model: ModelChoice) -> str:
    if refusal(model):
        return " · not allowed"
    where = destination(model)
    return f" · on {where}" if where == THIS_COMPUTER else f" · sent to {where}"
