"""Watching the joins that pandas makes unasked, where it lines up two tables by their index."""

from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from desktop_agent_sandbox.watch.amounts import is_factor
from desktop_agent_sandbox.watch.callers import WatchedCall, by_the_step, observe
from desktop_agent_sandbox.watch.joins import side_of, totals_placed
from desktop_agent_sandbox.watch.matching import Join, Side
from desktop_agent_sandbox.watch.observed import Observed
from desktop_agent_sandbox.watch.origins import UNKNOWN, add_marks, origin_of, set_origin

_OPERATORS = ("__mul__", "__truediv__", "mul", "div", "truediv", "multiply", "divide")


def install(pandas: ModuleType) -> None:
    observe(pandas.DataFrame, "set_index", _indexed)
    observe(pandas.DataFrame, "__setitem__", _column_set)
    observe(pandas.Series, "reindex", _reindexed)
    observe(pandas.DataFrame, "reindex", _reindexed)
    observe(pandas, "concat", _side_by_side)
    for name in _OPERATORS:
        observe(pandas.Series, name, _multiplied)


def _indexed(_: Observed, call: WatchedCall) -> None:
    """A part of the index is a new one, so only the whole list of keys has this origin."""
    table = call.args[0] if call.result is None else call.result
    set_origin(table.index, origin_of(call.args[0]))


def _column_set(observed: Observed, call: WatchedCall) -> None:
    table, _name, values = call.args
    if origin_of(values).summed and table.index.name and by_the_step(call, "assign"):
        totals_placed(observed, values, table.index, origin_of(table))


def _reindexed(observed: Observed, call: WatchedCall) -> None:
    keys = call.argument(1, "index", "labels")
    if origin_of(keys) is not UNKNOWN and by_the_step(call):
        totals_placed(observed, call.args[0], keys, origin_of(keys))


def _side_by_side(observed: Observed, call: WatchedCall) -> None:
    if call.kwargs.get("axis") in (1, "columns") and call.kwargs.get("join") == "inner":
        given = call.argument(0, "objs")
        parts = list(given.values() if isinstance(given, dict) else given)
        if len(parts) == 2 and by_the_step(call):
            _joined(observed, call, parts[0], parts[1], kept=False)


def _multiplied(observed: Observed, call: WatchedCall) -> None:
    """An amount times a rate that was looked up."""
    one, other = call.args[0], call.argument(1, "other")
    if not isinstance(other, pd.Series) or "fill_value" in call.kwargs:
        return
    for factor in (one, other):
        for mark in origin_of(factor).having("gaps"):
            is_looked_up = str(factor.name).lower() in mark.finding.about
            # Zeros in place of the blanks only hide the loss.
            if is_looked_up and is_factor(factor.name) and (factor == 0).any():
                observed.find(mark.finding)
    if one.index.name and not one.index.equals(other.index) and by_the_step(call):
        _joined(observed, call, one, other, kept=True)


def _joined(observed: Observed, call: WatchedCall, one: Any, other: Any, kept: bool) -> None:
    def side(table: Any, partner: Any) -> Side:
        frame = table if table.ndim == 2 else table.to_frame(table.name or "the total")
        partners = table.index.isin(partner.index).astype(np.int64)
        return side_of(frame, [table.index], set(), partners, kept)

    if origin_of(one).sources and origin_of(other).sources:
        findings, marks = Join(side(one, other), side(other, one), [one.index.name]).verdict()
        for finding in findings:
            observed.find(finding)
        add_marks(call.result, marks)
