"""The menu bar, which also holds the shortcuts."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from desktop_agent import __version__
from desktop_agent.settings import Theme
from desktop_agent_ui.dialogs.messages import tell

if TYPE_CHECKING:
    from desktop_agent_ui.window import Window

THEMES: dict[Theme, str] = {"system": "Same as the System", "light": "Light", "dark": "Dark"}
ABOUT = (
    "Pick a folder and type a task. A model writes the code, and a sandbox runs it on a copy of "
    "the folder.\n\nThe window is made with Qt, which is under the LGPL."
)


def add_menus(window: "Window") -> None:
    bar, core, keys = window.menuBar(), window.core, QKeySequence.StandardKey

    file = bar.addMenu("&File")
    _add(file, "&New Task", window.new_task, keys.New)
    _add(file, "Choose &Folder…", window.browse, keys.Open)
    file.addSeparator()
    _add(file, "&Settings…", window.open_settings, "Ctrl+,").setMenuRole(
        QAction.MenuRole.PreferencesRole
    )
    _add(file, "&Quit", window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

    task = bar.addMenu("&Task")
    _add(task, "&Type a Request", window.composer.field.setFocus, "Ctrl+L")
    stop = _add(task, "&Stop", lambda: window.task.stop(), "Ctrl+.")
    task.addSeparator()
    rename = _add(task, "&Rename…", lambda: window.rename(window.task.id or ""), "F2")
    delete = _add(task, "&Delete…", lambda: window.delete(window.task.id or ""))
    _add(task, "&Find a Task", window.history.search.setFocus, keys.Find)

    view = bar.addMenu("&View")
    for position, name in enumerate(("&Files", "&Changes", "&Details")):
        _add(view, name, partial(window.tab_wanted.emit, position), f"Ctrl+{position + 1}")
    view.addSeparator()
    themes = {
        theme: _add(view, name, partial(_choose_theme, window, theme))
        for theme, name in THEMES.items()
    }

    about = bar.addMenu("&Help")
    _add(about, "&Check the Sandbox…", window.check_sandbox)
    _add(about, "&About Desktop Agent", lambda: tell(window, f"Desktop Agent {__version__}", ABOUT))

    def enable() -> None:
        stop.setEnabled(window.task.running)
        rename.setEnabled(window.task.id is not None)
        delete.setEnabled(window.task.id is not None)

    def tick() -> None:
        for theme, action in themes.items():
            action.setCheckable(True)
            action.setChecked(theme == core.settings.theme)

    window.refreshed.connect(enable)
    view.aboutToShow.connect(tick)
    enable()


def _add(
    menu: QMenu, text: str, act: Callable[[], object], keys: QKeySequence.StandardKey | str = ""
) -> QAction:
    action = menu.addAction(text)
    action.setShortcut(QKeySequence(keys))
    action.triggered.connect(lambda: act())
    return action


def _choose_theme(window: "Window", theme: Theme) -> None:
    window.core.change(replace(window.core.settings, theme=theme))
