"""The check of figures: each one in an answer or a report was worked out from data, or is marked.

`outputs` follows the steps' code, to tell which printed numbers were only typed in. `matching` ties
a text's figures to the others.
"""

from desktop_agent.checks.figures.answer import (
    assumed_doubts,
    check_figures,
    doubts,
    grid_text,
    in_answer,
    step_output,
)
from desktop_agent.checks.figures.reports import report_doubts
from desktop_agent.checks.figures.typed import TypedFigure, script_doubts, typed_in

__all__ = [
    "TypedFigure",
    "assumed_doubts",
    "check_figures",
    "doubts",
    "grid_text",
    "in_answer",
    "report_doubts",
    "script_doubts",
    "step_output",
    "typed_in",
]
