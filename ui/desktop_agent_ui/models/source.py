"""What each of the chooser's pages is to the chooser."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from desktop_agent.settings import ModelChoice

# So that the fields of a page line up with those under Advanced.
NAME_WIDTH = 112


class SourcePage(QWidget):
    """One place that a model can come from."""

    changed = Signal()

    @property
    def model(self) -> ModelChoice:
        """The model, without what is under Advanced. Raises a `Problem` if it is incomplete."""
        raise NotImplementedError

    @property
    def key(self) -> str:
        """A key that has been typed, and is not saved yet."""
        return ""

    @property
    def is_blank(self) -> bool:
        """Whether nothing has been chosen or typed."""
        raise NotImplementedError
