"""The calls by which numbers reach the person: as text, in a chart, or in a saved table."""

import re
import sys
from typing import Any

import pandas as pd

from desktop_agent_sandbox.lineage import outputs
from desktop_agent_sandbox.lineage.cells import Cells, Term
from desktop_agent_sandbox.lineage.found import require
from desktop_agent_sandbox.lineage.known import (
    TABLES,
    Call,
    Rule,
    Table,
    table_of,
    table_or_blank,
    term_of,
    with_table,
)
from desktop_agent_sandbox.lineage.outputs import text_of
from desktop_agent_sandbox.lineage.queries.results import as_shown
from desktop_agent_sandbox.lineage.rules.crossing import groups_of
from desktop_agent_sandbox.lineage.rules.reducing import function_of
from desktop_agent_sandbox.lineage.totals import total

_PLOTS = ("bar", "barh", "plot", "pie", "scatter", "step", "stackplot", "fill_between", "imshow")
_SEABORN_TOTALS = ("barplot", "lineplot", "pointplot", "countplot", "catplot")
_PLOTLY_TOTALS = ("bar", "funnel", "histogram", "pie")
# The arguments by which Plotly Express parts rows into traces.
_PLOTLY_SERIES = ("color", "pattern_shape", "facet_row", "facet_col", "animation_frame")
_SHORTHAND = re.compile(r"(?:(?P<function>\w+)\((?P<of>.*)\)|(?P<field>.*?))(?::[QNOT])?")


def as_text(call: Call) -> Any:
    return text_of(call.result, [*call.args, *call.options.values()])


def _text_or_file(call: Call) -> Any:
    if call.result is None:
        outputs.record("file", call.args[0])
    return text_of(call.result, call.args[:1])


def _written(call: Call) -> Any:
    for value in (*call.args, *call.options.values()):
        for table in value.values() if isinstance(value, dict) else [value]:
            if table_of(table):
                outputs.record("file", table)
    return call.result


def printed(call: Call) -> Any:
    if call.options.get("file") in (None, sys.stdout):
        values = list(map(as_shown, call.args))
        words = [each for each in values if not isinstance(each, TABLES)]
        outputs.record("text", text_of(" ".join(map(str, words)), values, always=True))
    return call.result


def drawn(call: Call, library: str) -> None:
    """Notes the numbers that a chart library was given."""
    given = [*call.args, *call.options.values()]
    if library == "plotly" and (kind := call.name.lower().removeprefix("add_")) in _PLOTLY_TOTALS:
        _plotly_totals(call, kind)
        return
    if library == "seaborn" and call.name in _SEABORN_TOTALS:
        _seaborn_totals(call)
    if library == "altair" and call.name == "encode":
        _altair_totals(call)
    if library in ("matplotlib", "pandas") and call.name not in (*_PLOTS, "line", "area"):
        return
    sequences = [each for each in given if isinstance(each, (*TABLES, list, tuple))]
    series = str(call.options.get("label") or call.options.get("name") or "")
    for values in sequences:
        beside = [each for each in sequences if each is not values and len(each) == len(values)]
        names = [each for each in beside if getattr(each, "ndim", 1) == 1]
        is_direct = library in ("matplotlib", "pandas")
        outputs.record_chart(values, names, series, may_be_undrawn=not is_direct)


def _seaborn_totals(call: Call) -> None:
    frame, options = call.argument(0, "data"), call.options
    named = [options[name] for name in ("x", "y", "hue") if isinstance(options.get(name), str)]
    if call.name == "countplot" or options.get("kind") == "count":
        _totals(frame, named, None, "size")
    elif amounts := [name for name in named[:2] if frame[name].dtype.kind in "iufb"]:
        keys = [name for name in named if name != amounts[-1]]
        _totals(frame, keys, amounts[-1], options.get("estimator", "mean"))


def _altair_totals(call: Call) -> None:
    frame = call.result.data
    channels = [*call.args[1:], *(v for k, v in call.options.items() if k != "tooltip")]
    texts = [getattr(channel, "shorthand", channel) for channel in channels]
    found = [_SHORTHAND.fullmatch(text) for text in texts if isinstance(text, str)]
    keys = [match["field"] for match in found if match and match["field"]]
    for match in found:
        if match and match["function"]:
            how = "size" if match["function"] == "count" else match["function"]
            _totals(frame, keys, match["of"] or None, how)


def _plotly_totals(call: Call, kind: str) -> None:
    """Plotly draws one mark for all the rows of a trace that share a label."""
    frame, options = call.argument(0, "data_frame"), call.options
    if isinstance(frame, pd.Series):
        frame = with_table(frame.to_frame(), table_or_blank(frame))
    has_frame = isinstance(frame, pd.DataFrame)
    trace = call.result.data[-1] if hasattr(call.result, "data") else call.result
    if kind == "pie":
        labels = call.argument(1, "names", options.get("labels"))
        amounts = call.argument(2, "values")
    else:
        labels, amounts = call.argument(1, "x"), call.argument(2, "y")
        lone = (amounts, labels) if kind == "histogram" else (labels, amounts)
        is_flat = kind == "funnel" or (lone[0] is not None and lone[1] is None)
        if trace.orientation == "h" or (not trace.orientation and is_flat):
            labels, amounts = amounts, labels

    def term(given: Any) -> Term:
        if not pd.api.types.is_scalar(given):
            return term_of(given)
        if given in frame.columns:
            return term_of(frame, frame.columns.get_loc(given))
        return term_of(frame.index.get_level_values(given))

    if has_frame and labels is None and amounts is None:
        amounts = list(frame.columns)
    is_list = isinstance(amounts, list | pd.Index)
    is_wide = has_frame and is_list and all(each in frame.columns for each in amounts)
    keys = [term(frame.index if labels is None else labels)]
    for name in _PLOTLY_SERIES:
        if options.get(name) is not None:
            key = term(options[name])
            # Numbers only shade the bars of one trace.
            is_shade = name == "color" and kind == "bar" and key.actual.dtype.kind in "iuf"
            keys += [] if is_shade or (name == "color" and kind == "pie") else [key]
    how = "sum"
    if kind == "histogram":
        # Bins are not followed.
        require(keys[0].actual.dtype.kind not in "iufM" and not trace.histnorm)
        how = {"count": "size", "avg": "mean"}.get(trace.histfunc or "count", trace.histfunc)
    names, series = [key.actual for key in keys], str(options.get("name") or "")
    for given in amounts if is_wide else [amounts]:
        amount = None if given is None or how == "size" else term(given)
        if amount and pd.MultiIndex.from_arrays(names).is_unique:
            values = with_table(amount.actual, Table(amount.cells, [amount.cells]))
            outputs.record_chart(values, names, series)
        else:
            counted = frame if has_frame else labels
            rows = amount.cells if amount else table_or_blank(counted).rows
            _record_totals(rows, keys, amount, how if amount else "size", series)


def _totals(frame: Any, keys: list[str], column: str | None, how: Any) -> None:
    """Those that the library works out for itself."""
    terms = [term_of(frame, frame.columns.get_loc(key)) for key in dict.fromkeys(keys)]
    amount = None if column is None else term_of(frame, frame.columns.get_loc(column))
    _record_totals(table_or_blank(frame).rows, terms, amount, function_of(how, {})[0])


def _record_totals(
    rows: Cells, keys: list[Term], amount: Term | None, function: str, series: str = ""
) -> None:
    values = [key.actual.reset_index(drop=True) for key in keys]
    grouped = (amount or keys[0]).actual.reset_index(drop=True).groupby(values)
    result = grouped.agg(function).rename(amount.actual.name if amount else None)
    groups = groups_of(result.index, values, [key.cells.meaning.words for key in keys])
    cells = total(function, rows, amount or Term(rows), groups)
    outputs.record_chart(with_table(result, Table(cells, [cells])), [], series)


METHODS: dict[str, Rule] = {
    **dict.fromkeys(("to_string", "to_markdown", "to_json", "to_html"), as_text),
    **dict.fromkeys(("to_csv", "to_excel"), _text_or_file),
}
FUNCTIONS: dict[str, Rule] = {
    **dict.fromkeys(("builtins.str", "builtins.repr", "builtins.format"), as_text),
    **dict.fromkeys(("json.dumps", "pprint.pformat", "tabulate.tabulate"), as_text),
    **dict.fromkeys(("builtins.print", "pprint.pprint"), printed),
    "desktop_agent_sandbox.write_table": _written,
}
