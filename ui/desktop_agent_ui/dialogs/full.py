"""`fill_window` is in `views.full`."""

from desktop_agent_ui.views.full import fill_window

__all__ = ["fill_window"]
