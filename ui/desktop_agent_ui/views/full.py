"""Something that needs more room than its pane has, over the whole window."""

from PySide6.QtWidgets import QDialog, QWidget

from desktop_agent_ui.controls import Line, button, column, row
from desktop_agent_ui.messages import present


def fill_window(owner: QWidget, title: str, content: QWidget, *tools: QWidget) -> None:
    """Show `content` under a line with the title, the tools and Close."""
    dialog = QDialog(owner.window())
    dialog.setWindowTitle(title)
    heading = row(Line(title, "title"), *tools, button("Close", dialog.accept))
    layout = column(heading, content, gap=12, margins=(20, 16, 20, 20))
    layout.setStretch(1, 1)
    dialog.setLayout(layout)
    dialog.resize(owner.window().size())
    present(dialog)
    content.setFocus()
