"""A chart's data in a workbook, under a chart of Excel's own that follows the cells."""

import re
from pathlib import Path
from typing import Any

from PySide6.QtGui import QColor

from desktop_agent.problems import Problem
from desktop_agent_sandbox.protocol.plots import MAX_MARKS, RULE, Series
from desktop_agent_ui.charts.canvas import printable
from desktop_agent_ui.charts.data import Span, Tabled, by_panel, distinct_names
from desktop_agent_ui.charts.drawing import Drawing
from desktop_agent_ui.views.table_text import workbook, write_sheet

# Excel's limit, and the rows that a chart covers.
MOST_SERIES, ROWS = 255, 21
Part = tuple[Series, str, Span]


def save_workbook(file: Path, drawing: Drawing) -> None:
    if drawing.original.plot.left_out:
        raise Problem(
            f"This chart has over {MAX_MARKS:,} marks, and a workbook would hold only those.",
            "Ask for its data in a file, or save it as a picture.",
        )
    table = drawing.table()
    spans = iter(table.spans)
    charts: list[list[Part]] = []
    for panel in by_panel(drawing.series):
        parts = [(s, n, next(spans)) for s, n in zip(panel, distinct_names(panel), strict=True)]
        charts += [[part] for part in parts] if panel[0].kind == "wedge" else [parts[:MOST_SERIES]]
    with workbook(file) as book:
        sheet = write_sheet(book, table.grid, range(table.grid.rows))
        for at, parts in enumerate(charts):
            first, name, _ = parts[0]
            own = (first.panel, name if first.kind == "wedge" else "") if len(charts) > 1 else ()
            chart = _chart(book, sheet.name, table, parts)
            title = " · ".join(filter(None, (drawing.title, *own)))
            chart.set_title(_named(title, size=13) if title else {"none": True})
            chart.set_size({"width": 720, "height": 400})
            sheet.insert_chart(1 + at * ROWS, len(table.grid.columns) + 1, chart)


def _chart(book: Any, sheet: str, table: Tabled, parts: list[Part]) -> Any:
    first = parts[0][0]
    labels = table.grid.columns[table.label_column]
    all_series = [each for each, _, _ in parts]
    is_flat = all(each.horizontal and each.kind == "bar" for each in all_series)
    are_apart = len({span.rows for _, _, span in parts}) > 1
    is_scatter = labels.type != "text" and _is_scatter(all_series, are_apart)
    if are_apart and not is_scatter:
        # Excel would give every series the labels of the first, so each row stands for itself.
        block = range(parts[0][2].rows.start, parts[-1][2].rows.stop)
        by_column = {span.column: each for each, _, span in reversed(parts)}
        names = [column.name for column in table.grid.columns]
        parts = [(by_column[at], names[at], Span(block, at)) for at in sorted(by_column)]
    # Excel combines two kinds of chart, and no more.
    charts: dict[str, Any] = {}
    for each, name, (rows, column) in parts:
        kind = {"wedge": "pie", "line": "line", "point": "line"}.get(
            each.kind, "bar" if is_flat else "column"
        )
        if is_scatter or (each.axis != first.axis and not is_flat):
            kind = "scatter" if is_scatter else "line"
        if kind not in charts:
            stacked = {"subtype": "stacked"} if each.stacked and each.kind == "bar" else {}
            charts[kind] = book.add_chart({"type": kind} | stacked)
        cells = [[sheet, rows.start + 1, at, rows.stop, at] for at in (table.label_column, column)]
        is_heading = table.grid.columns[column].name == name
        charts[kind].add_series(
            {"categories": cells[0], "values": cells[1], "y2_axis": each.axis != first.axis}
            | {"name": [sheet, 0, column] if is_heading else _inert(name)}
            | _look(each, kind)
        )
        if each.axis != first.axis:
            charts[kind].set_y2_axis(_value_axis(each) | {"major_gridlines": {"visible": False}})
    chart, *others = charts.values()
    if others:
        chart.combine(others[0])
    # XlsxWriter names a flat chart's axes by where they lie.
    along = _named(first.label_name) | {"reverse": is_flat, "label_position": "low"}
    along |= {} if is_scatter else {"text_axis": True}
    values = _value_axis(first)
    chart.set_x_axis(values if is_flat else along)
    chart.set_y_axis(along | {"crossing": "max"} if is_flat else values)
    is_lone = len(parts) == 1 and first.kind != "wedge"
    chart.set_legend({"none": True} if is_lone else {"position": "bottom"})
    return chart


def _is_scatter(series: list[Series], are_apart: bool) -> bool:
    """Points, or lines with places of their own, which Excel's line chart would space evenly."""
    kinds = {each.kind for each in series}
    numbers = [label for label in series[0].labels if isinstance(label, float)]
    is_measured = bool(numbers) and numbers == sorted(numbers)
    return kinds <= {"point", "line"} and ("point" in kinds or is_measured or are_apart)


def _look(series: Series, kind: str) -> dict[str, Any]:
    fill = {"color": QColor(series.colour).name()}
    if kind == "pie":
        return {"data_labels": {"percentage": True}}
    if kind in ("bar", "column"):
        return {"gap": 40} | ({} if series.kind == "cell" else {"fill": fill})
    if series.kind == "point":
        return {"line": {"none": True}, "marker": {"type": "circle", "fill": fill, "border": fill}}
    return {"line": fill | {"width": 2}, "marker": {"type": "none"}}


def _value_axis(series: Series) -> dict[str, Any]:
    axis = _named(series.value_name) | {
        "major_gridlines": {"visible": True, "line": {"color": RULE}}
    }
    if series.logarithmic and not series.stacked:
        axis["log_base"] = 10
    return axis | ({"num_format": "0%"} if series.whole == 1 else {})


def _named(text: str, size: int = 10) -> dict[str, Any]:
    return {"name": _inert(text), "name_font": {"size": size}} if text else {}


def _inert(text: str) -> str:
    """XlsxWriter takes a name such as Sheet1!A1 for a reference. An unseen space prevents that."""
    return re.sub(r"!(?=\$?[A-Z]+\$?\d)", "!\u200b", printable(text))
