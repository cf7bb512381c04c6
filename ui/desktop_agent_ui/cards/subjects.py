"""Making a chart, or the selected cells of a table, the subject of the next request."""

from desktop_agent.events import Display, Subject, Table
from desktop_agent.history.transcript import ShownBy
from desktop_agent.problems import Problem
from desktop_agent_sandbox.protocol.text import counted, some_of
from desktop_agent_ui.views.table_model import Excerpt

MOST_ROWS, NAMED = 500, 3


def subject_of(where: ShownBy, shown: Display, excerpt: Excerpt) -> Subject:
    step, place, caption = where.step, where.place, where.caption
    if not isinstance(shown, Table):
        return Subject(step, place, f"the chart “{shown.title or caption}”")
    grid = excerpt.grid
    rows = () if len(excerpt.rows) == len(grid.cells[0]) else tuple(excerpt.rows)
    columns = () if len(excerpt.columns) == len(grid.columns) else tuple(excerpt.columns)
    if grid.rows and not excerpt.rows:
        raise Problem("The filter leaves no row to ask about.", "Clear it, or change it.")
    if len(rows) > MOST_ROWS:
        raise Problem(
            f"A request can point at {MOST_ROWS} rows at most, or at all of them.",
            "Select fewer, or say in words which rows you mean.",
        )
    names = [str(grid.cells[0][row])[:40] for row in rows]
    named = len(rows) <= NAMED and grid.columns[0].type == "text"
    parts = [
        some_of([grid.columns[at].name for at in columns], NAMED),
        (some_of(names) if named else counted(len(rows), "row")) if rows else "",
    ]
    cells = " for ".join(filter(None, parts))
    label = f"{cells}, in “{caption}”" if cells else f"the table “{caption}”"
    return Subject(step, place, label, rows, columns)
