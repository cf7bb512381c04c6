"""Where presets, export and the notices of schedules go in the window."""

from PySide6.QtGui import QAction, QKeySequence

from desktop_agent_ui.controls import button
from desktop_agent_ui.presets.commands import PresetCommands
from desktop_agent_ui.presets.export_button import ExportButton
from desktop_agent_ui.presets.preset_list import PresetList
from desktop_agent_ui.presets.schedule_notices import NoticeBar
from desktop_agent_ui.window import Window


def place_presets(window: Window) -> None:
    centre = window.centre
    backend, history, commands = window.backend, window.history, PresetCommands(window)
    history.presets.addWidget(presets := PresetList(backend, commands, history.search))
    centre.heading.addWidget(save := button("Save as preset", commands.save_task))
    centre.heading.addWidget(export := ExportButton(backend))
    centre.notices.addWidget(notices := NoticeBar(backend))

    file, menu = window.menus["File"], window.menus["Presets"]
    file.insertMenu(next(filter(QAction.isSeparator, file.actions())), export.menu())
    run = menu.addAction("&Choose a Preset", presets.list.setFocus)
    run.setShortcut("Ctrl+R")
    save_action = menu.addAction("&Save This Task as a Preset…", lambda: commands.save_task())
    save_action.setShortcut(QKeySequence.StandardKey.Save)
    menu.addAction("&New Preset…", commands.new)
    menu.addAction("&Import…", commands.import_file)
    menu.addSeparator()
    menu.addAction("Notes for This &Folder…", commands.edit_notes)

    def show_task() -> None:
        task = window.task
        # A run of a preset's script is a preset already, until a follow-up adds to it.
        savable = bool(task.id) and not task.running and not task.script_of(task.runs[-1][0])
        save.setVisible(savable)
        save_action.setEnabled(savable)
        export.show_task(task.id or "", history.titles.get(task.id or "", ""))

    window.refreshed.connect(show_task)
    centre.repair_wanted.connect(commands.repair)
    centre.rerun_wanted.connect(commands.run_again)
    centre.pin_wanted.connect(commands.pin)
    notices.task_wanted.connect(window.open_task)
    notices.changed.connect(history.refresh)
    commands.changed.connect(history.refresh)
    # A description becomes a script as it runs, and a file may be edited in another program.
    history.loaded.connect(presets.refresh)
    window.returned.connect(presets.refresh)
    show_task()
    presets.refresh()
    notices.refresh()
