"""Watching pandas' totals: rows that fall in no group, and sums that a join or a stack spoilt."""

import math
from functools import partial
from types import ModuleType
from typing import Any

import pandas as pd

from desktop_agent_sandbox.protocol.steps import Finding
from desktop_agent_sandbox.watch.amounts import (
    lowered,
    matters,
    measures,
    numeric_columns,
    quoted,
    size,
)
from desktop_agent_sandbox.watch.callers import WatchedCall, by_the_step, observe, pandas_entry
from desktop_agent_sandbox.watch.observed import Observed
from desktop_agent_sandbox.watch.origins import (
    UNKNOWN,
    add_marks,
    gaps_dropped,
    origin_of,
    rows_removed,
    set_origin,
)
from desktop_agent_sandbox.watch.sums import dropped_rows, holds_total, last_row

# These give a value for each row, so no row is lost.
_ROW_BY_ROW = (None, "transform", "filter")
# These keep one value of each group, which undoes a repeat.
_PICKS = ("first", "last", "min", "max")


def install(pandas: ModuleType) -> None:
    grouped = pandas.core.groupby.groupby.GroupBy
    # Private, but `agg`, `pivot_table`, `crosstab` and `resample` all end in one of these.
    observe(grouped, "_cython_agg_general", _aggregated)
    for name, how in (("size", "count"), ("count", "count"), ("_python_apply_general", "other")):
        observe(grouped, name, partial(_grouped, how))
    observe(grouped, "__iter__", partial(_grouped, "other"))
    for each in (pandas.api.typing.SeriesGroupBy, pandas.api.typing.DataFrameGroupBy):
        observe(each, "_python_agg_general", partial(_grouped, "other"))
    observe(pandas.api.typing.SeriesGroupBy, "nunique", partial(_grouped, "count"))
    for table in (pandas.Series, pandas.DataFrame):
        observe(table, "value_counts", _counted)
        observe(table, "sum", _summed)
        observe(table, "dropna", _blanks_dropped)


def _aggregated(observed: Observed, call: WatchedCall) -> None:
    _grouped(call.argument(1, "how"), observed, call)


def _grouped(how: str, observed: Observed, call: WatchedCall) -> None:
    groups = call.args[0]
    if pandas_entry(call.caller) in _ROW_BY_ROW:
        return
    table, origin = groups._obj_with_exclusions, origin_of(groups.obj)
    keys = [name for name in groups._grouper.names if name is not None]
    lost = groups._grouper.ids < 0
    about = lowered(keys)
    if not lost.any():
        observed.find(Finding("blank_groups", "", about, origin.files))
    elif how in ("sum", "count", "other") or origin.having("gaps"):
        counts = how == "count"
        worth = None if counts else _worth(table, lost)
        if matters(rows := int(lost.sum()), len(lost), worth):
            several = groups._grouper.groupings if len(keys) > 1 else ()
            blank = [each.name for each in several if (each.codes < 0).any()]
            text = _left_out("Grouping", blank or keys, rows, len(lost), worth)
            minor = how != "sum" and not origin.having("gaps") and (counts or not worth)
            observed.find(
                Finding("blank_groups", text, lowered(blank or keys), origin.files, minor=minor)
            )
            # The blanks that a lookup left are the same fault.
            origin = origin.without(*origin.having("gaps"))
    if how == "sum":
        _added_up(observed, table, origin, about)
    if isinstance(call.result, pd.DataFrame | pd.Series) and origin is not UNKNOWN:
        repeats = [mark for mark in origin.having("repeats") if len(call.result) == mark.rows]
        origin = rows_removed(observed, origin, repeats if how in _PICKS else [])
        set_origin(call.result, origin._replace(marks=(), summed=how == "sum"))


def _worth(table: Any, lost: Any) -> tuple[object, float, float] | None:
    """Of the first measure that lost anything."""
    frame = table if table.ndim == 2 else table.to_frame(table.name or "the total")
    for name in measures(numeric_columns(frame)):
        values = frame[name].to_numpy(float, na_value=0)
        if part := float(values[lost].sum()):
            return name, part, float(values.sum())
    return None


def _left_out(
    action: str, keys: list[Any], rows: int, of: int, worth: tuple[object, float, float] | None
) -> str:
    key = quoted(name for name in keys if name is not None) or "key"
    has, is_ = ("has", "is") if rows == 1 else ("have", "are")
    return f"{action}: {size(rows, of, worth)} {has} a blank {key} and {is_} in no group."


def _counted(observed: Observed, call: WatchedCall) -> None:
    table, counts = call.args[0], call.result
    if not by_the_step(call):
        return
    names, files = list(counts.index.names), origin_of(table).files
    if counts.dtype.kind != "f":
        blanks = len(table) - int(counts.sum())
    elif call.kwargs.get("dropna", True):
        blanks = int((table.isna() if table.ndim == 1 else table[names].isna().any(axis=1)).sum())
    else:
        blanks = 0
    if not blanks or matters(blanks, len(table), None):
        text = _left_out("Counting", names, blanks, len(table), None) if blanks else ""
        observed.find(Finding("blank_groups", text, lowered(names), files, minor=True))


def _blanks_dropped(observed: Observed, call: WatchedCall) -> None:
    table, left = call.args[0], call.result
    if left is not None and (origin := origin_of(table)) is not UNKNOWN and by_the_step(call):
        set_origin(left, origin)
        if table.ndim == 2 and origin.having("gaps"):
            gaps_dropped(observed, table, left, alone=False)
        elif table.ndim == 2 and not call.kwargs.keys() & {"how", "thresh"}:
            add_marks(left, dropped_rows(table, left, "subset" in call.kwargs))


def _summed(observed: Observed, call: WatchedCall) -> None:
    table = call.args[0]
    origin = origin_of(table)
    if table.ndim == 1 and len(table) > 2:
        origin = origin.marked(*last_row(table, call.result))
    if origin.marks and by_the_step(call, "aggregate"):
        if call.argument(1, "axis") in (1, "columns"):
            _gathered(observed, call.result.to_frame(), origin)
        else:
            _added_up(observed, table, origin)


def _added_up(observed: Observed, table: Any, origin: Any, by: tuple[str, ...] = ()) -> None:
    if not origin.marks:
        return
    frame = table if table.ndim == 2 else table.to_frame(table.name or "")
    frame = frame[numeric_columns(frame)]
    with_blanks = set(lowered(name for name, values in frame.items() if values.hasnans))
    gathered = _gathered(observed, frame, origin)
    for mark in origin.marks:
        amounts = [
            values for name, values in frame.items() if lowered([name]) == mark.finding.about[:1]
        ]
        harmed = {
            "repeats": amounts,
            "part": amounts and (not mark.columns or mark.columns.intersection(by)),
            # Among groups it has its own.
            "total": mark.state == "total"
            and not by
            and any(holds_total(values, mark.total) for values in amounts),
            # A blank in the lookup's own amount is rightly nothing, as for an invoice not yet paid.
            "gaps": with_blanks - mark.columns,
            "lacking": with_blanks & mark.columns and not gathered,
        }
        if harmed[mark.state] and not mark.told:
            observed.find(mark.finding)


def _gathered(observed: Observed, frame: Any, origin: Any) -> bool:
    """Whether these columns hold all that the stacked files had under their various names."""
    marks = [mark for mark in origin.having("lacking") if mark.total is not None]
    totals = [float(values.sum()) for _, values in frame.items()] if marks else []
    whole = [m for m in marks if any(math.isclose(m.total, t) for t in (*totals, sum(totals)))]
    for mark in whole:
        observed.cure(mark.finding)
    return bool(whole)
