"""A scroll area that takes no more height than its content needs."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QLayout, QScrollArea

from desktop_agent_ui.controls import frame


class SnugScrollArea(QScrollArea):
    """A scroll area as tall as its content, so that what follows it stays close and in view."""

    def __init__(self, name: str, layout: QLayout) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName(name)
        self._content = layout
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setWidget(frame(layout))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # QScrollArea already watches its content.
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize):
            content = self._content
            if content.hasHeightForWidth():
                height = content.totalHeightForWidth(self.viewport().width())
            else:
                height = content.totalSizeHint().height()
            self.setMaximumHeight(height + 2)
        return super().eventFilter(watched, event)
