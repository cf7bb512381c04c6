"""Short questions and notices."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, QStandardPaths, Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QLayout, QLineEdit, QWidget

from desktop_agent.problems import Problem
from desktop_agent_ui.controls import STRETCH, button, column, paragraph, row


def present(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    if dialog.testAttribute(Qt.WidgetAttribute.WA_Resized):
        dialog.resize(dialog.size().boundedTo(dialog.screen().availableSize() * 0.92))
    dialog.open()


def tell(owner: QObject, title: str, text: str) -> None:
    present(_message(owner, title, paragraph(text), "OK", cancel=False))


def show_problem(owner: QObject, problem: Problem) -> None:
    tell(owner, "That did not work", f"{problem.cause}\n\n{problem.fix}".strip())


def confirm(owner: QObject, title: str, text: str, verb: str, then: Callable[[], object]) -> None:
    """Ask before something that cannot be taken back. Enter alone does not agree."""
    dialog = _message(owner, title, paragraph(text), verb, risky=True)
    dialog.accepted.connect(then)
    present(dialog)


def ask_for_text(owner: QObject, title: str, text: str, then: Callable[[str], object]) -> None:
    field = QLineEdit(text)
    field.setAccessibleName(title)
    field.selectAll()
    dialog = _message(owner, title, field, "Save")
    dialog.accepted.connect(lambda: field.text().strip() and then(field.text().strip()))
    present(dialog)


def ask_for_folder(owner: QWidget, start: Path | None, then: Callable[[Path], object]) -> None:
    dialog = QFileDialog(owner.window(), "Choose a folder", str(start or _documents()))
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    dialog.fileSelected.connect(lambda name: then(Path(name)))
    present(dialog)


def ask_for_file(
    owner: QWidget, title: str, start: str, kinds: str, then: Callable[[Path], object]
) -> None:
    dialog = QFileDialog(owner.window(), title, start, kinds)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.fileSelected.connect(lambda name: then(Path(name)))
    present(dialog)


def ask_where_to_save(
    owner: QWidget, name: str, kinds: dict[str, str], then: Callable[[Path], object]
) -> None:
    """`kinds` gives the suffix for each kind of file on offer, the usual one first."""
    suffixes = {f"{kind} (*.{suffix})": suffix for kind, suffix in kinds.items()}
    dialog = QFileDialog(owner.window(), "Save", str(_documents()), ";;".join(suffixes))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(next(iter(kinds.values())))
    dialog.selectFile(
        "".join(c if c.isalnum() or c in " -_,()" else " " for c in name[:80]).strip()
    )
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(suffixes[chosen]))
    dialog.fileSelected.connect(lambda chosen: then(Path(chosen)))
    present(dialog)


def _documents() -> Path:
    return Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation))


def _message(
    owner: QObject | None,
    title: str,
    body: QWidget,
    verb: str,
    cancel: bool = True,
    risky: bool = False,
) -> QDialog:
    while owner is not None and not isinstance(owner, QWidget):
        owner = owner.parent()
    dialog = QDialog(owner.window() if owner else None)
    dialog.setWindowTitle("Desktop Agent")
    agree = button(verb, dialog.accept, "primary")
    buttons = row(STRETCH, agree, margins=(0, 8, 0, 0))
    default = agree
    if cancel:
        refuse = button("Cancel", dialog.reject)
        buttons.insertWidget(1, refuse)
        default = refuse if risky else agree
    body.setFixedWidth(420)
    layout = column(paragraph(title, "title"), body, buttons, gap=10, margins=(24, 22, 24, 20))
    layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
    dialog.setLayout(layout)
    default.setDefault(True)
    (body if isinstance(body, QLineEdit) else default).setFocus()
    return dialog
