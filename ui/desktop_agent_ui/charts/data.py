"""A chart's series as the person has arranged them, and as a table."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from desktop_agent.history.cell_text import date_text, exact
from desktop_agent.history.charts import ChartLook, Form
from desktop_agent_sandbox.protocol.plots import COLOURS, ChartMark, Plot, Series, picked
from desktop_agent_sandbox.protocol.tables import Cell, Column, ColumnType, Grid

MOST_SERIES, MOST_PANELS, MOST_BARS, MOST_WEDGES, MOST_PIES = 60, 12, 2_000, 30, 6


class Span(NamedTuple):
    """Where a series is in the table."""

    rows: range
    column: int


class Tabled(NamedTuple):
    grid: Grid
    label_column: int
    # One for each series.
    spans: list[Span]

    def mark_at(self, row: int, column: int, series: Sequence[Series]) -> ChartMark | None:
        label, value = (self.grid.cells[at][row] for at in (self.label_column, column))
        for each, span in zip(series, self.spans, strict=True):
            if column == span.column and row in span.rows and isinstance(value, float):
                return each.mark(label, value)
        return None


def label_text(label: Cell) -> str:
    if isinstance(label, int) and abs(label) < 10_000:
        return str(label)
    return date_text(label) if isinstance(label, str) else exact(label)


def by_panel(series: Iterable[Series]) -> list[list[Series]]:
    panels = defaultdict(list)
    for each in series:
        panels[each.panel].append(each)
    return list(panels.values())


def name_of(series: Series) -> str:
    return series.name or series.value_name or "Value"


def can_redraw(plot: Plot) -> bool:
    panels = by_panel(plot.series)
    return (
        not plot.left_out
        and 0 < len(plot.series) <= MOST_SERIES
        and len(panels) <= MOST_PANELS
        and all(each.kind not in ("box", "cell") for each in plot.series)
        and all(len({each.axis for each in panel}) <= 2 for panel in panels)
        and all(len({(s.horizontal, s.kind == "wedge") for s in panel}) == 1 for panel in panels)
    )


def forms_for(series: Sequence[Series]) -> list[Form]:
    """Those that these series can take, and still be true."""
    dots = (label for each in series if each.kind == "point" for label in each.labels)
    is_scatter = any(isinstance(label, float) for label in dots)
    if is_scatter or not all(map(_has_one_mark_a_label, series)):
        return []
    panels = by_panel(series)
    is_few = sum(len(each.labels) for each in series) <= MOST_BARS
    # Amounts on two axes do not add up.
    adds_up = all(len({each.axis for each in panel}) == 1 for panel in panels)
    are_parts = len(series) <= MOST_PIES and all(
        len(each.labels) <= MOST_WEDGES and min(filter(None, each.values), default=0) > 0
        for each in series
    )
    fit: dict[Form, bool] = {
        "bar": is_few,
        "stacked": is_few and adds_up and len(panels) < len(series),
        "line": True,
        "pie": are_parts,
    }
    return [form for form, fits in fit.items() if fits]


def arranged(plot: Plot, look: ChartLook) -> list[Series]:
    """The series that are shown, each with its marks in order, and in the form that it takes."""
    coloured = (
        replace(each, colour=COLOURS[at % len(COLOURS)]) if _shares_colour(each, plot) else each
        for at, each in enumerate(plot.series)
    )
    shown = [each for at, each in enumerate(coloured) if at not in look.hidden]
    series: list[Series] = []
    for panel in by_panel(shown):
        ranks = {label: at for at, label in enumerate(labels_in(panel, look))}
        for each in panel:
            if _has_one_mark_a_label(each) and (look.order or each.kind == "bar"):
                ranked = [ranks[label] for label in each.labels]
                each = picked(each, sorted(range(len(ranked)), key=ranked.__getitem__))
            series.append(_in_form(each, look.form, is_second=each.axis != panel[0].axis))
    return series


def labels_in(panel: Sequence[Series], look: ChartLook) -> list[Cell]:
    """Each once, in the order that is asked for, or else as the picture has them."""
    totals: dict[Cell, float] = defaultdict(float)
    places: dict[Cell, float] = {}
    for each in panel:
        for label, value, shape in zip(each.labels, each.values, each.shapes, strict=True):
            totals[label] += (value or 0) if each.axis == panel[0].axis else 0
            # Flat bars often start at the bottom, and a line through them must not run backwards.
            if len(shape) in (2, 4) and not (each.horizontal and look.form == "line"):
                places.setdefault(label, shape[each.horizontal])
    if look.order == "label":
        return sorted(totals, key=_label_key)
    if look.order:
        return sorted(totals, key=totals.__getitem__, reverse=look.order == "largest")
    return sorted(totals, key=places.__getitem__) if len(places) == len(totals) else list(totals)


def tabled(series: Sequence[Series], look: ChartLook, left_out: int) -> Tabled:
    """With a column for each series where they share their labels, or else a row for each mark."""
    panels = by_panel(series)
    is_wide = all(map(_has_one_mark_a_label, series)) and all(map(_shares_labels, panels))
    # Only then is each mark that was left out one more row.
    is_wide = is_wide and not left_out
    rows: list[tuple[str, str, Cell]] = []
    columns: dict[str, dict[int, Cell]] = defaultdict(dict)
    spans: list[tuple[range, str]] = []
    for panel in panels:
        row_of = {label: len(rows) + at for at, label in enumerate(labels_in(panel, look))}
        block = range(len(rows), len(rows) + len(row_of))
        rows += [(panel[0].panel, "", label) for label in row_of if is_wide]
        for each, name in zip(panel, distinct_names(panel), strict=True):
            heading = name if is_wide else each.value_name or "Value"
            if not is_wide:
                block = range(len(rows), len(rows) + len(each.labels))
                rows += [(each.panel, name * (len(panel) > 1), label) for label in each.labels]
            own = [row_of[label] for label in each.labels] if is_wide else block
            columns[heading].update(zip(own, each.values, strict=True))
            for detail, cells in each.details.items():
                title = f"{name}: {detail}" if is_wide and len(panel) > 1 else detail
                columns[title].update(zip(own, cells, strict=True))
            spans.append((block, heading))
    label_names = {each.label_name for each in series} - {""}
    front = ("Panel", "Series", label_names.pop() if len(label_names) == 1 else "Label")
    found = [(name, [row[at] for row in rows]) for at, name in enumerate(front)]
    found = [(name, cells) for name, cells in found[:2] if any(cells)] + found[2:]
    first = len(found)
    found += [(name, list(map(cells.get, range(len(rows))))) for name, cells in columns.items()]
    heads = [Column(name, _type_of(cells)) for name, cells in found]
    if all(each.dated for each in series):
        heads[first - 1] = replace(heads[first - 1], type="date")
    places = {heading: first + at for at, heading in enumerate(columns)}
    grid = Grid(tuple(heads), tuple(cells for _, cells in found), len(rows) + left_out)
    return Tabled(grid, first - 1, [Span(block, places[heading]) for block, heading in spans])


def distinct_names(panel: Sequence[Series]) -> list[str]:
    seen: dict[str, int] = defaultdict(int)
    names = []
    for name in map(name_of, panel):
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def _in_form(series: Series, form: Form, is_second: bool) -> Series:
    if not form:
        return series
    if form == "pie":
        return replace(series, kind="wedge")
    if form == "line" or is_second:
        return replace(series, kind="line", stacked=False)
    return replace(series, kind="bar", stacked=form == "stacked")


def _shares_colour(series: Series, plot: Plot) -> bool:
    """As the first series of twin axes do, which only their forms tell apart."""
    alike = (
        each for each in plot.series if (each.panel, each.colour) == (series.panel, series.colour)
    )
    return not series.colour or next(alike) is not series


def _has_one_mark_a_label(series: Series) -> bool:
    return len(set(series.labels)) == len(series.labels)


def _shares_labels(panel: Sequence[Series]) -> bool:
    labels = {label for each in panel for label in each.labels}
    marks = sum(len(each.labels) for each in panel)
    are_names = not panel[0].dated and any(isinstance(label, str) for label in labels)
    return panel[0].kind == "bar" or are_names or 2 * marks > len(labels) * len(panel)


def _label_key(label: Cell) -> tuple[float, str]:
    return (label, "") if isinstance(label, int | float) else (float("inf"), str(label).casefold())


def _type_of(cells: list[Cell]) -> ColumnType:
    return "number" if all(isinstance(cell, int | float | None) for cell in cells) else "text"
