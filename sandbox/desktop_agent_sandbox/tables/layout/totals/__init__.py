"""Total rows, told from data by their arithmetic first, and then by their labels and looks."""

from desktop_agent_sandbox.tables.layout.totals.labels import is_total_label
from desktop_agent_sandbox.tables.layout.totals.leaving_out import without_totals

__all__ = ["is_total_label", "without_totals"]
