"""What the window does to a task only after asking the person."""

from functools import partial

from desktop_agent_ui.background import run_in_background
from desktop_agent_ui.messages import ask_for_text, confirm, tell
from desktop_agent_ui.window import Window

DIRECT_WARNING = (
    "Code written by the model will change your real files as it runs. You will not see the "
    "changes first, and they cannot be undone. It can read every file in the folder, even one "
    "that you left out.\n\nUse this only for a folder that is too large to copy and has a backup."
)


def connect_task_commands(window: Window) -> None:
    window.history.rename_wanted.connect(partial(rename, window))
    window.history.delete_wanted.connect(partial(delete, window))
    window.composer.folder_chip.direct_wanted.connect(partial(work_directly, window))


def rename(window: Window, task_id: str) -> None:
    backend, history = window.backend, window.history

    def save(title: str) -> None:
        run_in_background(
            window, lambda: backend.service.rename_task(task_id, title), lambda _: renamed(title)
        )

    def renamed(title: str) -> None:
        history.titles[task_id] = title
        history.refresh()

    ask_for_text(window, "Rename this task", history.titles.get(task_id, ""), save)


def delete(window: Window, task_id: str) -> None:
    def deleted(_: None) -> None:
        if task := window.tasks.find(task_id):
            if task is window.task:
                window.new_task()
            window.tasks.drop(task)
        window.history.refresh()

    if (task := window.tasks.find(task_id)) and task.running:
        tell(window, "This task is running", "Stop it first, then delete it.")
        return
    confirm(
        window,
        "Delete this task?",
        f"“{window.history.titles.get(task_id, '')}” leaves the history, with its charts, any "
        "changes that wait, and its Undo. The files in your folder stay as they are.",
        "Delete",
        lambda: run_in_background(
            window, lambda: window.backend.service.delete_task(task_id), deleted
        ),
    )


def work_directly(window: Window, direct: bool) -> None:
    folder = window.task.folder
    assert folder
    switch = partial(window.choose_folder, folder, direct=direct)
    if direct:
        title = f"Work on {folder.name or folder} directly?"
        confirm(window, title, DIRECT_WARNING, "Work directly", switch)
    else:
        switch()
