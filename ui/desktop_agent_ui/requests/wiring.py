"""Where the help with requests goes in the window."""

from functools import partial

from desktop_agent_ui.background import run_in_background
from desktop_agent_ui.messages import present, tell
from desktop_agent_ui.requests.completion import Completion
from desktop_agent_ui.requests.recall import Recall
from desktop_agent_ui.window import Window


def place_request_help(window: Window) -> None:
    Recall(window)
    Completion(window)
    window.centre.redo_wanted.connect(partial(_redo, window))
    window.centre.run_chosen.connect(partial(_open_task_of, window))


def _redo(window: Window, run: str, other_model: bool) -> None:
    from desktop_agent.service.branches import BranchPoint
    from desktop_agent_ui.requests.redo_dialog import RedoDialog

    def show(point: BranchPoint) -> None:
        if point.task == window.task.id:
            dialog = RedoDialog(window, point, other_model)
            # It may have undone some changes, and then failed.
            dialog.finished.connect(window.task.run_turned)
            present(dialog)

    if window.task.running:
        tell(window, "This task is running", "Stop it first, or wait for it to end.")
    else:
        run_in_background(window, lambda: window.backend.service.branches.point(run), show)


def _open_task_of(window: Window, run: str) -> None:
    run_in_background(
        window,
        lambda: window.backend.service.task_of(run),
        window.open_task,
        lambda _: tell(window, "The earlier version is gone", "It has been deleted."),
    )
