"""Noticing conversions that turn values into blanks."""

from collections.abc import Mapping
from functools import partial
from types import ModuleType
from typing import Any

from desktop_agent_sandbox.watch.callers import WatchedCall, observe, pandas_entry
from desktop_agent_sandbox.watch.observed import Observed

_TARGETS = {"to_numeric": "numbers", "to_datetime": "dates", "to_timedelta": "durations"}
# The ways in which a step hands a converter to pandas to call.
_APPLIERS = ("", "apply", "map", "transform", "pipe", "aggregate")


def install(pandas: ModuleType) -> None:
    for name, target in _TARGETS.items():
        observe(pandas, name, partial(_converted, pandas, target))
    observe(pandas.Series, "map", partial(_mapped, pandas))


def _converted(pandas: ModuleType, target: str, observed: Observed, call: WatchedCall) -> None:
    if call.argument(1, "errors") != "coerce":
        return
    values = call.argument(0, "arg")
    if pandas.api.types.is_scalar(call.result):
        count = int(pandas.isna(call.result) and not pandas.isna(values) and values != "")
    elif isinstance(values, pandas.DataFrame):
        count = int((call.result.isna() & values.notna().all(axis=1)).sum())
    else:
        count = len(_lost(pandas, values, call.result))
    if count and pandas_entry(call.caller) in _APPLIERS:
        observed.blanked(f"Converting {_column(values)} to {target}", count)


def _mapped(pandas: ModuleType, observed: Observed, call: WatchedCall) -> None:
    values, lookup = call.args[0], call.argument(1, "func", "arg")
    if isinstance(lookup, Mapping | pandas.Series) and pandas_entry(call.caller) == "":
        lost = _lost(pandas, values, call.result)
        # A key that the lookup itself maps to a blank is meant to be one.
        if len(lost) and (count := int((~lost.isin(list(lookup.keys()))).sum())):
            observed.blanked(f"Looking up {_column(values)} in a list with missing entries", count)


def _lost(pandas: ModuleType, values: Any, result: Any) -> Any:
    """The values that held something and came out blank."""
    blank = pandas.Series(pandas.isna(result)).to_numpy()
    if not blank.any():
        return ()
    lost = pandas.Series(values)[blank].dropna()
    # `astype(str)` and text files spell blanks out.
    return lost[~lost.astype(str).str.strip().isin(["", "nan", "NaN", "NaT", "None", "<NA>"])]


def _column(values: Any) -> str:
    name = getattr(values, "name", None)
    return f"“{name}”" if isinstance(name, str) else "a column"
