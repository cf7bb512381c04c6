"""What a place along a matplotlib axis is called."""

import datetime
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib import category, dates, ticker

from desktop_agent_sandbox.protocol.tables import Cell

LONGEST = 200
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d(\.\d+)?)?")
_NUMBER = re.compile(r"\W*[\d,.]+\s?(%|k|m|bn?|million|mio\.?)?", re.I)


def cells_of(things: Iterable[Any]) -> list[Cell]:
    """Plain values. Dates get a time only if one of them has any."""
    plain = [
        each.astype("M8[us]").item() if type(each) is np.datetime64 else each for each in things
    ]
    moments = [each for each in plain if isinstance(each, datetime.datetime) and each == each]
    timed = any(each.time() != datetime.time.min for each in moments)

    def cell(thing: Any) -> Cell:
        if isinstance(thing, tuple):
            return ", ".join(map(str, cells_of(thing)))
        if isinstance(thing, float | np.floating):
            number = float(thing)
            is_whole = number.is_integer() and abs(number) < 1e15
            return int(number) if is_whole else number if math.isfinite(number) else None
        if isinstance(thing, int | np.integer) and not isinstance(thing, bool | np.timedelta64):
            return int(thing)
        if isinstance(thing, datetime.datetime) and thing == thing:
            return thing.replace(tzinfo=None).isoformat(" ")[: None if timed else 10]
        return None if thing is None else one_line(str(thing))

    return list(map(cell, plain))


def one_line(text: str) -> str:
    return " ".join(text.replace(r"\$", "$").split())[:LONGEST]


def are_dates(labels: Sequence[Cell]) -> bool:
    return all(isinstance(each, str) and ISO_DATE.fullmatch(each) for each in labels)


def is_categorical(axis: Any) -> bool:
    return isinstance(axis.units, category.UnitData)


def is_dated(axis: Any) -> bool:
    kinds = (dates.DateConverter, dates._SwitchableDateConverter)
    return isinstance(axis.get_converter(), kinds) or _frequency(axis) is not None


def has_names(axis: Any) -> bool:
    """Whether its places stand for something other than numbers."""
    ticks = _ticks(axis)
    # Amounts may have ticks with words too, such as "2 million".
    are_counted = bool(np.all(np.abs(np.diff(list(ticks))) == 1))
    return is_categorical(axis) or is_dated(axis) or (are_counted and _are_words(ticks.values()))


def title_of(axis: Any) -> str:
    """Of subplots that share an axis, and of twins, only one has its title."""
    titles = (each.get_label_text() for each in (axis, *axis._get_shared_axis()))
    return one_line(next(filter(None, titles), ""))


def labels_at(axis: Any, places: Any, given: Any = None, reach: float = 1e-6) -> list[Cell]:
    """`given` is the data's own labels. A tick names a place that is within `reach` of it."""
    own = None if given is None else cells_of(given)
    if own is not None and any(isinstance(each, str) for each in own):
        return own
    if is_dated(axis) and own is None:
        return cells_of(_moment(axis, place) for place in places)
    names = _ticks(axis)
    if is_categorical(axis):
        names = {place: name for name, place in axis.units._mapping.items()} | names
        reach = 0.5
    found = _nearest(names, places, reach)
    if own is not None:
        return list(found) if all(found) and _are_words(found) else own
    if all(found) or is_categorical(axis) or _are_words(names.values()):
        return [name or number for name, number in zip(found, cells_of(places), strict=True)]
    return cells_of(places)


def ranges(axis: Any, lows: Any, highs: Any) -> list[Cell]:
    """The labels of a histogram's bins."""
    bins = list(zip(lows, highs, strict=True))
    if is_categorical(axis):
        names = axis.units._mapping.items()
        return [
            ", ".join(n for n, at in names if low <= at < high or at == high == highs[-1])
            for low, high in bins
        ]
    if is_dated(axis):
        ends = [str(end)[:16] for end in cells_of(_moment(axis, at) for at in (*lows, *highs))]
        return [f"{low} to {high}" for low, high in zip(ends, ends[len(bins) :], strict=False)]
    return [f"{edge_text(low, high - low)} to {edge_text(high, high - low)}" for low, high in bins]


def edge_text(number: float, width: float) -> str:
    decimals = max(2, 3 - math.floor(math.log10(abs(width) or 1)))
    comma = "," if abs(number) >= 10_000 else ""
    text = f"{float(number):z{comma}.{decimals}f}"
    return text.rstrip("0").rstrip(".")


def _frequency(axis: Any) -> Any:
    """pandas counts the days, months or quarters along its own date axis."""
    if axis.axis_name != "x":
        return None
    found = (getattr(each.axes, "freq", None) for each in (axis, *axis._get_shared_axis()))
    return next((each for each in found if each is not None), None)


def _moment(axis: Any, place: float) -> Any:
    if not math.isfinite(place):
        return None
    if (frequency := _frequency(axis)) is not None:
        import pandas as pd

        return pd.Period(ordinal=round(place), freq=frequency)
    zone = axis.units if isinstance(axis.units, datetime.tzinfo) else None
    moment: Any = dates.num2date(place, zone)
    # A number of days holds a time to some microseconds.
    moment += datetime.timedelta(microseconds=500)
    return moment.replace(microsecond=moment.microsecond // 1000 * 1000)


def _ticks(axis: Any) -> dict[float, str]:
    """The ticks that code has named, by their places."""
    locator, formatter = axis.get_major_locator(), axis.get_major_formatter()
    named = isinstance(formatter, ticker.FixedFormatter | ticker.FuncFormatter)
    if not (named and isinstance(locator, ticker.FixedLocator)):
        return {}
    places = locator()
    names = map(one_line, map(str, formatter.format_ticks(list(places))))
    return {float(place): name for place, name in zip(places, names, strict=True) if name}


def _are_words(names: Iterable[str]) -> bool:
    return any(not _NUMBER.fullmatch(name) for name in names)


def _nearest(names: dict[float, str], places: Any, reach: float) -> list[str]:
    if not names:
        return [""] * len(places)
    ticks = np.array(sorted(names))
    nearest = ticks[np.searchsorted((ticks[1:] + ticks[:-1]) / 2, places)]
    return [
        one_line(names[tick]) if abs(tick - place) < reach else ""
        for tick, place in zip(nearest, places, strict=True)
    ]


def places_of_bars(axis: Any, centres: Any, others: Sequence[Any]) -> Any:
    """The places that bars belong to. Those of a group stand beside their place.

    `others` has the centres of each set of bars along this axis, these among them.
    """
    if is_categorical(axis):
        rounded = np.round(centres)
        return rounded if len(set(rounded)) == len(set(centres)) else centres
    ticks = np.array(sorted(_ticks(axis)))
    gap = gap_between(centres)

    def runs_beside(places: Any) -> bool:
        if len(places) != len(centres):
            return False
        shift = places - centres
        return bool(np.ptp(shift) < 1e-6 and abs(shift[0]) < gap)

    if runs_beside(ticks):
        return ticks
    group = list(filter(runs_beside, others))
    middle = np.round(np.mean(group, axis=0), 9)
    whole = (np.round(each) for each in (middle, *group) if np.allclose(each, np.round(each), 0))
    return next(whole, middle)


def gap_between(places: Any) -> float:
    gaps = np.diff(np.unique(places[np.isfinite(places)]))
    return float(gaps.min()) if len(gaps) else 1.0
