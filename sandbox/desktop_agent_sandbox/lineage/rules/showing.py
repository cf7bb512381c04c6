"""The calls by which numbers reach the person: as text, in a chart, or in a saved table."""

import re
import sys
from typing import Any

import pandas as pd

from desktop_agent_sandbox.lineage import outputs
from desktop_agent_sandbox.lineage.cells import Term
from desktop_agent_sandbox.lineage.known import (
    TABLES,
    Call,
    Rule,
    Table,
    snapshot,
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


def _totals(frame: Any, keys: list[str], column: str | None, how: Any) -> None:
    """Those that the library works out for itself."""
    keys, (function, _) = list(dict.fromkeys(keys)), function_of(how, {})
    frame = snapshot(frame)
    grouped = frame.groupby(keys)
    result = grouped.size() if function == "size" else grouped[column].agg(function)
    rows = table_or_blank(frame).rows
    term = Term(rows) if column is None else term_of(frame, frame.columns.get_loc(column))
    cells = total(function, rows, term, groups_of(result.index, [frame[k] for k in keys], keys))
    outputs.record_chart(with_table(pd.Series(result), Table(cells, [cells])), [], "")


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
