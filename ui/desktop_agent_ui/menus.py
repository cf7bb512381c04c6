"""The menu bar, which also holds the shortcuts."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QMenu

from desktop_agent.settings import Theme
from desktop_agent_ui import task_commands
from desktop_agent_ui.dialogs.about import AboutDialog, copy_diagnostics
from desktop_agent_ui.dialogs.updates import UpdatesDialog
from desktop_agent_ui.messages import present
from desktop_agent_ui.transcript import TranscriptView
from desktop_agent_ui.window import Window

Keys = QKeySequence.StandardKey
THEMES: dict[Theme, str] = {"system": "Same as the &System", "light": "&Light", "dark": "Dar&k"}


def fill_menus(window: Window) -> None:
    for name, fill in {
        "File": _file,
        "Edit": _edit,
        "Task": _task,
        "View": _view,
        "Help": _help,
    }.items():
        fill(window.menus[name], window)


def _file(menu: QMenu, window: Window) -> None:
    _add(menu, "&New Task", window.new_task, Keys.New)
    _add(menu, "Choose &Folder…", window.browse, Keys.Open)
    menu.addSeparator()
    settings = _add(menu, "&Settings…", window.open_settings, "Ctrl+,")
    settings.setMenuRole(QAction.MenuRole.PreferencesRole)
    _add(menu, "&Quit", window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)


def _edit(menu: QMenu, window: Window) -> None:
    # Not Undo, which could be taken for the undoing of changes to files.
    for text, keys in {
        "&Undo Typing": Keys.Undo,
        "&Redo Typing": Keys.Redo,
        "Cu&t": Keys.Cut,
        "&Copy": Keys.Copy,
        "&Paste": Keys.Paste,
        "Select &All": Keys.SelectAll,
    }.items():
        action = _add(menu, text, partial(_press, window, keys), keys)
        # The keys are shown here, but go straight to what has the focus.
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
    menu.addSeparator()
    _add(menu, "&Find a Task", window.history.search.setFocus, Keys.Find)


def _task(menu: QMenu, window: Window) -> None:
    _add(menu, "&Type a Request", window.composer.field.setFocus, "Ctrl+L")
    read = _add(menu, "Go to the Trans&cript", partial(_go_to_transcript, window), "Ctrl+T")
    stop = _add(menu, "&Stop", lambda: window.task.stop(), "Ctrl+.")
    menu.addSeparator()
    _add(menu, "&Previous Task", partial(window.history.step, -1), "Ctrl+[")
    _add(menu, "&Next Task", partial(window.history.step, 1), "Ctrl+]")
    menu.addSeparator()
    rename = _add(
        menu, "&Rename…", lambda: task_commands.rename(window, window.task.id or ""), "F2"
    )
    delete = _add(menu, "&Delete…", lambda: task_commands.delete(window, window.task.id or ""))

    def enable() -> None:
        stop.setEnabled(window.task.running)
        for action in (read, rename, delete):
            action.setEnabled(window.task.id is not None)

    window.refreshed.connect(enable)
    enable()


def _view(menu: QMenu, window: Window) -> None:
    for position, name in enumerate(("&Files", "&Changes", "&Details")):
        _add(menu, name, partial(window.tab_wanted.emit, position), f"Ctrl+{position + 1}")
    menu.addSeparator()
    themes = {
        theme: _add(menu, name, partial(_choose_theme, window, theme))
        for theme, name in THEMES.items()
    }

    def tick() -> None:
        for theme, action in themes.items():
            action.setCheckable(True)
            action.setChecked(theme == window.backend.settings.theme)

    menu.aboutToShow.connect(tick)


def _help(menu: QMenu, window: Window) -> None:
    _add(menu, "Try the &Example", window.try_example, "Ctrl+Shift+E")
    _add(menu, "&Check the Sandbox…", window.check_sandbox)
    _add(menu, "Copy &Diagnostics", lambda: copy_diagnostics(window, window.backend, window.task))
    menu.addSeparator()
    _add(menu, "Check for &Updates…", lambda: present(UpdatesDialog(window)))
    about = _add(menu, "&About Desktop Agent", lambda: present(AboutDialog(window)))
    about.setMenuRole(QAction.MenuRole.AboutRole)


def _add(menu: QMenu, text: str, act: Callable[[], object], keys: Keys | str = "") -> QAction:
    action = menu.addAction(text)
    action.setShortcut(QKeySequence(keys))
    action.triggered.connect(lambda: act())
    return action


def _press(window: Window, keys: Keys) -> None:
    chord = QKeySequence(keys)[0]  # type: ignore[index]
    if target := QApplication.focusWidget() or window.focusWidget():
        press = QKeyEvent(QEvent.Type.KeyPress, chord.key(), chord.keyboardModifiers())
        QApplication.sendEvent(target, press)


def _go_to_transcript(window: Window) -> None:
    for transcript in window.findChildren(TranscriptView):
        transcript.take_focus()


def _choose_theme(window: Window, theme: Theme) -> None:
    window.backend.change(replace(window.backend.settings, theme=theme))
