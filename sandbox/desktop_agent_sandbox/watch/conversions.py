"""Noticing conversions that turn values into blanks."""

from collections.abc import Iterable
from functools import partial
from types import ModuleType
from typing import Any

import pandas as pd

from desktop_agent_sandbox.protocol.steps import Finding
from desktop_agent_sandbox.watch.amounts import lowered, quoted
from desktop_agent_sandbox.watch.callers import WatchedCall, by_the_step, observe
from desktop_agent_sandbox.watch.observed import Observed
from desktop_agent_sandbox.watch.origins import origin_of, set_origin

# How files, and `astype(str)`, spell a blank. Nothing is lost with these.
BLANKS = (
    *("", "nan", "nat", "none", "<na>", "null", "na", "n/a", "n.a.", "#n/a", "nil", "\\n"),
    *("-", "--", "\N{EN DASH}", "\N{EM DASH}", "?", ".", "..", "...", "missing", "unknown"),
)
_TARGETS = {"to_numeric": "numbers", "to_datetime": "dates", "to_timedelta": "durations"}
# The ways in which a step hands a converter to pandas to call.
_APPLIERS = ("apply", "map", "transform", "pipe", "aggregate")


def install(pandas: ModuleType) -> None:
    for name, target in _TARGETS.items():
        observe(pandas, name, partial(_converted, target))
    for name in ("fillna", "combine_first"):
        observe(pandas.Series, name, _filled)


def blanked(name: object, target: str, count: int, examples: Iterable[object]) -> Finding:
    column = quoted([name]) if isinstance(name, str) else "a column"
    outcome = "1 value into a blank" if count == 1 else f"{count:,} values into blanks"
    text = (
        f"Converting {column} to {target} turned {outcome} ({quoted(examples)}). "
        "Totals and averages skip blanks."
    )
    return Finding("blanked", text if count else "", lowered([name or target]))


def _converted(target: str, observed: Observed, call: WatchedCall) -> None:
    values, result = call.argument(0, "arg"), call.result
    name, one_value = getattr(values, "name", None), pd.api.types.is_scalar(result)
    if (one_value and not pd.isna(result)) or not by_the_step(call, *_APPLIERS):
        return
    if isinstance(values, pd.DataFrame):
        values = values.dropna().astype(str).agg("-".join, axis=1).reindex(values.index)
    lost = _lost([values], [result]) if one_value else _lost(values, result)
    if one_value and lost:
        observed.lost[target] = observed.lost.get(target, 0) + 1
        observed.find(blanked(name, target, observed.lost[target], lost), key=target)
    elif not one_value:
        observed.find(blanked(name, target, len(lost), dict.fromkeys(lost)))
        if isinstance(result, pd.Series):
            set_origin(result, origin_of(values))


def _lost(values: Any, result: Any) -> list[str]:
    """The values that held something and came out blank."""
    blank = pd.Series(pd.isna(result)).to_numpy()
    if not blank.any():
        return []
    lost = pd.Series(values)[blank].dropna().astype(str)
    return list(lost[~lost.str.strip().str.lower().isin(BLANKS)])


def _filled(observed: Observed, call: WatchedCall) -> None:
    """Blanks that are filled from another column are mended. Zeros would only hide them."""
    values, filling = call.args[0], call.argument(1, "value", "other")
    if isinstance(filling, pd.Series) and by_the_step(call) and not call.result.hasnans:
        observed.cure_all("blanked", lowered([values.name]))
        for mark in origin_of(values).having("lacking"):
            if str(values.name).lower() in mark.columns:
                observed.cure(mark.finding)
